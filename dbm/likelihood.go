package dbm

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/internal/machine"
)

// LikelihoodOptions are the settings of [Model.LogLikelihood]. The zero value works.
type LikelihoodOptions struct {
	Work
	// Runs and Steps size the annealing, by default 100 and 20,000. An RBM of up to 16 hidden units needs none.
	Runs, Steps int
}

// Likelihood is in nats an item.
type Likelihood struct {
	Mean float64 `json:"loglik"`
	// Bound is set for a deep machine, whose Mean is a lower bound.
	Bound bool `json:"bound"`
	// Error is the standard error of LogZ, and so of Mean.
	LogZ  float64 `json:"logz"`
	Error float64 `json:"stderr"`
	Items int     `json:"items"`
}

// LogLikelihood scores some items. Binary inputs are drawn once from their intensities, by
// the seed; thresholding them would give easier figures. Gaussian inputs of more than 400
// numbers are scored by their 400 principal components, and counts once scaled to one sum.
func (m *Model) LogLikelihood(ctx context.Context, list []dataset.Example, o LikelihoodOptions) (Likelihood, error) {
	l, _, err := m.LogLikelihoods(ctx, list, o)
	return l, err
}

// LogLikelihoods is [Model.LogLikelihood], and also returns each item's, which is low for an outlier.
// It is NaN for one that cannot be read, and for a clip the mean over its windows. The error of log Z
// is the same for all, so a short annealing ranks them as well as a long one.
func (m *Model) LogLikelihoods(ctx context.Context, list []dataset.Example, o LikelihoodOptions) (l Likelihood, each []float64, err error) {
	runs, steps := cmp.Or(o.Runs, 100), cmp.Or(o.Steps, 20000)
	if runs < 2 || steps < 1 {
		return l, nil, errors.New("annealing needs 2 runs or more, of 1 step or more")
	}
	if len(m.tags) > 0 {
		return l, nil, errors.New("the likelihood of a machine of pictures and tags is not measured")
	}
	given, rows, err := m.given(ctx, list, o.Work)
	if err != nil {
		return l, nil, err
	}
	mach, dice := m.machine.WithJobs(o.Jobs), machine.NewDice(o.Seed, 0)
	for i := 0; i < given.Len() && m.scaler.Unit == machine.Binary; i++ {
		mach.Layers[0].Draw(given[0].Row(i), given[0].Row(i), dice)
	}
	bounds, err := mach.Bounds(ctx, given)
	if err != nil {
		return l, nil, err
	}
	var exact bool
	if l.LogZ, exact = mach.ExactLogZ(); !exact {
		l.LogZ, l.Error, err = mach.LogZ(ctx, runs, steps, dice, func(done int) { o.report("annealing", done, steps) })
	}
	for i, row := range rows.List() {
		if m.margins != nil {
			bounds[i] += m.margins.LogVolume(row)
		}
	}
	floats.AddConst(m.scaler.LogVolume()-l.LogZ, bounds)
	for i := range list {
		each = append(each, stat.Mean(bounds[rows.Starts[i]:rows.Starts[i+1]], nil))
	}
	l.Mean, l.Bound, l.Items = stat.Mean(bounds, nil), mach.Top() > 1, len(bounds)
	return l, each, err
}
