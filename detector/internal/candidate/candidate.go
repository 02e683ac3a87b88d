// Package candidate is the seam of the detector. A [Proposer] turns a picture into
// candidates, each a box with a feature vector. Class weights, the tree, calibration,
// suppression, added classes, checkpoints and tasks work on those, and do not know which
// features made them.
//
// A proposer looks for objects in views: one appearance each of a group of classes, as
// a component is in a mixture model. It can describe any box, in one or more stages of
// rising cost. Features are bytes, read as fractions of 255.
package candidate

import (
	"context"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

// Candidate is a box in which a view may have found an object.
type Candidate struct {
	View int
	Box  imaging.Box
	// Margin is by how much it passed the proposer's threshold, on any scale.
	Margin float64
	// LogOdds is the proposer's own belief in it, or 0 if the proposer has none to offer.
	LogOdds float64
}

// View is one appearance of a group.
type View struct {
	Group int
	// Reflected is set for the mirror image of the view before it. Its candidates are
	// described as in a mirror, and scored with that view's weights.
	Reflected bool
}

// NoView stands where a view is missing.
const NoView = -1

// Views lists a proposer's views.
type Views []View

// Original returns the view whose weights score a view's candidates.
func (vs Views) Original(view int) int {
	if vs[view].Reflected {
		return view - 1
	}
	return view
}

// Reflection returns the view that is another's mirror image, or that view itself if none is.
func (vs Views) Reflection(view int) int {
	if view+1 < len(vs) && vs[view+1].Reflected {
		return view + 1
	}
	return vs.Original(view)
}

// Layout tells what a linear model needs to know of one stage's feature vectors.
type Layout struct {
	// Len counts the features. The first Common of them are the whole of the first stage's.
	Len, Common int
	// The vector starts with Blocks runs of BlockLen features, such as the cells of a
	// grid. Siblings are taken to differ much in some blocks and little in others.
	Blocks, BlockLen int
	// Deformations counts the features at the end that are latent moves, whose weights
	// must be costs. A stage that has any depends on each view's own weights, so groups
	// share no weights in it.
	Deformations int
	// Cost weighs a margin error against the prior, at the scale of these features.
	Cost float64
	// Separate is set if each class is proposed by views of its own, whatever the tree. Every group
	// of the proposer then has one class, and the tree shows only in the prior. No regression moves its boxes.
	Separate bool
	// Trust is the weight in the log-odds that the proposer's own are expected to deserve.
	Trust float64
	// Soft, if positive, asks for soft suppression: a box gives way only to one that is nearly the same, and
	// is weakened by any other that it overlaps. It is the weight that [suppress]'s penalty is expected to deserve.
	Soft float64
}

// Weights returns the presence weights of a stage and an unreflected view, which a
// proposer with latent parts needs in order to place them. It returns the zero Map for a
// stage that has none.
type Weights func(stage, view int) linear.Map

// Proposer is a trained source of candidates. Nothing changes it once it is in use.
type Proposer interface {
	Views() Views
	// Layouts has an entry for each stage.
	Layouts() []Layout
	// Validate checks all that scanning relies on.
	Validate(groups int) error
	// Prepare packs the proposer for use. The weights may be nil if only the first stage is wanted.
	Prepare(Weights) Plan
	// Draw pictures each view of a group.
	Draw(group int, weights Weights) [][]*imaging.Image
}

// Plan is a packed proposer. It is safe to share.
type Plan interface {
	// NewScanner returns a Scanner that divides each picture among jobs goroutines.
	NewScanner(jobs int) Scanner
}

// Sharing is a Plan whose variants can share work.
type Sharing interface {
	// NewScanners returns a Scanner of one job for each plan. The first is this one, and the
	// others are of proposers that extend it. Each picture is given to all of them, in order.
	NewScanners(plans []Plan) []Scanner
}

// Scanner is the scratch space for one picture at a time.
type Scanner interface {
	// Open takes up a picture.
	Open(ctx context.Context, picture *imaging.Mipmap, mode Mode) error
	// Propose appends the picture's candidates.
	Propose(ctx context.Context, dst []Candidate) ([]Candidate, error)
	// Describe serves several workers at once, each below the number of jobs. Its result is
	// valid until that worker's next call.
	Describe(worker int, r Request) Description
}

// Mode tells how a picture is looked at. The zero value is that of training.
type Mode struct {
	// Thorough scores with unrounded weights, and lets every candidate reach every stage.
	Thorough bool
	// Float computes features in floating point, where the usual way is in 8 bits.
	Float bool
	// Fast looks less closely: it gives up some accuracy for much time.
	Fast bool
	// Once is set for a picture that will not come again, so that nothing of it is kept.
	Once bool
}

// Request names the features that a stage scores when a view finds a box.
type Request struct {
	Stage, View int
	Box         imaging.Box
	// Mirrored asks for the box as a mirror shows it, whatever the view.
	Mirrored bool
}

// Description is a candidate's feature vector, and where its parts lie if it has any.
type Description struct {
	Features []uint8
	Parts    []imaging.Box
}
