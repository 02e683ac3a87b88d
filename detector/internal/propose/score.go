package propose

import (
	"context"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
)

// Trials holds, by fold, the classifier as it was fitted without that fold, or nil.
type Trials [photos.Folds]*classifier.Model

// Folds lists those that have a trial.
func (t Trials) Folds() (folds []int) {
	for fold, m := range t {
		if m != nil {
			folds = append(folds, fold)
		}
	}
	return folds
}

// scoring is the input of a pass that scores each photo by a classifier that did not see
// it, or else by the final one.
type scoring struct {
	Final      stored.Cascade                `json:"final"`
	Trials     [photos.Folds]*stored.Cascade `json:"trials"`
	Candidates Candidates                    `json:"candidates"`
}

func newScoring(m cascade.Model, trials Trials, c Candidates) scoring {
	in := scoring{Final: stored.Cascade(m), Candidates: c}
	for _, fold := range trials.Folds() {
		in.Trials[fold] = &stored.Cascade{Proposer: m.Proposer, Classifier: trials[fold]}
	}
	return in
}

// visitors returns those of a pass that calls score with the photo's scorer, opened.
func visitors[R any](in scoring, score func(s *cascade.Scorer, records []Record) R) func() job.Visitor[R] {
	var plans [photos.Folds]*cascade.Plan
	final := cascade.NewPlan(cascade.Model(in.Final))
	for fold, trial := range in.Trials {
		if plans[fold] = final; trial != nil {
			plans[fold] = cascade.NewPlan(cascade.Model(*trial))
		}
	}
	return func() job.Visitor[R] {
		scorers := map[*cascade.Plan]*cascade.Scorer{}
		return job.Seeing(func(ctx context.Context, p job.Photo) (none R, _ error) {
			plan := plans[p.Fold]
			if scorers[plan] == nil {
				scorers[plan] = plan.NewScorer(1)
			}
			if err := scorers[plan].Open(ctx, p.Picture, candidate.Mode{}); err != nil {
				return none, err
			}
			return score(scorers[plan], in.Candidates.Records[p.Index]), nil
		})
	}
}

// wireScored is a [classifier.Scored] without its parts.
type wireScored struct {
	View     int       `json:"view"`
	Box      wire.Box  `json:"box"`
	Presence float64   `json:"presence"`
	Earlier  float64   `json:"earlier"`
	Siblings []float32 `json:"siblings"`
	Top      int       `json:"top"`
}

var crossScoring = job.NewPass("score", func(_ *photos.Set, in scoring) func() job.Visitor[[]wireScored] {
	m := in.Final.Classifier
	return visitors(in, func(scorer *cascade.Scorer, records []Record) []wireScored {
		return wire.Each(records, func(r Record) wireScored {
			c, s := candidate.Candidate{View: int(r.View), Box: r.box(), LogOdds: float64(r.LogOdds)}, classifier.Scored{}
			if m.Last() > 0 {
				c.LogOdds = float64(r.Margin) + m.Weights(m.Last()-1, c.View).Floor
			}
			scorer.Score(0, &s, m.Last(), c)
			return wireScored{s.View, wire.Box(s.Box), s.Presence, s.Earlier, s.Siblings, s.Top}
		})
	})
})

// CrossScore lets the last stage of each trial score the candidates of the photos that it did
// not see. It returns those photos, and the scores in each.
func CrossScore(ctx context.Context, run *job.Run, set *photos.Set, m cascade.Model, trials Trials, c Candidates) ([]int, [][]classifier.Scored, error) {
	list := c.Testable(set, trials.Folds()...)
	scored, err := crossScoring.Run(ctx, run, job.Order{Set: set, Photos: list, Label: "calibrating", Share: 0.1}, newScoring(m, trials, c))
	return list, wire.Each(scored, func(ofPhoto []wireScored) []classifier.Scored {
		return wire.Each(ofPhoto, func(s wireScored) classifier.Scored {
			return classifier.Scored{View: s.View, Box: imaging.Box(s.Box), Presence: s.Presence, Earlier: s.Earlier, Siblings: s.Siblings, Top: s.Top}
		})
	}), err
}

var sifting = job.NewPass("sift", func(_ *photos.Set, in scoring) func() job.Visitor[[]Record] {
	return visitors(in, func(scorer *cascade.Scorer, records []Record) (passed []Record) {
		var s classifier.Scored
		for _, r := range records {
			scorer.ScoreStage(0, &s, 0, int(r.View), r.box())
			if margin := s.Presence - in.Final.Classifier.Weights(0, s.View).Floor; margin >= 0 && s.Box.Area() >= 1 {
				passed = append(passed, newRecord(candidate.Candidate{View: s.View, Box: s.Box, Margin: margin}))
			}
		}
		return passed
	})
})

// Sift returns the candidates that the first stage passes, at their refined boxes.
func Sift(ctx context.Context, run *job.Run, set *photos.Set, m cascade.Model, trials Trials, c Candidates) (Candidates, error) {
	list := c.where(set, func(_ *photos.Photo, scanned bool) bool { return scanned })
	passed, err := sifting.Run(ctx, run, job.Order{Set: set, Photos: list, Label: "sifting candidates", Share: 0.1}, newScoring(m, trials, c))
	if err != nil {
		return Candidates{}, err
	}
	return byPhoto(set, list, passed), nil
}
