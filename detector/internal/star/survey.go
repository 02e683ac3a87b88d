package star

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// Sample is how a component came by its best score in a picture.
type Sample struct {
	// Sums holds what each stage of the cascade saw.
	Sums []float32
	// Score is what became of the window in the end.
	Score float32
}

// Open gives the model a cascade that drops none of the peaks of its roots.
func (m *Model) Open(basis *Basis) {
	m.Basis = basis
	for _, mixture := range m.Mixtures {
		for i := range mixture.Components {
			c := &mixture.Components[i]
			c.Cascade = slices.Repeat([]float32{-maxWeight}, len(c.Parts)+1)
		}
	}
}

// Survey runs the cascade of a model that is open. It returns the detections in a
// picture, without their parts, and a sample for each component in turn. That is empty if
// the component has no peak in the picture. The caller may keep both.
func (d *Detector) Survey(ctx context.Context, picture *imaging.Image) ([]Found, []Sample, error) {
	for i := range d.workers {
		d.workers[i].best = slices.Repeat([]window{{score: forbidden}}, len(d.stars))
		defer func() { d.workers[i].best = nil }()
	}
	found, err := d.Detect(ctx, picture, 0, false)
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
			if w := d.workers[i].best[star]; d.beats(w, top) {
				top = w
			}
		}
		if top.score > forbidden {
			best = append(best, top)
		}
	}
	samples := make([]Sample, len(d.stars))
	summing := parallel.NewLoop(len(d.workers), func(worker, i int) error {
		if w := best[i]; d.pyramid.holds(int(w.level)) {
			samples[w.star].Sums = d.workers[worker].cascade.sums(d.Plan, &d.pyramid, w)
		}
		return nil
	})
	if err := d.overChains(ctx, summing, len(best)); err != nil {
		return nil, nil, err
	}
	if err := d.climbAll(ctx, best); err != nil {
		return nil, nil, err
	}
	if err := d.placeAll(ctx, best); err != nil {
		return nil, nil, err
	}
	for _, p := range d.placements {
		samples[p.star].Score = p.score
	}
	return found, samples, nil
}

// LearnCascade returns stages that pass nearly all windows whose final score reaches
// target, given at least one sample of a component. It regresses each partial sum on the
// final score, so samples on either side of the target all count. A stage lies caution
// standard deviations below the expected sum.
func LearnCascade(samples []Sample, target, caution float64) []float32 {
	stages, n := make([]float32, len(samples[0].Sums)), float64(len(samples))
	for k := range stages {
		var x, y, xx, xy, yy float64
		for _, s := range samples {
			final, sum := float64(s.Score), float64(s.Sums[k])
			x, y, xx, xy, yy = x+final/n, y+sum/n, xx+final*final/n, xy+final*sum/n, yy+sum*sum/n
		}
		xx, xy, yy = xx-x*x, xy-x*y, yy-y*y
		slope := min(max(xy/(xx+1e-9), 0), 1)
		deviation := math.Sqrt(max(0, yy-2*slope*xy+slope*slope*xx))
		stages[k] = float32(y + slope*(target-x) - caution*deviation)
	}
	return stages
}
