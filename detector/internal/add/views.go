package add

import (
	"context"
	"math"

	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// addViews has the proposer find a class. The weights of any new view blend the class's own
// with those of the view of its group that scores the boxes best. If the group is in doubt,
// they are the mean of such blends, by the groups' chances.
func (a *adder) addViews(ctx context.Context, c *class, p Place, chances []float64) error {
	m, lender := a.Classifier, candidate.NoView
	var facing []int // the side of each example that the new weights are to see
	p.Found = p.Group < len(c.byGroup) && c.byGroup[p.Group] > tuning.foundLogOdds
	p.Lender = func(sides []int) int {
		lender, facing = c.lender(m.Views, p.Group, sides), sides
		if p.Mirrored && lender != candidate.NoView && m.Views[lender].Reflected {
			facing = wire.Each(sides, func(side int) int { return 1 - side })
		}
		return lender
	}
	own, err := c.study.Join(ctx, p)
	if err != nil {
		return err
	}
	lent := 0.0
	if lender != candidate.NoView {
		lent = c.borrowed(p.Group)
		if chances != nil {
			lent *= chances[p.Group]
		}
	}
	if own.Weights.Bias != nil && facing != nil {
		own.Weights = c.withOtherGroups(m, own.Weights, p.Group, facing, chances, 1-lent)
	}
	a.weighViews(own, 1-lent, lender)
	return nil
}

// borrowed returns the share of its weights that a class would take from a group. One that takes the boxes for strangers has little to lend.
func (c *class) borrowed(group int) float64 {
	worth := tuning.lenderPhotos / (1 + math.Exp(tuning.strangerLogOdds+1-c.byGroup[group]))
	return worth / (c.photos + worth)
}

// withOtherGroups mixes a class's own log-odds, which have a given share of the whole, with the first
// stage's of the groups that it did not join. Their parts are of no use, since they have other anchors.
func (c *class) withOtherGroups(m *classifier.Model, own linear.Map, joined int, sides []int, chances []float64, share float64) linear.Map {
	mixed, left, sums := linear.Zero(1, len(own.Weights)), 1.0, c.viewSums(m.Views, sides)
	for v := range sums {
		if m.Views[v].Reflected { // its weights are for the other side
			sums[v] = math.Inf(-1)
		}
	}
	for g, chance := range chances {
		v := bestView(m.Views, g, sums)
		if g == joined || v == candidate.NoView {
			continue
		}
		w, part := m.Weights(0, v), chance*c.borrowed(g)/share
		kernel.Axpy(mixed.Weights, float32(part*w.Slope), w.Presence.Weights[:len(own.Weights)])
		mixed.Bias[0] += float32(part * (w.Slope*float64(w.Presence.Bias[0]) + w.Intercept))
		left -= part
	}
	kernel.Axpy(mixed.Weights, float32(left), own.Weights)
	mixed.Bias[0] += float32(left) * own.Bias[0]
	return mixed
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
