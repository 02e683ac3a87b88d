package mine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// start sets each template to the whitened mean of its positives.
func start(ctx context.Context, run *job.Run, l propose.Layout) (*templates, error) {
	m := l.Proposer.(*hog.Model).Clone()
	l.Proposer = m
	t := &templates{Layout: l, model: m, negatives: make([][]negative, len(m.Templates))}
	positives, err := t.placePositives(ctx, run, 0)
	if err != nil {
		return nil, err
	}
	return t, parallel.For(ctx, run.Jobs, len(m.Shapes), func(_, s int) error {
		views := t.viewsOfShape(s)
		if len(views) == 0 {
			return nil
		}
		whitener, err := m.Whitener(m.Shapes[s].Cols, m.Shapes[s].Rows)
		if err != nil {
			return err
		}
		for _, v := range views {
			mean := m.MeanWindow(wire.Each(positives[v], func(p positive) []uint8 { return p.Window }), m.WindowLen(s))
			m.Templates[v].Filter = linear.Map{Weights: whitener.Template(mean), Bias: []float32{0}}
		}
		return nil
	})
}

func (t *templates) viewsOfShape(shape int) (views []int) {
	for v := range t.model.Templates {
		if t.model.Templates[v].Shape == shape {
			views = append(views, v)
		}
	}
	return views
}

// refit fits the templates anew, and then keeps only the hardest negatives.
func (t *templates) refit(ctx context.Context, run *job.Run) error {
	m, step := t.model, run.Step("templates")
	run.Begin("fitting templates", len(m.Shapes), 0.04)
	return parallel.For(ctx, run.Jobs, len(m.Shapes), func(_, shape int) error {
		defer run.Advance(1)
		views := t.viewsOfShape(shape)
		filters, err := job.Remember(step, shape, func() ([]wire.Map, error) { return t.solve(ctx, views, run.Seed) })
		if err != nil {
			return err
		}
		for i, v := range views {
			if len(t.negatives[v]) > 0 && len(t.positives[v]) > 0 { // or there is nothing to tell apart
				m.Templates[v].Filter = linear.Map(filters[i])
			}
			if m.Templates[v].Reflected {
				tie(m, v)
			}
		}
		for _, v := range views {
			pool := t.negatives[v]
			for k := range pool {
				pool[k].score = m.Templates[v].Filter.At(0, pool[k].window)
			}
			slices.SortStableFunc(pool, func(a, b negative) int { return cmp.Compare(b.score, a.score) })
			t.negatives[v] = slices.Delete(pool, min(len(pool), t.negativeRoom(run, v)), len(pool))
		}
		return nil
	})
}

// solve fits views of one shape together.
func (t *templates) solve(ctx context.Context, views []int, seed uint64) (filters []wire.Map, _ error) {
	problem := hierprior.Problem{Variances: []float64{0}}
	if len(t.model.Templates) > 1 {
		problem.Variances[0] = tuning.globalVariance
	}
	// Frequent siblings must not drown rare ones.
	balance := func(p positive) float64 { return 1 / math.Sqrt(float64(t.Set.Classes[p.Class].Training)) }
	for i, v := range views {
		problem.Variances = append(problem.Variances, 1)
		path, total := []int{0, i + 1}, 0.0
		chosen := slices.DeleteFunc(slices.Clone(t.positives[v]), func(p positive) bool { return p.RunnerUp })
		for _, p := range chosen {
			total += balance(p)
		}
		for _, p := range chosen {
			weight := tuning.positiveWeight * float64(stats.Clamp(t.ViewBoxes[v], tuning.leastBoxes, tuning.mostBoxes)) * balance(p) / total
			problem.Examples = append(problem.Examples, hierprior.Example{Features: p.Window, Path: path, Positive: true, Cost: float32(tuning.cost * weight)})
		}
		for _, n := range t.negatives[v] {
			problem.Examples = append(problem.Examples, hierprior.Example{Features: n.window, Path: path, Cost: float32(tuning.cost)})
		}
	}
	solution, err := problem.Solve(ctx, seed)
	if err != nil {
		return nil, err
	}
	for i := range views {
		sum := solution.Sum(0, i+1)
		filters = append(filters, wire.Map{Weights: sum.Weights, Bias: []float32{sum.Bias}})
	}
	return filters, nil
}

// tie makes a reflected view's template and its original's the mirror images of each other, by
// averaging them: each has met other negatives.
func tie(m *hog.Model, reflected int) {
	original, image := &m.Templates[reflected-1], &m.Templates[reflected]
	mean := m.Mirror(image.Shape, image.Filter)
	kernel.Axpy(mean.Weights, 1, original.Filter.Weights)
	kernel.Axpy(mean.Weights, -0.5, mean.Weights)
	mean.Bias[0] = (mean.Bias[0] + original.Filter.Bias[0]) / 2
	original.Filter, image.Filter = mean, m.Mirror(image.Shape, mean)
}

// fitPlacement fits each view's box regression.
func (t *templates) fitPlacement(ctx context.Context, run *job.Run) error {
	return parallel.For(ctx, run.Jobs, len(t.positives), func(_, v int) (err error) {
		var windows [][]uint8
		var corrections [][]float32
		for _, p := range stats.AtMost(t.positives[v], tuning.regressionSamples) {
			windows, corrections = append(windows, p.Window), append(corrections, p.Correction)
		}
		if len(windows) > 0 {
			t.model.Templates[v].Place, err = linear.Ridge(windows, corrections, tuning.regressionRidge)
		}
		return err
	})
}
