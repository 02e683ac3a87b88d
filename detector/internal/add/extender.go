package add

import (
	"context"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

// Extender is the seam for adding classes: it changes its own copy of a proposer.
type Extender interface {
	// Proposer returns that copy.
	Proposer() candidate.Proposer
	// Study begins one of a data set's classes, which some items show in boxes of about the
	// given [candidate.LogAspect]. Unlabelled items follow: some with a match, and some as background.
	Study(items []*dataset.Item, class int, aspect float64) Study
}

// Extensible is a proposer that makes its own extender.
type Extensible interface{ Extend() Extender }

// Study is an extender's look at one class.
type Study interface {
	// Look is shown each item that can be read, by its number. Calls come from several goroutines at once.
	Look(ctx context.Context, item int, seen Seen, examples []Example) error
	// Summary sums up all that Look saw, as the proposer's learner would.
	Summary() (tree.Summary, error)
	// Join makes the proposer find the class, by new views or by those that its group has.
	Join(ctx context.Context, p Place) (Own, error)
}

// Seen is a picture, and a scanner of the extender's proposer that has it open.
type Seen struct {
	Picture *imaging.Mipmap
	Scanner candidate.Scanner
}

// Own gives the log-odds of a class's new views from its boxes alone: as a map of the leading
// features, or if that is empty as the proposer's own.
type Own struct{ Weights linear.Map }

// Example is a box of the class.
type Example struct {
	Box imaging.Box
	// Weight is 1 for a labelled box, and less for a match in an unlabelled photo, which has fewer Jittered.
	Weight   float64
	Jittered []imaging.Box
	// Features holds the first stage's for each jittered box: as it is, and in a mirror.
	Features [2][][]uint8
	// Opinions has the proposer's own for each view. Look sets them.
	Opinions []Opinion
	logOdds  []float64 // by view
}

// Opinion is what a proposer makes of a box as a candidate of some view.
type Opinion struct {
	LogOdds float64
	// Unsuited is set if the view could never find the box, and Untrained if it was itself added.
	Unsuited, Untrained bool
}

// Place is where a class stands in the model.
type Place struct {
	Class, Group int
	// Mirrored is set if all of the group's classes are.
	Mirrored bool
	// Lent is what the prior adds to the mean descriptor of a new class; see [tree.Placement.Lent].
	Lent []float32
	// Found is set if the group's views find the boxes already.
	Found bool
	// Lender returns the view of the group that scores the examples best, each seen from a side
	// as in Features, or [candidate.NoView]. The new views borrow the weights of the last one asked for.
	Lender func(sides []int) int
}
