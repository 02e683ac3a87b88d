package network

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// Correction is an affine function of a descriptor that is added to a class's log-odds: its
// weights and then its bias, or nil.
type Correction []float32

// At returns its value.
func (c Correction) At(descriptor []float32) float64 {
	if c == nil {
		return 0
	}
	return float64(kernel.Dot(c[:len(descriptor)], descriptor) + c[len(descriptor)])
}

// Descriptors returns a row for each of the Proposals, once Propose has run.
func (s *Scanner) Descriptors() kernel.Matrix { return *s.descriptors }

// Template returns that of one box in the open photo. Its Mean is the box's descriptor.
func (s *Scanner) Template(box imaging.Box) Template {
	pooled, object := make([]float32, s.model.PooledLen()), kernel.NewMatrix(1, s.model.Channels)
	s.Pool(pooled, box)
	s.Object(object.Row(0), box, pooled)
	t, _ := s.whitener.Template(object, []imaging.Box{box}, [][]uint8{s.Sample(box)})
	return t
}

// Matcher scores boxes whose descriptors were kept, for a model's added classes. Goroutines may share it.
type Matcher struct{ matcher }

// NewMatcher returns that of the templates as they are now.
func (m *Model) NewMatcher() *Matcher { return &Matcher{newMatcher(m)} }

// LogOdds returns, for each of some added views, what a [Scanner] would give to each box.
func (m *Matcher) LogOdds(views []int, proposals []boxhead.Proposal, descriptors kernel.Matrix) [][]float64 {
	byView := make([][]float64, len(views))
	if len(proposals) == 0 {
		return byView
	}
	_, of := m.compare(descriptors)
	for i, p := range proposals {
		box := m.rate(m.Added, p, descriptors.Row(i))
		for j, v := range views {
			k, _ := slices.BinarySearch(m.added, v)
			byView[j] = append(byView[j], m.logOdds(m.Added, box, v, of(i, k)))
		}
	}
	return byView
}

// Screen is a linear stand-in for an added view's log-odds, up to a constant. It costs one product
// a box, and serves to choose those that are worth scoring.
type Screen struct {
	Weights           []float32
	objectness, shift float64
}

// Screen returns that of a view.
func (m *Matcher) Screen(view int) Screen {
	const shareSlope = 0.4 // of the logarithm of a share against its logit, for a box in doubt
	k, _ := slices.BinarySearch(m.added, view)
	c, t := m.Added, m.templates[view]
	s := Screen{make([]float32, len(m.background)), c.Objectness, t.Added.Shift}
	copy(s.Weights, t.Correction)
	kernel.Axpy(s.Weights, float32(c.Cosine+c.FewCosine/t.Boxes), m.expected.Row(k))
	kernel.Axpy(s.Weights, float32(shareSlope*c.Share*m.Sharpness), m.directions.Row(view))
	kernel.Axpy(s.Weights, float32(c.Background), m.background)
	return s
}

// Rating returns the term that is added to the product, for a box's [LogObjectness].
func (s Screen) Rating(logObjectness float32) float32 {
	return float32(s.objectness * raise(float64(logObjectness), s.shift))
}

// LogObjectness is the head's rating of a box, as a [Curve] weighs it.
func LogObjectness(p boxhead.Proposal) float32 { return float32(logObjectness(p)) }

// ByteScale is what a descriptor of so many channels is multiplied by to be kept in 8 bits, which then hold six standard deviations.
func ByteScale(channels int) float32 { return float32(127.0 / 6 * math.Sqrt(float64(channels))) }
