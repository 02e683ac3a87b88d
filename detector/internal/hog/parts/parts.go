// Package parts starts the deformable parts of a model on HOG, as Felzenszwalb et al. do:
// each is anchored where the first stage's weights have the most energy left.
package parts

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/kernel"
)

type settings struct {
	// parts lie on a grid about twice as fine as the crop's, and are as large as in voc-release5.
	parts hog.Parts
	// The surround has surroundSide cells across surroundZoom times the box.
	surroundSide int
	surroundZoom float64
	// Parts need objects with detail to spare, a median of leastSize pixels, and leastBoxes to learn from.
	leastSize  float64
	leastBoxes int
	// leftOver is the share of the energy under a part that the later ones still see.
	leftOver float64
	// Parts are placed and fitted in rounds, and cost so much that they must multiply the AP by mustGain.
	rounds   int
	mustGain float64
}

var tuning = settings{
	parts:        hog.Parts{Count: 8, Spec: features.Spec{Cell: 8}, Grid: 16, Margin: 2, Side: 6, Reach: 3},
	surroundSide: 6, surroundZoom: 2.5, leastSize: 64, leastBoxes: 100, leftOver: 0.25, rounds: 3, mustGain: 1.02,
}

// Usual returns the number of parts that are worth trying for boxes of some sizes.
func Usual(sizes []float64) int {
	if len(sizes) < tuning.leastBoxes || stats.Median(sizes) < tuning.leastSize {
		return 0
	}
	return tuning.parts.Count
}

// Count is a [propose.Refiner] of so many parts a view.
type Count int

// Refinement is part of [propose.Refiner].
func (Count) Refinement() propose.Refinement {
	return propose.Refinement{Name: "parts", MustGain: tuning.mustGain, Rounds: tuning.rounds}
}

// Refine returns the proposer with a second stage.
func (n Count) Refine(_ *photos.Set, trained cascade.Model) candidate.Proposer {
	m := trained.Proposer.(*hog.Model).Clone()
	stage := hog.Stage{Parts: tuning.parts, Surround: hog.Surround{Spec: m.Coarse, Side: tuning.surroundSide, Zoom: tuning.surroundZoom}}
	stage.Parts.Count = int(n)
	for g := range trained.Classifier.Groups {
		stage.Anchors = append(stage.Anchors, anchors(energy(m, g, trained.Classifier.Presence), m.Crop.Side, stage.Parts))
	}
	m.Stages = append(m.Stages, stage)
	return m
}

// energy returns the squared positive gradient weights in each cell of the crop,
// summed over a group's views.
func energy(m *hog.Model, group int, weights candidate.Weights) []float64 {
	const gradients = kernel.Orientations + kernel.Orientations/2 // signed and unsigned
	sums, channels := make([]float64, m.Crop.Side*m.Crop.Side), m.Crop.Spec.Channels()
	for v, view := range m.Templates {
		if view.Group != group || view.Reflected {
			continue
		}
		for i, w := range weights(0, v).Weights[:m.Crop.Cells()] {
			if i%channels < gradients && w > 0 {
				sums[i/channels] += float64(w * w)
			}
		}
	}
	return sums
}

// anchors places the parts one after another, each where it covers the most energy
// that the earlier ones have left.
func anchors(energy []float64, side int, parts hog.Parts) [][2]int {
	across := parts.Across()
	fine := make([]float64, across*across)
	coarse := func(i int) int { // the crop has one cell of context
		return stats.Clamp(int(math.Floor(1+(float64(i-parts.Margin)+0.5)*float64(side-2)/float64(parts.Grid))), 0, side-1)
	}
	for i := range fine {
		fine[i] = energy[coarse(i/across)*side+coarse(i%across)]
	}
	cells := func(a [2]int, do func(*float64)) {
		for i := range parts.Side * parts.Side {
			do(&fine[(a[1]+i/parts.Side)*across+a[0]+i%parts.Side])
		}
	}
	var chosen [][2]int
	for range parts.Count {
		best, most := [2]int{}, -1.0
		for y := parts.Margin - 1; y <= across-parts.Side-parts.Margin+1; y++ {
			for x := parts.Margin - 1; x <= across-parts.Side-parts.Margin+1; x++ {
				sum := 0.0
				cells([2]int{x, y}, func(e *float64) { sum += *e })
				if sum > most && !slices.Contains(chosen, [2]int{x, y}) {
					best, most = [2]int{x, y}, sum
				}
			}
		}
		chosen = append(chosen, best)
		cells(best, func(e *float64) { *e *= tuning.leftOver })
	}
	return chosen
}
