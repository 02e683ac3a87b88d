package layout

import (
	"math/rand/v2"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// chooseMirroring mirrors the classes that show no handedness, unless many of their
// well-known siblings do: then what little tells the siblings apart, such as lettering,
// is likely to be handed too. A class with too few boxes to tell is mirrored only if all
// its well-known siblings are.
func chooseMirroring(set *photos.Set, summaries []tree.Summary, rule Rule) *photos.Set {
	set = set.Clone()
	for _, classes := range set.Groups() {
		known, handed := 0, 0
		for _, c := range classes {
			if summaries[c].Count >= tuning.wellKnownBoxes {
				if known++; summaries[c].Handed {
					handed++
				}
			}
		}
		for _, c := range classes {
			switch s := summaries[c]; {
			case rule != Auto:
				set.Classes[c].Mirrored = rule == Always
			case s.Count < tuning.wellKnownBoxes && known > 0:
				set.Classes[c].Mirrored = handed == 0
			default:
				set.Classes[c].Mirrored = s.Count > 1 && !s.Handed && tuning.handedOneIn*handed <= known
			}
		}
	}
	return set
}

// faceOneWay picks, of each box and its mirror image, the one that faces the same way as the
// others, or returns nil if they are too few or have no way to face. So that a group's views can
// share weights, it is the way of the heading, to which they are then added.
func (w warps) faceOneWay(examples []example, heading []float32, rng *rand.Rand) []example {
	if w.countTraining(examples) < tuning.viewBoxes {
		return nil
	}
	var facing []example
	var originals [][]uint8
	for _, e := range examples {
		if e.side == 1 {
			facing, originals = append(facing, e), append(originals, w.warp[e.instance])
		}
	}
	x := w.Asymmetries(originals)
	half := x.Rows / 2
	a, b := FacingAxis(x.Slice(0, half, 0, x.Cols), rng), FacingAxis(x.Slice(half, x.Rows, 0, x.Cols), rng)
	if cosine := kernel.Dot(a, b); max(cosine, -cosine) < tuning.facingAgreement {
		return nil
	}
	axis := FacingAxis(x, rng)
	if kernel.Dot(axis, heading) < 0 {
		kernel.Axpy(axis, -2, axis)
	}
	kernel.Axpy(heading, float32(len(facing)), axis)
	for i, side := range Sides(x, axis) {
		facing[i].side = side
	}
	return facing
}

// FacingAxis returns the unit vector along which the rows, whose signs are unknown, vary most.
func FacingAxis(x kernel.Matrix, rng *rand.Rand) []float32 {
	axis := make([]float32, x.Cols)
	for i := range x.Rows {
		kernel.Axpy(axis, float32(rng.NormFloat64()), x.Row(i))
	}
	for range tuning.facingRounds {
		next := make([]float32, x.Cols)
		for i := range x.Rows {
			kernel.Axpy(next, kernel.Dot(x.Row(i), axis), x.Row(i))
		}
		axis = next
		linear.Normalise(axis)
	}
	return axis
}

// Sides returns 1 for each row that points along an axis, and 0 for the others.
func Sides(x kernel.Matrix, axis []float32) []int { return sidesOfPlane(x, axis, 0) }

func sidesOfPlane(x kernel.Matrix, axis []float32, middle float32) []int {
	sides := make([]int, x.Rows)
	for i := range sides {
		if kernel.Dot(x.Row(i), axis) > middle {
			sides[i] = 1
		}
	}
	return sides
}
