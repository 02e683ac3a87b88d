package oneshot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/whiten"
)

// A strayer decides how far new frames depart from the example's. The machine gives the direction.
type strayer struct {
	// axes are the principal ones of the example's frames, and limits the most departure along each.
	axes   kernel.Matrix
	limits []float32
}

// newStrayer lets frames stray along each axis by as much as the example's own do, and a little more.
// A very still example is given the room of an ordinary one.
func newStrayer(frames kernel.Matrix) (*strayer, error) {
	const share, floor, ordinary = 1.1, 0.3, 1.3
	mean, centred := linear.MeanRow(frames), linear.FromList(frames.List(), frames.Cols)
	for _, frame := range centred.List() {
		kernel.Axpy(frame, -1, mean)
	}
	pca, err := whiten.NewPCA(centred)
	s, usual := &strayer{axes: pca.Axes}, max(floats.Sum(pca.Variances)/float64(frames.Cols), ordinary)
	for _, v := range pca.Variances {
		s.limits = append(s.limits, float32(share*math.Sqrt(max(v, 0)+floor*usual)))
	}
	return s, err
}

// aims returns the departure to aim at in each new frame.
func (s *strayer) aims(departures kernel.Matrix) kernel.Matrix {
	along := linear.Product(departures.Slice(pastFrames, departures.Rows, 0, departures.Cols), s.axes)
	usual := math.Sqrt(float64(kernel.Dot(along.Data, along.Data))/float64(len(along.Data))) + 1e-9
	for i, d := range along.Data {
		along.Data[i] = s.limits[i%along.Cols] * float32(math.Tanh(2*float64(d)/usual))
	}
	aims := kernel.NewMatrix(newFrames, departures.Cols)
	kernel.Gemm(false, false, 1, along, s.axes, 0, aims)
	return aims
}

// frames returns a drawn window's new frames, without a seam. Their departure from the guide starts
// as that of the past frames, and follows its aim as a critically damped spring would.
func (s *strayer) frames(drawn, guide []float32) []float32 {
	const stiffness = 0.2 // radians a frame
	width, gaps := s.axes.Cols, slices.Clone(drawn)
	kernel.Axpy(gaps, -1, guide)
	departures := overlapping(gaps, width, 1)
	aims, made := s.aims(departures), slices.Clone(guide[pastFrames*width:])
	for i, at := range departures.Row(pastFrames - 1) {
		speed := (at - departures.Row(pastFrames - 3)[i]) / 2
		for frame := range newFrames {
			speed += stiffness*stiffness*(aims.Row(frame)[i]-at) - 2*stiffness*speed
			at += speed
			made[frame*width+i] += at
		}
	}
	return made
}
