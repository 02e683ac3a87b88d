package tree

import (
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// MostDescriptors is as many of a class as are worth summing up.
const MostDescriptors = 200

// Summary sums up the whitened descriptors of a class's boxes.
type Summary struct {
	Count int
	Mean  []float32
	// Aspect is the logarithm of the median box's width over its height.
	Aspect float64
	// Spread is the mean squared distance of a descriptor from the true mean, and
	// Handed tells whether the descriptors differ from those of the mirror images all in
	// one way. Both need two boxes.
	Spread float64
	Handed bool
}

// Summarise takes a descriptor a row. It leaves Handed to a proposer that can tell.
func Summarise(x kernel.Matrix, boxes []imaging.Box) Summary {
	aspects := make([]float64, len(boxes))
	for i, box := range boxes {
		aspects[i] = candidate.LogAspect(box)
	}
	s, squares := Summary{Count: x.Rows, Aspect: stats.Median(aspects), Mean: linear.MeanRow(x)}, 0.0
	for i := range x.Rows {
		squares += linear.SquaredLength(x.Row(i))
	}
	if n := float64(x.Rows); n > 1 {
		s.Spread = (squares - n*linear.SquaredLength(s.Mean)) / (n - 1)
	}
	return s
}
