package classify

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// A few boxes show a class's mean vector with much noise. Its group lends it two things: Sigma,
// how vectors vary within a class, and B, a diagonal that says in which blocks siblings differ.
// With d the mean of n photos less the group's centre, the class's true offset is taken to be
//
//	mu = B (B + Sigma / n)^-1 d.
//
// So a road sign seen once is known by its symbol, and not by the trees behind it.

// grid is the part of a [candidate.Layout] that tells of the common features. It is a wire type.
type grid struct {
	Len      int `json:"len"`
	Blocks   int `json:"blocks"`
	BlockLen int `json:"block_len"`
}

func gridOf(l candidate.Layout) grid { return grid{l.Common, l.Blocks, l.BlockLen} }

// contrast sums, for each block, the squared offsets of siblings' means from their centre.
type contrast struct {
	layout  grid
	squares []float64
	freedom float64 // degrees
}

func newContrast(layout grid) contrast {
	return contrast{layout: layout, squares: make([]float64, layout.Blocks)}
}

// add takes the siblings that are known well enough, less the noise in their means.
func (s *contrast) add(siblings []classifier.ClassMean, ridge float32) {
	siblings = wellKnown(siblings)
	n := float64(len(siblings))
	if n < 2 {
		return
	}
	centre := make([]float32, s.layout.Len)
	for _, c := range siblings {
		kernel.Axpy(centre, float32(1/n), c.Mean)
	}
	s.addAbout(centre, siblings, ridge, n-1)
}

func wellKnown(classes []classifier.ClassMean) []classifier.ClassMean {
	return slices.DeleteFunc(slices.Clone(classes), func(c classifier.ClassMean) bool { return c.Photos < tuning.wellKnownPhotos })
}

// addAbout takes classes' offsets from a centre, which leaves them so many degrees of freedom.
func (s *contrast) addAbout(centre []float32, classes []classifier.ClassMean, ridge float32, freedom float64) {
	s.freedom += freedom
	width := s.layout.BlockLen
	for _, c := range classes {
		noise := float64(ridge) / tuning.ridgeShare / float64(c.Photos) * freedom / float64(len(classes))
		for i, x := range c.Mean[:s.layout.Blocks*s.layout.BlockLen] {
			s.squares[i/width] += (math.Pow(float64(x-centre[i]), 2) - noise) / float64(width)
		}
	}
}

// borrow adds another contrast, scaled, as if it came from one pair of siblings.
func (s *contrast) borrow(other contrast, scale float64) {
	if other.freedom == 0 {
		return
	}
	for block, square := range other.squares {
		s.squares[block] += scale * square / other.freedom
	}
	s.freedom++
}

// between returns B. With no siblings to go by, it is the same for all features.
func (s *contrast) between(ridge float32) []float32 {
	if s.freedom == 0 {
		return slices.Repeat([]float32{tuning.uninformedBetween * ridge}, s.layout.Len)
	}
	b := slices.Repeat([]float32{tuning.leastBetween * ridge}, s.layout.Len)
	for i := range s.layout.Blocks * s.layout.BlockLen {
		b[i] += float32(max(s.squares[i/s.layout.BlockLen], 0) / s.freedom)
	}
	return b
}

// trueOffset returns mu.
func trueOffset(group *classifier.Spread, between []float32, class classifier.ClassMean) ([]float32, error) {
	// Scaling each feature turns the diagonal part of n B + Sigma into the identity.
	n, scatter := float32(class.Photos), group.Scatter.Matrix()
	offset, scales := kernel.NewMatrix(1, len(between)), make([]float32, len(between))
	for i, b := range between {
		scales[i] = float32(1 / math.Sqrt(float64(n*b+group.Ridge)))
		offset.Data[i] = scales[i] * (class.Mean[i] - group.Centre[i])
	}
	for r := range scatter.Rows {
		for i, row := 0, scatter.Row(r); i < len(row); i++ {
			row[i] *= scales[i]
		}
	}
	mu, err := linear.Precision(scatter, 1, offset)
	if err != nil {
		return nil, err
	}
	for i, b := range between {
		mu.Data[i] *= n * b * scales[i]
	}
	return mu.Data, nil
}
