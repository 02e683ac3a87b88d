// Package propose is the training side of the seam. A [Learner] trains a proposer of some
// kind of features. The passes here then run any proposer over the photos: to collect its
// candidates, to take labelled feature vectors from them, and to score them.
package propose

import (
	"context"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/hierprior"
)

// Learner trains a proposer. No method changes its arguments.
type Learner interface {
	// Study chooses the instances of a set, and describes them.
	Study(ctx context.Context, run *job.Run, set *photos.Set) (Study, error)
	// Fit trains the proposer of a layout. It may revise the rest.
	Fit(ctx context.Context, run *job.Run, l Layout) (Layout, error)
	// CandidatesPerPhoto estimates how many the fitted proposer gives.
	CandidatesPerPhoto(l Layout) float64
	// Finish returns the proposer for photos that are shrink times as large. A compact one
	// leaves out what only adding classes needs.
	Finish(p candidate.Proposer, shrink int, compact bool) candidate.Proposer
}

// Refiner offers costlier features for a trained proposer: as a second stage, or in place of its first.
type Refiner interface {
	Refinement() Refinement
	Refine(set *photos.Set, m cascade.Model) candidate.Proposer
}

// Refinement tells how a [Refiner]'s features are tried.
type Refinement struct {
	// Name is a plural for messages.
	Name string
	// MustGain is the factor by which they must raise the AP to be worth their cost.
	MustGain float64
	// Rounds of taking samples and fitting: more than one if the features are latent.
	Rounds int
}

// Study is what a learner has seen of the classes' boxes.
type Study struct {
	// Set has its instances chosen.
	Set       *photos.Set
	Summaries []tree.Summary
	// Separate is that of the features' layout. LayOut then gets each class alone.
	Separate bool
	// LayOut gives each group of a tree its views, and each instance one of those.
	LayOut func(ctx context.Context, groups hierprior.Tree) (Layout, error)
}

// Layout is a set whose classes have groups and whose instances have views, with the proposer of those views.
type Layout struct {
	Set       *photos.Set
	Summaries []tree.Summary
	Proposer  candidate.Proposer
	// ViewBoxes counts the training instances of each view.
	ViewBoxes []int
}
