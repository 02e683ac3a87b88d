package add

import (
	"context"
	"math"

	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// addViews has the proposer find a class. The weights of any new view blend the class's own
// with those of the view of its group that scores the boxes best.
func (a *adder) addViews(ctx context.Context, c *class, p Place) error {
	m, lender, share := a.Classifier, candidate.NoView, 1.0
	p.Found = p.Group < len(c.byGroup) && c.byGroup[p.Group] > tuning.foundLogOdds
	p.Lender = func(sides []int) int {
		if lender = c.lender(m.Views, p.Group, sides); lender != candidate.NoView {
			// A group that takes the boxes for strangers has little to lend.
			n, worth := c.photos, tuning.lenderPhotos/(1+math.Exp(tuning.strangerLogOdds+1-c.byGroup[p.Group]))
			share = n / (n + worth)
		}
		return lender
	}
	own, err := c.study.Join(ctx, p)
	if err != nil {
		return err
	}
	a.weighViews(own, share, lender)
	return nil
}

// weighViews gives weights to the proposer's new views.
func (a *adder) weighViews(own Own, share float64, lender int) {
	m := a.Classifier
	for _, view := range a.Proposer.Views()[len(m.Views):] {
		byStage := make([]classifier.ViewWeights, len(m.Stages))
		switch {
		case view.Reflected:
		case own.Weights.Bias == nil:
			for k, stage := range m.Stages {
				byStage[k] = classifier.ViewWeights{Presence: linear.Zero(1, stage.Layout.Len), Floor: tuning.openFloor, Unweighted: true}
			}
		default:
			byStage = blend(m, own.Weights, share, lender)
		}
		for k, w := range byStage {
			m.Stages[k].Views = append(m.Stages[k].Views, w)
		}
		m.Views = append(m.Views, view)
	}
}

// blend returns a new view's weights in each stage, such that its log-odds are a share
// of those that own gives, and for the rest those of the lender, which may be NoView.
func blend(m *classifier.Model, own linear.Map, share float64, lender int) (byStage []classifier.ViewWeights) {
	before := 0.0 // how much of own the stage before holds
	for k, stage := range m.Stages {
		w := classifier.ViewWeights{Presence: linear.Zero(1, stage.Layout.Len), Slope: calibrate.UsualSlope, Floor: tuning.openFloor}
		if lender != candidate.NoView {
			lent := m.Weights(k, lender)
			w.Slope, w.Intercept = lent.Slope, (1-share)*lent.Intercept
			kernel.Axpy(w.Presence.Weights, float32(1-share), lent.Presence.Weights)
			w.Presence.Bias[0] = float32(1-share) * lent.Presence.Bias[0]
		}
		before = (share - stage.Trust*before) / w.Slope
		kernel.Axpy(w.Presence.Weights[:len(own.Weights)], float32(before), own.Weights)
		w.Presence.Bias[0] += float32(before) * own.Bias[0]
		stage.BoundDeformations(w.Presence)
		byStage = append(byStage, w)
	}
	return byStage
}
