package train

import (
	"context"
	"fmt"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/checkpoint"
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

// recipe is what is fixed for a run. Only its learners know the features.
type recipe struct {
	Options
	run     *job.Run
	data    *dataset.Dataset
	learner propose.Learner
	parts   propose.PartLearner // nil if none are to be tried
}

// stage is one step of the recipe, with its usual share of the time. A checkpoint follows each.
type stage struct {
	weight float64
	run    func() error
}

// stages lists them. Each hands the state's parts to a function, and puts back what that returns.
func (r *recipe) stages(ctx context.Context, s *checkpoint.State) []stage {
	stages := []stage{
		{6, func() (err error) { s.Set, err = read.Photos(ctx, r.run, r.data, r.Classes); return err }},
		{6, func() (err error) { s.Layout, err = r.layOut(ctx, s.Set); return err }},
		{25, func() (err error) { s.Layout, err = r.learner.Fit(ctx, r.run, s.Layout); return err }},
		{35, func() (err error) {
			s.Candidates, err = propose.Collect(ctx, r.run, s.Layout, r.learner.CandidatesPerPhoto(s.Layout))
			return err
		}},
		{28, func() (err error) {
			blank := suppress.Limits(s.Set)
			blank.Views = s.Proposer.Views()
			s.Classified, err = r.classify(ctx, s.Layout, cascade.Model{Proposer: s.Proposer, Classifier: blank}, s.Candidates, "the classes", 1)
			return err
		}},
	}
	if r.parts != nil {
		stages = append(stages, stage{70, func() (err error) { *s, err = r.tryParts(ctx, *s); return err }})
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
	switch {
	case r.Tree != nil:
		groups, err = tree.Given(r.Tree, set.Names(), r.data.Name, r.data.Classes)
	case r.Prior == Tree:
		groups, err = tree.Learn(ctx, study.Summaries, wire.Each(study.Set.Classes, func(c photos.Class) int { return c.Training }), r.Seed)
	}
	if err != nil {
		return propose.Layout{}, err
	}
	return study.LayOut(ctx, groups)
}

// classify gives a model's classifier its next stage. It takes samples and fits the weights to
// them, in rounds. The last round fits them once to everything, and several times without a
// fold: those trials score the photos that they left out, and that calibrates the weights.
func (r *recipe) classify(ctx context.Context, l propose.Layout, m cascade.Model, c propose.Candidates, name string, rounds int) (out checkpoint.Classified, err error) {
	m.Classifier = m.Classifier.WithStage(m.Proposer.Layouts()[len(m.Classifier.Stages)])
	share := 0.4 / float64(rounds)
	for round := range rounds {
		p := classify.Problem{Set: l.Set, Model: m.Classifier, Global: r.Prior != None, LeftOut: []int{photos.HeldOut}, Label: "fitting " + name, Share: share}
		if round == rounds-1 {
			p.LeftOut = append([]int{classify.NoFold}, classify.TrialFolds(l.Set, c)...)
		}
		label := fmt.Sprintf("gathering samples for %s, round %d", name, round+1)
		if p.Samples, err = propose.Samples(ctx, r.run, l.Set, m, c, propose.Round{Number: round, Label: label, Share: share}); err != nil {
			return out, err
		}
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

// tryParts trains a second stage, and keeps it if it pays or was asked for.
func (r *recipe) tryParts(ctx context.Context, rigid checkpoint.State) (checkpoint.State, error) {
	const mustGain = 1.02 // times the AP, to be worth several times the cost
	const rounds = 3      // of placing the parts and fitting them
	truth, optional := calibrate.Truth{Data: r.data, Set: rigid.Set}, r.Parts == 0
	before, err := truth.Score(rigid.Detections)
	if err != nil {
		return rigid, err
	}
	if optional && before.MAP*mustGain > 1 {
		r.run.Note(fmt.Sprintf("no parts: the AP on photos left out is %.3f without them", before.MAP))
		return rigid, nil
	}
	s := rigid
	if s.Candidates, err = propose.Sift(ctx, r.run, s.Set, s.Model(), s.Trials, s.Candidates); err != nil {
		return rigid, err
	}
	s.Proposer = r.parts.AddParts(s.Model())
	if s.Classified, err = r.classify(ctx, s.Layout, s.Model(), s.Candidates, "parts", rounds); err != nil {
		return rigid, err
	}
	after, err := truth.Score(s.Detections)
	if err != nil {
		return rigid, err
	}
	verb := "keeping"
	if optional && after.MAP <= before.MAP*mustGain {
		verb, s = "dropping", rigid
	}
	r.run.Note(fmt.Sprintf("%s the parts: the AP on photos left out is %.3f with them and %.3f without", verb, after.MAP, before.MAP))
	return s, nil
}
