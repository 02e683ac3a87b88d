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

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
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

// worthAQueue reports whether the fits are many and large enough for a cluster.
func (p *Problem) worthAQueue() bool {
	positives := 0
	for i := range p.Samples {
		if p.Samples[i].Positive {
			positives++
		}
	}
	return positives >= tuning.queuedPositives && p.LeftOut[0] == NoFold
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
