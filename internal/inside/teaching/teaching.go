// Package teaching is the seam between the labelling server and whatever learns from its user.
// The network's [Learner] needs the detector's internal packages, so detector/train hands it over here.
package teaching

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/cellcache"
)

// OnNetwork returns the learner that extends a model on a network. Importing detector/train sets it.
var OnNetwork func(base *detector.Model, cache *cellcache.Cache, jobs int) (Learner, error)

// File is one version of a photo.
type File struct {
	Path           string
	Size, Modified int64
}

// Mark is a user's word that a box does, or does not, show an object of a class.
type Mark struct {
	Class    string
	Box      imaging.Box
	Rejected bool
	// Ignore is set for a box that is neither an example nor background.
	Ignore bool
}

// Photo is what a user has said of one.
type Photo struct {
	File
	Marks []Mark
	// Checked names the classes whose objects all have boxes.
	Checked []string
}

// Settles reports whether the user has answered a match already.
func (p *Photo) Settles(class string, box imaging.Box) bool {
	const sameObject, sameBox, otherClass, part = 0.3, 0.5, 0.6, 0.8
	return slices.Contains(p.Checked, class) || slices.ContainsFunc(p.Marks, func(m Mark) bool {
		switch iou := m.Box.IoU(box); {
		case m.Class != class:
			return !m.Rejected && iou > otherClass
		case m.Rejected:
			return iou > sameBox
		default:
			return iou > sameObject || m.Box.Intersect(box).Area() > part*box.Area()
		}
	})
}

// Lesson is all that a user has said.
type Lesson struct {
	Classes []string
	// Photos are in the order of their first answers.
	Photos []Photo
}

// Match is a box that may show an object of a class.
type Match struct {
	File  File
	Class string
	Box   imaging.Box
	Score float64
}

// The scores from which a match is worth keeping, is worth showing in its photo, and is taken to be right.
const (
	Weak     = 0.003
	Doubtful = 0.02
	Sure     = 0.5
)

// BestFirst sorts matches.
func BestFirst(matches []Match) {
	slices.SortStableFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.File.Path, b.File.Path))
	})
}

// Doubt measures what a photo's labels would teach, from the scores of its detections: it is the
// entropy, in bits, of the three that are least certain. More would favour mere clutter.
func Doubt(scores []float64) (sum float64) {
	const most = 3
	var bits []float64
	for _, p := range scores {
		if p > 0 && p < 1 {
			bits = append(bits, -p*math.Log2(p)-(1-p)*math.Log2(1-p))
		}
	}
	slices.Sort(bits)
	for _, b := range bits[max(len(bits)-most, 0):] {
		sum += b
	}
	return sum
}

// Learner prepares photos, and learns from lessons. Goroutines may share it, but only one may call Learn at a time.
type Learner interface {
	// Recall prepares a photo if that takes no work, and reports whether it did.
	Recall(File) bool
	// Prepare makes a photo searchable.
	Prepare(context.Context, File) error
	// Forget drops a photo that has gone or changed.
	Forget(File)
	// Learn may pass over the photos that are not prepared.
	Learn(context.Context, Lesson) (Model, error)
	// Known names the base model's classes, which need no box.
	Known() []string
	// Rescans reports whether each new model needs all photos prepared again.
	Rescans() bool
}

// Model is what one lesson taught. Goroutines may share it.
type Model interface {
	// Matches returns a class's best in all prepared photos, but for those that the lesson settles.
	Matches(ctx context.Context, class string) ([]Match, error)
	// Proposals returns all in one photo, settled or not.
	Proposals(File) []Match
	// Kin returns the others in a class's group, and whether the base model has the class.
	Kin(class string) (siblings []string, known bool)
	// Detector returns the model for `hdet detect`, or nil if nothing has been learned.
	Detector() (*detector.Model, error)
}
