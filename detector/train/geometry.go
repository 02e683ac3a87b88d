package train

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// instance is a box that is learned from.
type instance struct {
	Class, Photo int
	Box          imaging.Box
	// Views holds the view of the box, and that of its mirror image or noView.
	Views [2]int
}

const (
	noView       = -1
	maxInstances = 2500 // of one class; its other boxes count only where the scan finds them
	maxShapes    = 7
	maxAspect    = 6.0
)

// chooseGeometry settles the grids, the template shapes and the instances.
func (t *trainer) chooseGeometry(colour bool) {
	var sizes, aspects, diagonals []float64
	for _, p := range t.Photos {
		diagonals = append(diagonals, math.Hypot(p.Bounds.W, p.Bounds.H))
		for _, o := range p.Objects {
			sizes, aspects = append(sizes, roots.Size(o.Box)), append(aspects, logAspect(o.Box))
		}
	}
	// Templates are as fine as the small objects allow, and crops as the usual ones do.
	side := clamp(quantile(sizes, 0.1)/4.4, 4, 6)
	usual := quantile(sizes, 0.5)
	crop := roots.Crop{Spec: features.Spec{Cell: 4, Colour: colour}, Unit: 8, Side: 2 + clamp(int(usual/3.5), 6, 10)}
	t.Model = &roots.Model{
		Coarse:          features.Spec{Cell: 4, Colour: colour},
		LevelsPerOctave: 4,
		Diagonal:        quantile(diagonals, 0.5),
		Crop:            crop,
		Overlapping:     t.overlappingClasses(),
	}
	for _, aspect := range clusterAspects(aspects) {
		t.Model.Shapes = append(t.Model.Shapes, newShape(side, aspect))
	}
	t.chooseInstances(0.7 * roots.MinPitch * side)
}

// newShape returns the shape of an object of side x side cells, stretched to the
// logarithm of an aspect, with a cell of context all round.
func newShape(side, aspect float64) roots.Shape {
	w, h := side*math.Exp(aspect/2), side*math.Exp(-aspect/2)
	return roots.Shape{Cols: int(math.Round(w)) + 2, Rows: int(math.Round(h)) + 2, Width: w, Height: h}
}

// widestGrid returns the most cells across anything that the background must whiten.
func widestGrid(m *roots.Model) int {
	widest := max(portraitSide, m.Crop.Side)
	for _, s := range m.Shapes {
		widest = max(widest, s.Cols, s.Rows)
	}
	return widest
}

// chooseInstances takes up to maxInstances boxes of each class, and none that is
// too small for any template unless its class has no other.
func (t *trainer) chooseInstances(smallest float64) {
	reachable := make([]bool, len(t.Classes))
	for _, p := range t.Photos {
		for _, o := range p.Objects {
			reachable[o.Class] = reachable[o.Class] || isTaught(&p) && roots.Size(o.Box) >= smallest
		}
	}
	var small []string
	all := 0
	for i := range t.Photos {
		p := &t.Photos[i]
		p.First = len(t.Instances)
		for _, o := range p.Objects {
			c := &t.Classes[o.Class]
			all++
			if roots.Size(o.Box) < smallest {
				if small = append(small, t.data.Items[p.Item].Name); reachable[o.Class] {
					continue
				}
			}
			if c.Taught < maxInstances {
				t.Instances = append(t.Instances, instance{Class: o.Class, Photo: i, Box: o.Box})
				if isTaught(p) {
					c.Taught++
				}
			}
		}
		p.End = len(t.Instances)
	}
	if n := len(small); n > 0 {
		slices.Sort(small)
		small = slices.Compact(small)
		where := strings.Join(small[:min(len(small), 3)], ", ")
		if len(small) > 3 {
			where += fmt.Sprintf(" and %d more photos", len(small)-3)
		}
		t.warn(fmt.Sprintf("%d of %d boxes are smaller than %.0f pixels across, which no template reaches, so recall cannot exceed %.3f; they are in %s",
			n, all, smallest*float64(t.Shrink), 1-float64(n)/float64(all), where))
	}
}

func logAspect(b imaging.Box) float64 {
	return clamp(math.Log(b.W/b.H), -math.Log(maxAspect), math.Log(maxAspect))
}

// shapeIoU is the overlap of two boxes with one centre and one area, whose
// aspects' logarithms are a and b.
func shapeIoU(a, b float64) float64 { return 1 / (2*math.Exp(math.Abs(a-b)/2) - 1) }

// clusterAspects returns the fewest aspects, by k-means, that fit nearly all boxes.
func clusterAspects(aspects []float64) []float64 {
	const goodFit, enough = 0.75, 0.95
	for k := 1; ; k++ {
		centres := make([]float64, k)
		for i := range centres {
			centres[i] = quantile(aspects, (float64(i)+0.5)/float64(k))
		}
		fitting := 0
		for range 30 {
			sums, counts := make([]float64, k), make([]float64, k)
			fitting = 0
			for _, a := range aspects {
				i := nearest(centres, a)
				sums[i] += a
				counts[i]++
				if shapeIoU(a, centres[i]) >= goodFit {
					fitting++
				}
			}
			for i := range centres {
				if counts[i] > 0 {
					centres[i] = sums[i] / counts[i]
				}
			}
		}
		if k == maxShapes || float64(fitting) >= enough*float64(len(aspects)) {
			return slices.Compact(centres)
		}
	}
}

func nearest(centres []float64, x float64) int {
	best := 0
	for i, c := range centres {
		if math.Abs(c-x) < math.Abs(centres[best]-x) {
			best = i
		}
	}
	return best
}

// quantile returns the value below which a share q of values lie.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}

// overlappingClasses finds the pairs of classes whose objects share a place more
// often than slips in labelling explain.
func (t *trainer) overlappingClasses() [][2]int {
	seen := map[[2]int]int{}
	for _, p := range t.Photos {
		for i, a := range p.Objects {
			for _, b := range p.Objects[:i] {
				if a.Class != b.Class && a.Box.IoU(b.Box) > 0.4 {
					seen[[2]int{min(a.Class, b.Class), max(a.Class, b.Class)}]++
				}
			}
		}
	}
	var pairs [][2]int
	for pair, n := range seen {
		if 50*n >= min(t.Classes[pair[0]].Boxes, t.Classes[pair[1]].Boxes) {
			pairs = append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, roots.ComparePairs)
	return pairs
}

// chooseSuppression lets each group's detections overlap as far as its labelled
// objects do.
func (t *trainer) chooseSuppression() {
	ious, covers := make([][]float64, len(t.Model.Groups)), make([][]float64, len(t.Model.Groups))
	for _, p := range t.Photos {
		for i, a := range p.Objects {
			g, iou, cover := t.Classes[a.Class].Group, 0.0, 0.0
			for j, b := range p.Objects {
				if i != j && t.Classes[b.Class].Group == g && !t.Model.MayOverlap(a.Class, b.Class) {
					iou = max(iou, a.Box.IoU(b.Box))
					cover = max(cover, a.Box.Intersect(b.Box).Area()/min(a.Box.Area(), b.Box.Area()))
				}
			}
			ious[g], covers[g] = append(ious[g], iou), append(covers[g], cover)
		}
	}
	for g := range t.Model.Groups {
		t.Model.Groups[g].MaxIoU = clamp(quantile(ious[g], 0.95), 0.3, 0.55)
		t.Model.Groups[g].MaxCover = clamp(quantile(covers[g], 0.85)+0.1, 0.6, 1)
	}
}
