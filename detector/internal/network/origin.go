package network

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Surroundings returns the mean descriptor of the head's boxes that lie clear of some objects.
func (s *Scanner) Surroundings(ctx context.Context, objects []imaging.Box) ([]float32, error) {
	if _, err := s.Propose(ctx, nil); err != nil {
		return nil, err
	}
	return Surroundings(s.Proposals(), *s.descriptors, objects), nil
}

// Surroundings is [Scanner.Surroundings] among a photo's proposals.
func Surroundings(proposals []boxhead.Proposal, descriptors kernel.Matrix, objects []imaging.Box) []float32 {
	const mostIoU, mostInside = 0.1, 0.3
	sum, count := make([]float32, descriptors.Cols), tuning.imaginedBoxes
	for i, p := range proposals {
		touches := func(o imaging.Box) bool {
			return o.IoU(p.Box) >= mostIoU || o.Intersect(p.Box).Area() >= mostInside*p.Box.Area()
		}
		if !slices.ContainsFunc(objects, touches) {
			kernel.Axpy(sum, 1, descriptors.Row(i))
			count++
		}
	}
	linear.Scale(sum, float32(1/count))
	return sum
}

// NewAdded returns what a class knows from the mean [Scanner.Surroundings] of its photos, and from the
// usual [Boxes.Shortfall] of its boxes. Among familiar surroundings a box that the head thinks little
// of is a poor example, and not a new kind of object.
func NewAdded(lent, surroundings []float32, shortfall float64) *Added {
	foreign := stats.Clamp((math.Sqrt(linear.SquaredLength(surroundings))-tuning.familiarMean)/(tuning.foreignMean-tuning.familiarMean), 0, 1)
	origin := slices.Clone(surroundings)
	linear.Scale(origin, float32(foreign*tuning.mostOrigin))
	return &Added{Lent: lent, Origin: origin, Shift: foreign * shortfall}
}
