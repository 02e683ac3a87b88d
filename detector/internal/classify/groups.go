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
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/linear"
)

// groupProblem is what a group's box regression and its siblings' discriminant need beside its positives. It is a wire type.
type groupProblem struct {
	Group   int    `json:"group"`
	Seed    uint64 `json:"seed"`
	LeftOut []int  `json:"left_out"`
	Layout  grid   `json:"layout"`
	Classes []int  `json:"classes"`
	// Boxes counts the training boxes of each class of the set, and Folds has the fold of each photo.
	Boxes []int `json:"boxes"`
	Folds []int `json:"folds"`
	// others, if the classes share nothing as a group, returns what stands in for that in the i-th fit.
	others func(i int, own *scatter) (*shared, error)
}

// groupFit is what a group learns from its positives alone. It is a wire type.
type groupFit struct {
	// Siblings and Refine have an entry for each fit.
	Siblings []wire.Map `json:"siblings"`
	Refine   []wire.Map `json:"refine"`
	// Statistics are those of the fit to everything: of this group and its classes.
	Statistics wire.Statistics `json:"statistics"`
}

type groupInput = job.Input[groupProblem, *propose.Sample]

var groupFitting = job.NewCalculation("groups", groupProblem.fit)

func (p *Problem) fitGroups(ctx context.Context, run *job.Run, fits []*classifier.Model, byGroup [][]*propose.Sample) (classifier.Statistics, error) {
	if p.Model.Stages[0].Layout.Separate {
		return classifier.Statistics{}, nil
	}
	problems := p.groupProblems(byGroup, run.Seed)
	local := !p.worthAQueue() || slices.ContainsFunc(problems, func(g groupInput) bool { return g.Problem.others != nil })
	run.Begin("telling siblings apart", len(byGroup), p.Share/3)
	results := make([]groupFit, len(problems))
	if err := groupFitting.Run(ctx, run, problems, 1, !local, func(g, _ int, fit groupFit) { results[g] = fit }); err != nil {
		return classifier.Statistics{}, err
	}
	all := classifier.Statistics{Classes: make([]classifier.ClassMean, len(p.Set.Classes)), Groups: make([]classifier.Spread, len(byGroup))}
	for g, result := range results {
		for i, m := range fits {
			m.Stages[m.Last()].Groups[g] = classifier.GroupWeights{Siblings: linear.Map(result.Siblings[i]), Refine: linear.Map(result.Refine[i])}
		}
		own := result.Statistics.Statistics()
		for i, mean := range own.Classes {
			all.Groups[g], all.Classes[p.Model.Groups[g].Classes[i]] = own.Groups[0], mean
		}
	}
	return all, nil
}

func (p *Problem) groupProblems(byGroup [][]*propose.Sample, seed uint64) (problems []groupInput) {
	common := groupProblem{
		Seed: seed, LeftOut: p.LeftOut, Layout: gridOf(p.Model.Stages[0].Layout),
		Boxes: wire.Each(p.Set.Classes, func(c photos.Class) int { return c.Training }),
		Folds: wire.Each(p.Set.Photos, func(p photos.Photo) int { return p.Fold }),
	}
	pooled := wire.Each(p.LeftOut, func(fold int) func() (*shared, error) {
		return sync.OnceValues(func() (*shared, error) { return p.shareAll(common, fold) })
	})
	for g, samples := range byGroup {
		own, classes := common, p.Model.Groups[g].Classes
		own.Group, own.Classes = g, classes
		switch {
		case len(classes) == 1 || p.Prior.Groups[classes[0]] == p.Prior.Groups[classes[1]]:
		case p.Prior.Global > 0:
			own.others = func(i int, _ *scatter) (*shared, error) { return pooled[i]() }
		default:
			own.others = func(i int, s *scatter) (*shared, error) {
				return shareNothing(common.outside(p.LeftOut[i], samples, false), s.classMeans(), common.Layout, job.Random(seed, job.Sketch, g))
			}
		}
		problems = append(problems, groupInput{Problem: own, Items: common.outside(NoFold, samples, true)})
	}
	return problems
}

// outside returns the positives or the negatives that are not in a fold.
func (g groupProblem) outside(fold int, samples []*propose.Sample, positive bool) []*propose.Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *propose.Sample) bool { return s.Positive != positive || g.Folds[s.Photo] == fold })
}

func (g groupProblem) fit(_ context.Context, all []*propose.Sample, _ int) (groupFit, error) {
	result := groupFit{Siblings: make([]wire.Map, len(g.LeftOut)), Refine: make([]wire.Map, len(g.LeftOut))}
	own := classifier.Statistics{Groups: make([]classifier.Spread, 1)}
	var discriminants []*discriminant
	var trials []trial
	for i, fold := range g.LeftOut {
		positives := g.outside(fold, all, true)
		if g.LeftOut[0] == NoFold { // a round that only places parts has no use for it
			refine, err := fitRegression(positives)
			if err != nil {
				return result, err
			}
			result.Refine[i] = wire.Map(refine)
		}
		if len(g.Classes) == 1 && fold != NoFold {
			continue
		}
		d, err := g.discriminant(i, measureScatter(g.Classes, positives, g.Layout.Len), &own)
		if err != nil {
			return result, err
		}
		if d != nil {
			discriminants, trials = append(discriminants, d), append(trials, g.trials(d, all, fold)...)
		}
	}
	own.Groups[0].Gain = chooseGain(trials)
	for i, d := range discriminants {
		result.Siblings[i] = wire.Map(d.temper(own.Groups[0].Gain))
	}
	result.Statistics = wire.FromStatistics(own)
	return result, nil
}

// discriminant returns that of the i-th fit, or nil for a class alone. The fit to everything also sets
// the group's statistics, by which classes are added under any prior.
func (g groupProblem) discriminant(i int, s *scatter, own *classifier.Statistics) (_ *discriminant, err error) {
	var with *shared
	whole := g.LeftOut[i] == NoFold
	if whole || g.others == nil {
		if with, err = s.share(g.Layout, job.Random(g.Seed, job.Sketch, g.Group)); err != nil {
			return nil, err
		}
	}
	if whole {
		own.Groups[0], own.Classes = with.spread, s.classMeans()
	}
	if len(g.Classes) == 1 {
		return nil, nil
	}
	if g.others != nil {
		if with, err = g.others(i, s); err != nil {
			return nil, err
		}
	}
	d, err := with.discriminant(s)
	if err == nil && whole && g.others == nil {
		own.Groups[0].Noise = d.noise
	}
	return d, err
}

// trials tries a discriminant on the objects found in the fold that it did not see.
func (g groupProblem) trials(d *discriminant, positives []*propose.Sample, fold int) (trials []trial) {
	for _, s := range positives {
		c := slices.Index(g.Classes, s.Class)
		if !s.Found || g.Folds[s.Photo] != fold || d.photos[c] == 0 || !isAligned(s) {
			continue
		}
		tr := trial{fit: d, class: c, weight: 1 / math.Sqrt(float64(g.Boxes[s.Class]))}
		for k := range d.length {
			tr.along = append(tr.along, float64(d.along.At(k, s.Features[:g.Layout.Len])))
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
