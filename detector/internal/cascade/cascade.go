// Package cascade runs a trained detector: a proposer's candidates go through the stages
// of a classifier, and then through suppression.
package cascade

import (
	"context"
	"errors"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/imaging"
)

// Model is a trained detector.
type Model struct {
	Proposer   candidate.Proposer
	Classifier *classifier.Model
}

// Validate checks that the model is whole and fits the given number of classes.
func (m Model) Validate(classes int) error {
	if err := m.Proposer.Validate(len(m.Classifier.Groups)); err != nil {
		return err
	}
	layouts, stages := m.Proposer.Layouts(), m.Classifier.Stages
	matches := func(s classifier.Stage, l candidate.Layout) bool { return s.Layout == l }
	if !slices.Equal(m.Proposer.Views(), m.Classifier.Views) || !slices.EqualFunc(stages, layouts[:min(len(stages), len(layouts))], matches) {
		return errors.New("the class weights are not those of the features")
	}
	return m.Classifier.Validate(classes)
}

// Plan is a model, packed for use. It is safe to share.
type Plan struct {
	proposer   candidate.Plan
	classifier *classifier.Model
}

// NewPlan packs a model as it is now.
func NewPlan(m Model) *Plan {
	return &Plan{m.Proposer.Prepare(m.Classifier.Presence), m.Classifier}
}

// Scorer is the scratch space for scoring the candidates of one picture at a time.
type Scorer struct {
	candidate.Scanner
	model    *classifier.Model
	bounds   imaging.Box
	thorough bool
}

// NewScorer returns a Scorer for so many workers.
func (p *Plan) NewScorer(jobs int) *Scorer {
	return &Scorer{Scanner: p.proposer.NewScanner(jobs), model: p.classifier}
}

// Open takes up a picture.
func (s *Scorer) Open(ctx context.Context, picture *imaging.Mipmap, mode candidate.Mode) error {
	s.bounds, s.thorough = picture.Image().Bounds(), mode.Thorough
	return s.Scanner.Open(ctx, picture, mode)
}

// ScoreStage lets one stage score a box, reusing dst's memory.
func (s *Scorer) ScoreStage(worker int, dst *classifier.Scored, stage, view int, box imaging.Box) {
	r := candidate.Request{Stage: stage, View: view, Box: box, Mirrored: s.model.Views[view].Reflected}
	s.model.Score(dst, r, s.Describe(worker, r), s.bounds)
}

// Score takes a candidate through the stages from the given one on, reusing dst's memory.
// Its LogOdds must hold the score of the step before that stage.
func (s *Scorer) Score(worker int, dst *classifier.Scored, first int, c candidate.Candidate) {
	for stage, last := first, s.model.Last(); stage <= last; stage++ {
		s.ScoreStage(worker, dst, stage, c.View, c.Box)
		dst.Earlier, c.LogOdds = c.LogOdds, dst.Presence
		dismissed := stage < last && !s.thorough && dst.Presence < s.model.Weights(stage, c.View).Floor
		if c.Box = dst.Box; dismissed || c.Box.Area() < 1 {
			dst.Box = imaging.Box{}
			return
		}
	}
}
