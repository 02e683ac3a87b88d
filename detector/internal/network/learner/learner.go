// Package learner is the [propose.Learner] of the network's proposer. It chooses the resolution,
// tunes the box head on the user's photos, and makes each class's template.
package learner

import (
	"context"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/backbone"
)

// Learner trains on one network.
type Learner struct {
	Network *backbone.Network
	// Cells is the number that a photo is divided into, or 0 to go by the sizes of the boxes.
	Cells int
	// Given, unless nil, is a model whose cells, head and memo are taken as they are.
	Given *network.Model
}

// Study is part of [propose.Learner]. It first tells how long training will take.
func (n Learner) Study(ctx context.Context, run *job.Run, set *photos.Set) (propose.Study, error) {
	b, err := network.NewBackbone(n.Network)
	if err != nil {
		return propose.Study{}, err
	}
	m := &network.Model{Backbone: b, Cells: n.Cells, Matching: network.UsualMatching()}
	if set = set.WithInstances(0, tuning.mostInstances); m.Cells == 0 {
		m.Cells = chooseCells(set)
	}
	if n.Given != nil {
		m.Cells, m.Head, m.Memo = n.Given.Cells, n.Given.Head, n.Given.Memo
	} else {
		run.Note(n.estimate(run, set, m.Cells))
		if m.Head, err = n.tuneHead(ctx, run, set, *m); err != nil {
			return propose.Study{}, err
		}
		m.Memo = boxhead.NewMemo(run.Budget(job.Boxes))
	}
	summaries, err := makeTemplates(ctx, run, set, m)
	return propose.Study{Set: set, Summaries: summaries, Separate: true, LayOut: func(_ context.Context, groups hierprior.Tree) (propose.Layout, error) {
		l := propose.Layout{Set: set.WithTree(groups), Summaries: summaries, Proposer: m}
		for _, class := range l.Set.Classes {
			l.ViewBoxes = append(l.ViewBoxes, class.Training)
		}
		for k, in := range l.Set.Instances {
			l.Set.Instances[k].Views[0] = in.Class
		}
		return l, nil
	}}, err
}

// Fit is part of [propose.Learner]. The head knows no classes, so it was tuned before the tree was learned.
func (Learner) Fit(_ context.Context, _ *job.Run, l propose.Layout) (propose.Layout, error) {
	return l, nil
}

// CandidatesPerPhoto is part of [propose.Learner].
func (Learner) CandidatesPerPhoto(l propose.Layout) float64 {
	return l.Proposer.(*network.Model).CandidatesPerPhoto()
}

// Finish is part of [propose.Learner]. Nothing in the proposer depends on a photo's size.
func (n Learner) Finish(p candidate.Proposer, _ int, _ bool) candidate.Proposer {
	m := p.(*network.Model).Clone()
	if n.Given == nil {
		m.Memo = nil
	}
	return m
}

// Crops is a [propose.Refiner] that joins the HOG and colour of each box's crop to its cells.
type Crops struct{}

// WorthTrying reports whether crops are, for boxes of some sizes in pixels.
func (Crops) WorthTrying(sizes []float64) bool {
	return len(sizes) >= tuning.leastForCrops && len(sizes) <= tuning.mostForCrops && stats.Median(sizes) >= tuning.leastCropSize
}

// Refinement is part of [propose.Refiner].
func (Crops) Refinement() propose.Refinement {
	return propose.Refinement{Name: "crops", MustGain: tuning.cropGain, Rounds: 1}
}

// Refine is part of [propose.Refiner].
func (Crops) Refine(set *photos.Set, trained cascade.Model) candidate.Proposer {
	m := trained.Proposer.(*network.Model).Clone()
	m.Crop = hog.Crop{Spec: features.Spec{Cell: tuning.cropCell, Colour: set.Colour}, Side: tuning.cropSide, Unit: 1}
	return m
}
