// Package linear holds affine maps of byte features, and the regularised least
// squares that fit them.
//
// Every fit here has fewer examples than features, so each is solved through the
// examples' Gram matrix: (X'X + rI)^-1 X' = X' (XX' + rI)^-1.
package linear

import (
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Unit is the value of one step of a byte feature.
const Unit = 1.0 / 255

// Map is an affine function of byte features with one output for each bias.
// The zero Map has no outputs.
type Map struct {
	Weights []float32 // one row for each output
	Bias    []float32
}

// Zero returns the map whose outputs are all zero.
func Zero(outputs, inputs int) Map {
	return Map{Weights: make([]float32, outputs*inputs), Bias: make([]float32, outputs)}
}

// Row returns the weights of one output.
func (m Map) Row(i int) []float32 {
	n := len(m.Weights) / len(m.Bias)
	return m.Weights[i*n : (i+1)*n]
}

// At returns output i for the features x.
func (m Map) At(i int, x []uint8) float32 {
	return kernel.DotBytes(m.Row(i), x) + m.Bias[i]
}

// Append adds an output.
func (m *Map) Append(weights []float32, bias float32) {
	m.Weights = append(m.Weights, weights...)
	m.Bias = append(m.Bias, bias)
}

// Fits reports whether a map is finite, with the given inputs and one of the given
// numbers of outputs.
func (m Map) Fits(inputs int, outputs ...int) bool {
	wild := func(x float32) bool { return !(math.Abs(float64(x)) < 1e20) }
	return slices.Contains(outputs, len(m.Bias)) && len(m.Weights) == inputs*len(m.Bias) &&
		!slices.ContainsFunc(m.Weights, wild) && !slices.ContainsFunc(m.Bias, wild)
}

// Matrix returns the weights of a map that has outputs, in the same memory.
func (m Map) Matrix() kernel.Matrix {
	cols := len(m.Weights) / len(m.Bias)
	return kernel.Matrix{Rows: len(m.Bias), Cols: cols, Stride: cols, Data: m.Weights}
}

// Mean returns the average of some feature vectors, at least one, in feature units.
func Mean(xs [][]uint8) []float32 {
	mean := make([]float32, len(xs[0]))
	for _, x := range xs {
		kernel.AxpyBytes(mean, Unit/float32(len(xs)), x)
	}
	return mean
}

// Ridge fits targets[i] from xs[i] by least squares, with the penalty
// ridge * |weights|^2 in feature units and a free bias.
func Ridge(xs [][]uint8, targets [][]float32, ridge float32) (Map, error) {
	mean := Mean(xs)
	x := kernel.NewMatrix(len(xs), len(mean))
	outputs := len(targets[0])
	y := kernel.NewMatrix(outputs, len(xs))
	m := Zero(outputs, len(mean))
	for i := range xs {
		kernel.AxpyBytes(x.Row(i), Unit, xs[i])
		kernel.Axpy(x.Row(i), -1, mean)
		for k, t := range targets[i] {
			m.Bias[k] += t / float32(len(xs))
		}
	}
	for i := range xs {
		for k, t := range targets[i] {
			y.Row(k)[i] = t - m.Bias[k]
		}
	}
	if err := solveGram(x, ridge, y); err != nil {
		return Map{}, err
	}
	w := kernel.Matrix{Rows: outputs, Cols: x.Cols, Stride: x.Cols, Data: m.Weights}
	kernel.Gemm(false, false, Unit, y, x, 0, w)
	for k := range m.Bias {
		m.Bias[k] -= kernel.Dot(w.Row(k), mean) / Unit
	}
	return m, nil
}

// Precision returns the rows of v, each multiplied by (X'X + ridge I)^-1.
func Precision(x kernel.Matrix, ridge float32, v kernel.Matrix) (kernel.Matrix, error) {
	y := kernel.NewMatrix(v.Rows, x.Rows)
	kernel.Gemm(false, true, 1, v, x, 0, y)
	if err := solveGram(x, ridge, y); err != nil {
		return kernel.Matrix{}, err
	}
	out := kernel.NewMatrix(v.Rows, v.Cols)
	for i := range v.Rows {
		copy(out.Row(i), v.Row(i))
	}
	kernel.Gemm(false, false, -1/ridge, y, x, 1/ridge, out)
	return out, nil
}

// solveGram multiplies each row of y by (XX' + ridge I)^-1.
func solveGram(x kernel.Matrix, ridge float32, y kernel.Matrix) error {
	const block = 192
	gram := kernel.NewMatrix(x.Rows, x.Rows)
	for r0 := 0; r0 < x.Rows; r0 += block { // Cholesky reads only the lower triangle
		r1 := min(r0+block, x.Rows)
		kernel.Gemm(false, true, 1, x.Slice(r0, r1, 0, x.Cols), x.Slice(0, r1, 0, x.Cols), 0, gram.Slice(r0, r1, 0, r1))
	}
	for i := range x.Rows {
		gram.Row(i)[i] += ridge
	}
	if err := kernel.Cholesky(gram); err != nil {
		return fmt.Errorf("least squares on %d examples: %w", x.Rows, err)
	}
	kernel.SolveLower(gram, y)
	kernel.SolveUpper(gram, y)
	return nil
}
