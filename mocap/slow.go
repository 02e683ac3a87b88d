package mocap

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/internal/whiten"
)

// slowMix returns the symmetric matrix that whitens how standardised frames change over up to a
// second, and its inverse, as in slow feature analysis. It needs no labels. It returns none for very
// long frames, whose matrix would take too long.
func slowMix(clips [][][]float64, n int) (mix, unmix []float64) {
	const longest, ridge = 600, 0.05
	if n > longest {
		return nil, nil
	}
	changes, change, count := mat.NewSymDense(n, nil), make([]float64, n), 1e-9
	for _, frames := range clips {
		for t, frame := range frames {
			// 7 is prime to the rate, so every lag has its turn.
			if later := t + 1 + t*7%WindowFPS; later < len(frames) {
				changes.SymRankOne(changes, 0.5, mat.NewVecDense(n, floats.SubTo(change, frames[later], frame)))
				count++
			}
		}
	}
	return whiten.ZCA(changes, count, ridge)
}

// covariance is that of standardised frames.
func covariance(clips [][][]float64, n int) []float64 {
	frames := slices.Concat(clips...)
	x := mat.NewDense(len(frames), n, slices.Concat(frames...))
	var sum mat.Dense
	sum.Mul(x.T(), x)
	sum.Scale(1/float64(len(frames)), &sum)
	return sum.RawMatrix().Data
}

// mixed returns a matrix times x, or x if there is no matrix.
func mixed(matrix, x []float64) []float64 {
	if len(matrix) == 0 {
		return x
	}
	y := make([]float64, len(x))
	for i := range y {
		y[i] = floats.Dot(matrix[i*len(x):][:len(x)], x)
	}
	return y
}
