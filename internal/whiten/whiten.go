// Package whiten finds linear maps that turn a covariance C into the identity. Vectors
// are rows. The three maps differ by a rotation:
//
//	Cholesky  L^-1, where L L' = C    the cheapest; for discriminants and distances
//	PCA       D^-1/2 U', C = U D U'   axes in order of variance, each with a gain of its own
//	ZCA       U D^-1/2 U'             symmetric, so each number keeps its meaning
package whiten

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Cholesky whitens by the lower factor L of a covariance. It is immutable.
type Cholesky struct{ lower kernel.Matrix }

// NewCholesky factors covariance + ridge*I in place. Only the lower triangle is read.
func NewCholesky(covariance kernel.Matrix, ridge float32) (Cholesky, error) {
	for i := range covariance.Rows {
		covariance.Row(i)[i] += ridge
	}
	return Cholesky{covariance}, kernel.Cholesky(covariance)
}

// Rows replaces each row x by L^-1 x.
func (w Cholesky) Rows(x kernel.Matrix) { kernel.SolveLower(w.lower, x) }

// Weights replaces each row v by L^-T v, which scores plain vectors as v scores whitened
// ones. After [Cholesky.Rows] it gives the linear discriminant C^-1 x.
func (w Cholesky) Weights(v kernel.Matrix) { kernel.SolveUpper(w.lower, v) }

// Covariance returns L^-1 S L^-T: what another covariance S becomes. It spoils s.
func (w Cholesky) Covariance(s kernel.Matrix) kernel.Matrix {
	w.Rows(s)
	turned := kernel.NewMatrix(s.Rows, s.Cols)
	kernel.Transpose(turned, s)
	w.Rows(turned)
	return turned
}

// PCA holds the principal axes of some vectors, a row each, and the variance along each, largest first.
type PCA struct {
	Variances []float64
	Axes      kernel.Matrix
}

// NewPCA analyses rows that have been centred.
func NewPCA(x kernel.Matrix) (PCA, error) {
	variances, axes, err := linear.Eigen(linear.SecondMoments(x))
	return PCA{variances, axes}, err
}

// Scaled returns the axes, each times the gain for its variance. A gain of 1/sqrt(variance) whitens.
func (p PCA) Scaled(gain func(variance float64) float64) kernel.Matrix {
	axes := linear.Stack([]kernel.Matrix{p.Axes})
	for i, v := range p.Variances {
		linear.Scale(axes.Row(i), float32(gain(v)))
	}
	return axes
}

// ZCA returns (scatter/count + ridge*I)^-1/2 and its inverse, row after row, or nil if the
// eigenvalues do not converge. It keeps float64, so that a round trip loses nothing visible.
func ZCA(scatter *mat.SymDense, count, ridge float64) (forward, inverse []float64) {
	var eigen mat.EigenSym
	if !eigen.Factorize(scatter, true) {
		return nil, nil
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	variances := eigen.Values(nil)
	raise := func(power float64) []float64 {
		var scaled, whole mat.Dense
		scaled.Apply(func(_, j int, v float64) float64 { return v * math.Pow(variances[j]/count+ridge, power) }, &axes)
		whole.Mul(&scaled, axes.T())
		return whole.RawMatrix().Data
	}
	return raise(-0.5), raise(0.5)
}
