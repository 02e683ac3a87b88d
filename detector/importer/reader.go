package importer

import (
	"fmt"
	"math"

	"github.com/hierdet/hdet/detector/internal/dpm"
)

// reader keeps the first flaw found in a file, so that reading can go on with zeros
// and be checked once.
type reader struct{ err error }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// exactly returns n numbers.
func (r *reader) exactly(n int, numbers []float64, what string) []float64 {
	if len(numbers) != n {
		r.fail("damaged model: %s has %d numbers in place of %d", what, len(numbers), n)
		return make([]float64, n)
	}
	return numbers
}

// whole returns x, which must be a whole number from low to high.
func (r *reader) whole(x float64, low, high int, what string) int {
	if x != math.Trunc(x) || x < float64(low) || x > float64(high) {
		r.fail("damaged model: %s is %g, not a whole number from %d to %d", what, x, low, high)
		return low
	}
	return int(x)
}

// checkFeatures refuses any but the usual HOG.
func (r *reader) checkFeatures(cell, channels float64) {
	if cell != 8 || channels != dpm.Channels {
		r.fail("cells of %g pixels and %g channels are not supported, only of 8 and %d", cell, channels, dpm.Channels)
	}
}

// maxCells bounds a size or an anchor until the model is validated.
const maxCells = 256

// newPart takes the costs of both formats: quadratic and linear across, then down, of
// the way from the part to its anchor.
func (r *reader) newPart(f dpm.Filter, anchor, costs []float64) dpm.Part {
	return dpm.Part{
		Filter: f,
		X:      r.whole(anchor[0], -maxCells, maxCells, "an anchor"),
		Y:      r.whole(anchor[1], -maxCells, maxCells, "an anchor"),
		Across: dpm.Spring{Quadratic: float32(costs[0]), Linear: float32(-costs[1])},
		Down:   dpm.Spring{Quadratic: float32(costs[2]), Linear: float32(-costs[3])},
	}
}

// finish returns s if it is sound.
func (r *reader) finish(s *source) (*source, error) {
	if r.err != nil {
		return nil, r.err
	}
	return s, s.mixture.Validate()
}
