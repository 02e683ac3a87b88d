// Package learner is the [propose.Learner] of HOG's proposer.
package learner

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/hog/layout"
	"github.com/hierdet/hdet/detector/internal/hog/mine"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/hierprior"
)

// Learner lays out templates and mines for them.
type Learner struct {
	mine.Options
	// Parts tells the estimate of the time whether parts are to follow.
	Parts bool
}

// Study is part of [propose.Learner]. Once the views are laid out, it tells what the rest will need.
func (h Learner) Study(ctx context.Context, run *job.Run, set *photos.Set) (propose.Study, error) {
	study, err := layout.Study(ctx, run, set, h.Layout)
	layOut := study.LayOut
	study.LayOut = func(ctx context.Context, groups hierprior.Tree) (propose.Layout, error) {
		l, err := layOut(ctx, groups)
		if err == nil {
			run.Note(h.estimate(run, l))
		}
		return l, err
	}
	return study, err
}

// Fit is part of [propose.Learner].
func (h Learner) Fit(ctx context.Context, run *job.Run, l propose.Layout) (propose.Layout, error) {
	return mine.Fit(ctx, run, l, h.Options)
}

// CandidatesPerPhoto is part of [propose.Learner].
func (Learner) CandidatesPerPhoto(l propose.Layout) float64 {
	return floats.Sum(mine.Quotas(l.ViewBoxes))
}

// Finish is part of [propose.Learner].
func (Learner) Finish(p candidate.Proposer, shrink int, compact bool) candidate.Proposer {
	m := p.(*hog.Model).Clone()
	if m.Enlarge(float64(shrink)); compact {
		m.Background = nil
	}
	return m
}
