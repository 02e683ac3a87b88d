package linear

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel"
)

// SquaredLength returns x . x.
func SquaredLength(x []float32) float64 { return float64(kernel.Dot(x, x)) }

// Normalise scales x to a length of 1, unless it is all but zero.
func Normalise(x []float32) {
	kernel.Axpy(x, float32(1/math.Sqrt(max(SquaredLength(x), 1e-9)))-1, x)
}
