package boxhead

import (
	"cmp"
	"context"
	"math"

	"github.com/hierdet/hdet/internal/parallel"
)

const (
	// A head with a good fit is only nudged, and one with a bad fit learns as if from nothing.
	goodFit, badFit = 0.58, 0.33
	mostSteps       = 1500
)

// rate rises over the first steps, and then falls in a line to nothing, which averages away the
// batches' noise.
func (o *Options) rate(step int) float64 {
	warm := min(float64(o.Steps)/10, 30)
	return o.Rate * min(float64(step+1)/warm, 1) * (1 - float64(step)/float64(o.Steps))
}

// complete fills in what the options leave open.
func (o Options) complete(ctx context.Context, start *Head, photos Photos) (Options, error) {
	if o.Batch <= 0 {
		o.Batch = 4
	}
	if o.Steps > 0 && o.Rate > 0 {
		return o, nil
	}
	fit, err := start.fit(ctx, photos, o.Jobs)
	misfit := max(0, min(1, (goodFit-fit)/(goodFit-badFit)))
	steps := min(mostSteps, cmp.Or(o.Effort, 1)*(8+28*misfit)*math.Sqrt(float64(photos.Len)))
	o.Steps, o.Rate = cmp.Or(max(o.Steps, 0), int(steps)), cmp.Or(max(o.Rate, 0), 0.0005+0.0085*misfit)
	return o, err
}

// sample returns up to 32 numbers, evenly spread below n.
func sample(n int) []int {
	picks := make([]int, min(n, 32))
	for k := range picks {
		picks[k] = k * n / len(picks)
	}
	return picks
}

// fit returns the mean, over the objects of a sample of the photos, of the best IoU among the
// head's first proposals: twice as many as the photo has objects. Objects of only a few cells
// count for less, since even a head that knows them misses many.
func (h *Head) fit(ctx context.Context, photos Photos, jobs int) (float64, error) {
	picks := sample(photos.Len)
	sums, counts := make([]float64, len(picks)), make([]float64, len(picks))
	predictors := make([]Predictor, parallel.Jobs(jobs))
	err := parallel.For(ctx, jobs, len(picks), func(worker, k int) error {
		photo, err := photos.Get(ctx, worker, picks[k])
		if err != nil {
			return err
		}
		p, t := &predictors[worker], photo.truth(window{Grid: photo.Cells.Grid})
		p.pass.Head = h
		found := p.Predict(photo.Cells, photo.Region, 0)
		found = found[:min(len(found), 2*len(t.objects)+len(t.ignored))]
		for _, o := range t.objects {
			box, best := o.box(photo.Region, photo.Cells.Grid), 0.0
			for _, f := range found {
				best = max(best, f.Box.IoU(box))
			}
			weight := float64(min(o.area()/16, 1))
			sums[k], counts[k] = sums[k]+weight*best, counts[k]+weight
		}
		return nil
	})
	sum, count := 0.0, 0.0
	for k := range picks {
		sum, count = sum+sums[k], count+counts[k]
	}
	if count == 0 {
		return 1, err
	}
	return sum / count, err
}
