package train

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/checkpoint"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/classify"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/read"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
)

// recipe is what is fixed for a run. Only its learner and its refiner know the features.
type recipe struct {
	Options
	settings checkpoint.Settings
	run      *job.Run
	data     *dataset.Dataset
	shrink   int
	learner  propose.Learner
	// refiner is nil if no costlier features are to be tried. With mustRefine they are kept whatever they gain.
	refiner    propose.Refiner
	mustRefine bool
	times      [6]float64 // by stage, for the progress
	// learned is nil until the prior is first asked for.
	learned *tree.Prior
	// samples, unless nil, keeps those of the first fit for the next, which must differ in its prior alone.
	samples *[]propose.Sample
}

// stages lists them. Each hands parts of the state to a function, and puts back what that
// returns. A checkpoint follows each.
func (r *recipe) stages(ctx context.Context, s *checkpoint.State) []func() error {
	stages := []func() error{
		func() (err error) {
			s.Set, err = read.Photos(ctx, r.run, r.data, read.Options{Only: r.Classes, Shrink: r.shrink, Guessed: r.guessed})
			return err
		},
		func() (err error) { s.Layout, err = r.layOut(ctx, s.Set); return err },
		func() (err error) { s.Layout, err = r.learner.Fit(ctx, r.run, s.Layout); return err },
		func() (err error) {
			s.Candidates, err = propose.Collect(ctx, r.run, s.Layout, r.learner.CandidatesPerPhoto(s.Layout))
			return err
		},
		func() (err error) {
			s.Classified, err = r.classify(ctx, s.Layout, nil, s.Candidates, "the classes", 1)
			return err
		},
	}
	if r.refiner != nil {
		stages = append(stages, func() (err error) { *s, err = r.refine(ctx, *s); return err })
	}
	return stages
}

// layOut describes the boxes, finds the tree, and gives each group its views.
func (r *recipe) layOut(ctx context.Context, set *photos.Set) (propose.Layout, error) {
	study, err := r.learner.Study(ctx, r.run, set)
	if err != nil {
		return propose.Layout{}, err
	}
	groups := hierprior.Singletons(len(set.Classes))
	if !study.Separate { // whatever the prior, so that all three have the same candidates
		if groups, err = r.groups(ctx, study.Set, study.Summaries, true); err != nil {
			return propose.Layout{}, err
		}
	}
	return study.LayOut(ctx, groups)
}

// groups returns the user's tree, or learns one.
func (r *recipe) groups(ctx context.Context, set *photos.Set, summaries []tree.Summary, sharedViews bool) (hierprior.Tree, error) {
	if r.Tree != nil {
		return tree.Given(r.Tree, set.Names(), r.data.Name, r.data.Classes)
	}
	boxes := wire.Each(set.Classes, func(c photos.Class) int { return c.Training })
	return tree.Learn(ctx, summaries, tree.Options{SharedViews: sharedViews, Boxes: boxes, Seed: r.Seed})
}

// prior returns that of the class weights. It is all that tree, flat and none differ in.
func (r *recipe) prior(ctx context.Context, l propose.Layout) (_ *tree.Prior, err error) {
	if r.learned != nil {
		return r.learned, nil
	}
	groups := l.Set.Tree()
	if r.Prior != Tree {
		groups = hierprior.Singletons(len(groups))
	} else if l.Proposer.Layouts()[0].Separate {
		if groups, err = r.groups(ctx, l.Set, l.Summaries, false); err != nil {
			return nil, err
		}
	}
	if r.learned = tree.Measure(l.Summaries, groups); r.Prior == None {
		r.learned.Global = 0
	}
	return r.learned, nil
}

// classify gives a classifier its next stage, or makes one with its first. It takes samples and fits the weights to
// them, in rounds. The last round fits them once to everything, and several times without a
// fold: those trials score the photos that they left out, and that calibrates the weights.
func (r *recipe) classify(ctx context.Context, l propose.Layout, before *classifier.Model, c propose.Candidates, name string, rounds int) (out checkpoint.Classified, err error) {
	prior, err := r.prior(ctx, l)
	if err != nil {
		return out, err
	}
	if before == nil {
		before = suppress.Limits(l.Set)
		before.Views = l.Proposer.Views()
	}
	m := cascade.Model{Proposer: l.Proposer, Classifier: before.WithStage(l.Proposer.Layouts()[len(before.Stages)])}
	share := 0.4 / float64(rounds)
	for round := range rounds {
		p := classify.Problem{Set: l.Set, Model: m.Classifier, Prior: prior, LeftOut: []int{photos.HeldOut}, Label: "fitting " + name, Share: share}
		if round == rounds-1 {
			p.LeftOut = append([]int{classify.NoFold}, p.TrialFolds(c)...)
		}
		label := fmt.Sprintf("gathering samples for %s, round %d", name, round+1)
		samples := cmp.Or(r.samples, &p.Samples)
		if *samples == nil {
			if *samples, err = propose.Samples(ctx, r.run, l.Set, m, c, propose.Round{Number: round, Label: label, Share: share}); err != nil {
				return out, err
			}
		}
		p.Samples = *samples
		fits, statistics, err := classify.Fit(ctx, r.run, p)
		if err != nil {
			return out, err
		}
		m.Classifier, out.Statistics = fits[0], statistics
		for i, fold := range p.LeftOut[1:] {
			out.Trials[fold] = fits[1+i]
		}
	}
	var scores calibrate.Scores
	if scores.Photos, scores.Scored, err = propose.CrossScore(ctx, r.run, l.Set, m, out.Trials, c); err != nil {
		return out, err
	}
	out.Classifier, out.Detections = calibrate.Curves(l.Set, l.ViewBoxes, m.Classifier, scores)
	return out, nil
}

// refine trains on the refiner's features, and keeps them if they pay or were asked for.
func (r *recipe) refine(ctx context.Context, plain checkpoint.State) (checkpoint.State, error) {
	truth, with := calibrate.Truth{Data: r.data, Set: plain.Set}, r.refiner.Refinement()
	before, err := truth.Score(plain.Detections)
	if err != nil {
		return plain, err
	}
	if !r.mustRefine && before.MAP*with.MustGain > 1 {
		r.run.Note(fmt.Sprintf("no %s: the AP on photos left out is %.3f without them", with.Name, before.MAP))
		return plain, nil
	}
	s := plain
	var first *classifier.Model
	if s.Proposer = r.refiner.Refine(s.Set, plain.Model()); len(s.Proposer.Layouts()) > 1 {
		first = plain.Classifier
		if s.Candidates, err = propose.Sift(ctx, r.run, s.Set, plain.Model(), s.Trials, s.Candidates); err != nil {
			return plain, err
		}
	}
	if s.Classified, err = r.classify(ctx, s.Layout, first, s.Candidates, with.Name, with.Rounds); err != nil {
		return plain, err
	}
	after, err := truth.Score(s.Detections)
	if err != nil {
		return plain, err
	}
	verb := "keeping"
	if !r.mustRefine && after.MAP <= before.MAP*with.MustGain {
		verb, s = "dropping", plain
	}
	r.run.Note(fmt.Sprintf("%s the %s: the AP on photos left out is %.3f with them and %.3f without", verb, with.Name, after.MAP, before.MAP))
	return s, nil
}
