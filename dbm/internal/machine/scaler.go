package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/whiten"
)

// Scaler turns vectors into the states of a visible layer. Binary units take them as they
// are, and counts are scaled to one sum. Gaussian units take principal components, half
// whitened, and so enlarged that their own noise is small beside the leading ones.
type Scaler struct {
	Unit       Unit
	Len, Draws int
	Centre     []float32
	Axes       kernel.Matrix
}

// UnitFor tells bits and intensities, counts and real numbers apart. Histograms too lie
// mostly near 0, but have little of their mass near 1.
func UnitFor(x kernel.Matrix) Unit {
	extreme, within, whole := 0, true, true
	var mass, bright float64
	for _, v := range x.Data {
		if mass += float64(v); v > 0.5 {
			bright += float64(v)
		}
		within, whole = within && v >= 0 && v <= 1, whole && v >= 0 && v == float32(math.Trunc(float64(v)))
		if v < 0.1 || v > 0.9 {
			extreme++
		}
	}
	switch {
	case within && extreme > len(x.Data)*2/3 && bright >= mass/2:
		return Binary
	case whole:
		return Count
	}
	return Gaussian
}

// NewScaler fits some rows. Without a unit, it chooses one by their values. loudness is the
// mean variance that Gaussian units get.
func NewScaler(x kernel.Matrix, unit Unit, loudness float64, rng *rand.Rand) (*Scaler, error) {
	s := &Scaler{Unit: cmp.Or(unit, UnitFor(x)), Len: x.Cols}
	switch s.Unit {
	case Binary:
		return s, nil
	case Count:
		total := float32(0)
		for _, mean := range linear.MeanRow(x) {
			total += mean
		}
		s.Draws = int(min(max(math.Round(float64(total)), 1), mostDraws))
		return s, nil
	case Gaussian:
		return s, s.findAxes(x, loudness, rng)
	}
	return nil, fmt.Errorf("there are no %q units; choose binary, gaussian or count", unit)
}

const mostDraws = 1000

func (s *Scaler) findAxes(x kernel.Matrix, loudness float64, rng *rand.Rand) error {
	centre, basis, err := normalgamma.Principal(x, rng)
	if err != nil {
		return err
	}
	pca, err := whiten.NewPCA(normalgamma.Reduce(x, centre, basis))
	if err != nil {
		return err
	}
	variances := pca.Variances
	if !(variances[0] > 0) {
		return errors.New("all the items are alike")
	}
	mean := 0.0
	for _, v := range variances {
		mean += math.Sqrt(v) / float64(len(variances))
	}
	turn := pca.Scaled(func(v float64) float64 { return math.Sqrt(loudness / mean / math.Sqrt(v+1e-6*variances[0])) })
	s.Centre, s.Axes = centre, kernel.NewMatrix(turn.Rows, x.Cols)
	kernel.Gemm(false, false, 1, turn, basis, 0, s.Axes)
	return nil
}

// Layer returns the visible layer, without its parent.
func (s *Scaler) Layer() Layer {
	return Layer{Unit: s.Unit, Size: cmp.Or(s.Axes.Rows, s.Len), Draws: s.Draws}
}

// Apply returns the states of some rows, and may share their memory.
func (s *Scaler) Apply(x kernel.Matrix) (kernel.Matrix, error) {
	switch {
	case s.Unit == Gaussian:
		return normalgamma.Reduce(x, s.Centre, s.Axes), nil
	case slices.ContainsFunc(x.Data, func(v float32) bool { return v < 0 || v > 1.001 && s.Unit == Binary }):
		return x, fmt.Errorf("%s units cannot take these values: binary ones take 0 to 1, and counts 0 or more", s.Unit)
	case s.Unit == Binary:
		return x, nil
	}
	scaled := State{x}.Clone()[0]
	for i := range scaled.Rows {
		row, sum := scaled.Row(i), float32(0)
		for _, n := range row {
			sum += n
		}
		linear.Scale(row, float32(s.Draws)/max(sum, 1e-9))
	}
	return scaled, nil
}

// Invert returns the vectors that some states stand for. With centred, they are taken as
// directions and not as points.
func (s *Scaler) Invert(states kernel.Matrix, centred bool) kernel.Matrix {
	if s.Unit != Gaussian {
		return states
	}
	back, x := State{s.Axes}.Clone()[0], kernel.NewMatrix(states.Rows, s.Len)
	for i := range back.Rows {
		linear.Scale(back.Row(i), 1/max(kernel.Dot(back.Row(i), back.Row(i)), 1e-20))
	}
	if !centred {
		assign(x, repeated(s.Centre, x.Rows))
	}
	kernel.Gemm(false, false, 1, states, back, 1, x)
	return x
}

// LogVolume is what a log density of the states gains as one of the vectors, or of their
// principal components if only some are kept.
func (s *Scaler) LogVolume() (sum float64) {
	for i := range s.Axes.Rows {
		sum += math.Log(max(float64(kernel.Dot(s.Axes.Row(i), s.Axes.Row(i))), 1e-20)) / 2
	}
	return sum
}
