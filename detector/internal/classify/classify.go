// Package classify fits the class weights to labelled feature vectors, under the prior
// w = global + group + own that package tree learned.
//
// Presence is a linear classifier with a squared hinge loss, whose terms have that prior's
// variances; see [hierprior.Problem]. Where classes have several views, the views differ by a term too.
//
// Classes compete for a box. Those with views of their own do so by their presence, in suppression.
// Those that share views do so by a softmax here, whose log-odds are the Gaussian model's own: a
// linear discriminant, with each class's mean shrunk towards that of the classes that it shares with,
// under their pooled covariance. Those are its siblings under a tree, all classes under a flat prior,
// and none without one, when the background's mean and covariance stand in.
package classify

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// NoFold stands for the fit that leaves nothing out.
const NoFold = -1

// Problem is the fit of a model's last stage.
type Problem struct {
	Set     *photos.Set
	Model   *classifier.Model
	Samples []propose.Sample
	Prior   *tree.Prior
	// LeftOut lists a fold for each fit that is wanted. NoFold can only come first.
	LeftOut []int
	// Label and Share tell how the fit shows in the progress.
	Label string
	Share float64
}

// Fit returns the model as fitted without each of the folds, and the statistics of the fit
// without none, if that is among them.
func Fit(ctx context.Context, run *job.Run, p Problem) ([]*classifier.Model, classifier.Statistics, error) {
	fits := wire.Each(p.LeftOut, func(int) *classifier.Model { return p.Model.Clone() })
	byGroup := make([][]*propose.Sample, len(p.Model.Groups))
	for i := range p.Samples {
		g := p.Model.Views[p.Samples[i].View].Group
		byGroup[g] = append(byGroup[g], &p.Samples[i])
	}
	statistics, err := p.fitGroups(ctx, run, fits, byGroup)
	if err != nil {
		return nil, statistics, err
	}
	return fits, statistics, p.fitPresences(ctx, run, fits, byGroup)
}

// TrialFolds returns the folds to leave out in turn: the held-out one, and others
// until they hold enough objects to calibrate on. A proposer whose own log-odds are weighed was
// trained on those others, and would seem better there than it is, so it gets none of them.
func (p *Problem) TrialFolds(c propose.Candidates) (chosen []int) {
	set, folds, total := p.Set, photos.Folds, 0
	if p.Model.Stages[0].Layout.Trust > 0 {
		folds = photos.HeldOut + 1
	}
	for _, class := range set.Classes {
		total += class.Boxes
	}
	for fold, sum := 0, 0; fold < folds && sum < tuning.trialObjects; fold++ {
		objects := 0
		for _, i := range c.Testable(set, fold) {
			objects += len(set.Photos[i].Objects)
		}
		if objects > 0 && objects < total {
			chosen, sum = append(chosen, fold), sum+objects
		}
	}
	return chosen
}

// groupFit is what a group learns from its positives alone. It is a wire type.
type groupFit struct {
	// Siblings and Refine have an entry for each fit.
	Siblings []wire.Map `json:"siblings"`
	Refine   []wire.Map `json:"refine"`
	// Statistics are those of the fit to everything: of this group and its classes.
	Statistics wire.Statistics `json:"statistics"`
}

func (p *Problem) fitGroups(ctx context.Context, run *job.Run, fits []*classifier.Model, byGroup [][]*propose.Sample) (classifier.Statistics, error) {
	if p.Model.Stages[0].Layout.Separate {
		return classifier.Statistics{}, nil
	}
	pooled := wire.Each(p.LeftOut, func(fold int) func() (*shared, error) {
		return sync.OnceValues(func() (*shared, error) { return p.shareAll(fold, run.Seed) })
	})
	all := classifier.Statistics{Classes: make([]classifier.ClassMean, len(p.Set.Classes)), Groups: make([]classifier.Spread, len(byGroup))}
	step := run.Step("groups")
	run.Begin("telling siblings apart", len(byGroup), p.Share/3)
	return all, parallel.For(ctx, run.Jobs, len(byGroup), func(_, g int) error {
		defer run.Advance(1)
		result, err := job.Remember(step, g, func() (groupFit, error) { return p.fitGroup(g, byGroup[g], pooled, run.Seed) })
		if err != nil {
			return err
		}
		for i, m := range fits {
			m.Stages[m.Last()].Groups[g] = classifier.GroupWeights{Siblings: linear.Map(result.Siblings[i]), Refine: linear.Map(result.Refine[i])}
		}
		own := result.Statistics.Statistics()
		for i, mean := range own.Classes {
			all.Groups[g], all.Classes[p.Model.Groups[g].Classes[i]] = own.Groups[0], mean
		}
		return nil
	})
}

// outside returns the positives or the negatives that are not in a fold.
func (p *Problem) outside(fold int, samples []*propose.Sample, positive bool) []*propose.Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *propose.Sample) bool {
		return s.Positive != positive || p.Set.Photos[s.Photo].Fold == fold
	})
}

// fitGroup fits a group's box regression and its siblings' discriminant. pooled gives, for each
// fit, what all classes share.
func (p *Problem) fitGroup(g int, samples []*propose.Sample, pooled []func() (*shared, error), seed uint64) (groupFit, error) {
	classes, layout := p.Model.Groups[g].Classes, p.Model.Stages[0].Layout
	result := groupFit{Siblings: make([]wire.Map, len(p.LeftOut)), Refine: make([]wire.Map, len(p.LeftOut))}
	own := classifier.Statistics{Groups: make([]classifier.Spread, 1)}
	var discriminants []*discriminant
	var trials []trial
	for i, fold := range p.LeftOut {
		positives := p.outside(fold, samples, true)
		if p.LeftOut[0] == NoFold { // a round that only places parts has no use for it
			refine, err := fitRegression(positives)
			if err != nil {
				return result, err
			}
			result.Refine[i] = wire.Map(refine)
		}
		if len(classes) == 1 && fold != NoFold {
			continue
		}
		scatter := measureScatter(classes, positives, layout.Common)
		together, rng := len(classes) > 1 && p.Prior.Groups[classes[0]] == p.Prior.Groups[classes[1]], job.Random(seed, job.Sketch, g)
		var with *shared
		var err error
		if fold == NoFold || together {
			if with, err = scatter.share(layout, rng); err != nil {
				return result, err
			}
		}
		if fold == NoFold {
			own.Groups[0], own.Classes = with.spread, scatter.classMeans()
		}
		switch {
		case len(classes) == 1:
			continue
		case together:
		case p.Prior.Global > 0:
			with, err = pooled[i]()
		default:
			with, err = shareNothing(p.outside(fold, samples, false), scatter.classMeans(), layout, rng)
		}
		if err != nil {
			return result, err
		}
		d, err := with.discriminant(scatter)
		if err != nil {
			return result, err
		}
		if fold == NoFold && together { // adding a class goes by the group's own spread
			own.Groups[0].Noise = d.noise
		}
		discriminants, trials = append(discriminants, d), append(trials, p.siblingTrials(d, classes, samples, fold)...)
	}
	own.Groups[0].Gain = chooseGain(trials)
	for i, d := range discriminants {
		result.Siblings[i] = wire.Map(d.temper(own.Groups[0].Gain))
	}
	result.Statistics = wire.FromStatistics(own)
	return result, nil
}

// siblingTrials tries a discriminant on the objects found in the fold that it did not see.
func (p *Problem) siblingTrials(d *discriminant, classes []int, samples []*propose.Sample, fold int) (trials []trial) {
	for _, s := range samples {
		c := slices.Index(classes, s.Class)
		if !s.Positive || !s.Found || p.Set.Photos[s.Photo].Fold != fold || d.photos[c] == 0 || !isAligned(s) {
			continue
		}
		tr := trial{fit: d, class: c, weight: 1 / math.Sqrt(float64(p.Set.Classes[s.Class].Training))}
		for k := range d.length {
			tr.along = append(tr.along, float64(d.along.At(k, s.Features[:p.Model.Stages[0].Layout.Common])))
		}
		trials = append(trials, tr)
	}
	return trials
}

// fitRegression fits a group's box regression.
func fitRegression(positives []*propose.Sample) (linear.Map, error) {
	if len(positives) == 0 {
		return linear.Map{}, nil
	}
	var features [][]uint8
	var corrections [][]float32
	for _, s := range stats.AtMost(positives, tuning.regressionSamples) {
		features, corrections = append(features, s.Features), append(corrections, s.Correction)
	}
	return linear.Ridge(features, corrections, tuning.regressionRidge)
}
