package dpm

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

// surveyed is how many windows of each component climb in a survey.
const surveyed = 6

// Survey runs the cascade of a model that is open. It returns the best detections in a
// picture, without their parts, and a sample for each component in turn. That is empty if
// no peak of the component comes near the floor. The caller may keep both.
func (d *Detector) Survey(ctx context.Context, picture *imaging.Image) ([]Found, []Sample, error) {
	if err := d.propose(ctx, picture, 0, false); err != nil {
		return nil, nil, err
	}
	d.suppress(func(w window) int { return int(w.star) })
	counts := make([]int, len(d.stars))
	d.windows = slices.DeleteFunc(d.windows, func(w window) bool {
		counts[w.star]++
		return counts[w.star] > surveyed
	})
	if err := d.climbAll(ctx); err != nil {
		return nil, nil, err
	}
	var origins []window
	samples := make([]Sample, len(d.stars))
	for i, w := range d.windows {
		if i == 0 || w.star != d.windows[i-1].star {
			origins, samples[w.star].Score = append(origins, w), forbidden
		}
		if w.score > samples[w.star].Score {
			origins[len(origins)-1], samples[w.star].Score = d.origins[i], w.score
		}
	}
	summing := parallel.NewLoop(len(d.workers), func(worker, i int) error {
		if w := origins[i]; d.pyramid.holds(int(w.level)) {
			samples[w.star].Sums = d.workers[worker].cascade.sums(d.Plan, &d.pyramid, w)
		}
		return nil
	})
	if err := d.overChains(ctx, summing, len(origins)); err != nil {
		return nil, nil, err
	}
	if err := d.conclude(ctx, 0); err != nil {
		return nil, nil, err
	}
	found := slices.Clone(d.found)
	for i := range found {
		found[i].Parts = nil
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
