package star

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// Sample is how a component came by its best score in a picture.
type Sample struct {
	// Class and Component say whose it is.
	Class, Component int
	// Sums holds the score before each part is added, and then the whole.
	Sums []float32
	// Costs holds what each part paid for its move.
	Costs []float32
}

// Survey returns the exact detections in a picture, without their parts, and a sample
// of each component that fits it. The caller may keep both.
func (d *Detector) Survey(ctx context.Context, picture *imaging.Image) ([]Found, []Sample, error) {
	for i := range d.workers {
		d.workers[i].best = slices.Repeat([]window{{score: forbidden}}, len(d.stars))
		defer func() { d.workers[i].best = nil }()
	}
	found, err := d.Detect(ctx, picture, 0, true)
	if err != nil {
		return nil, nil, err
	}
	found = slices.Clone(found)
	for i := range found {
		found[i].Parts = nil
	}
	var best []window
	for star := range d.stars {
		top := window{score: forbidden}
		for i := range d.workers {
			if w := d.workers[i].best[star]; w.score > top.score {
				top = w
			}
		}
		if top.score > forbidden {
			best = append(best, top)
		}
	}
	if err := d.placeAll(ctx, best); err != nil {
		return nil, nil, err
	}
	samples := make([]Sample, len(best))
	for i, p := range d.placements {
		star := &d.stars[p.star]
		s := Sample{Class: star.class, Component: star.index, Sums: []float32{p.root}}
		for k, part := range p.parts {
			s.Sums, s.Costs = append(s.Sums, s.Sums[k]+part.score), append(s.Costs, part.cost)
		}
		samples[i] = s
	}
	return found, samples, nil
}

// Caution says how much a cascade keeps.
type Caution struct {
	// Deviations is how far below the expected sum a stage's least lies.
	Deviations float64
	// Moves is the share of the samples' moves that a stage's budget pays for.
	Moves float64
}

// LearnCascade returns stages that pass nearly all windows whose whole score reaches
// target, given at least one sample of a component. It regresses each partial sum on the
// whole score, so samples on either side of the target all count.
func LearnCascade(samples []Sample, target float64, caution Caution) []Stage {
	stages := make([]Stage, len(samples[0].Costs))
	n, last := float64(len(samples)), len(stages)
	for k := range stages {
		var x, y, xx, xy, yy float64
		costs := make([]float32, len(samples))
		for i, s := range samples {
			whole, sum := float64(s.Sums[last]), float64(s.Sums[k])
			x, y, xx, xy, yy = x+whole/n, y+sum/n, xx+whole*whole/n, xy+whole*sum/n, yy+sum*sum/n
			costs[i] = s.Costs[k]
		}
		xx, xy, yy = xx-x*x, xy-x*y, yy-y*y
		slope := min(max(xy/(xx+1e-9), 0), 1)
		deviation := math.Sqrt(max(0, yy-2*slope*xy+slope*slope*xx))
		slices.Sort(costs)
		stages[k] = Stage{
			Least:  float32(y + slope*(target-x) - caution.Deviations*deviation),
			Budget: costs[int(caution.Moves*(n-1))],
		}
	}
	return stages
}
