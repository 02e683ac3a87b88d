package linear

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/internal/kernel"
)

// Scale multiplies x by a.
func Scale(x []float32, a float32) {
	for i := range x {
		x[i] *= a
	}
}

// UnitRows scales each row that is not zero to a length of 1.
func UnitRows(m kernel.Matrix) {
	for i := range m.Rows {
		if square := kernel.Dot(m.Row(i), m.Row(i)); square > 0 {
			Scale(m.Row(i), float32(1/math.Sqrt(float64(square))))
		}
	}
}

// Product returns A B': the product of each row of a with each row of b.
func Product(a, b kernel.Matrix) kernel.Matrix {
	c := kernel.NewMatrix(a.Rows, b.Rows)
	kernel.Gemm(false, true, 1, a, b, 0, c)
	return c
}

// SecondMoments returns X'X over the number of rows.
func SecondMoments(x kernel.Matrix) kernel.Matrix {
	c := kernel.NewMatrix(x.Cols, x.Cols)
	kernel.Gemm(true, false, 1/float32(max(x.Rows, 1)), x, x, 0, c)
	return c
}

// MeanRow returns the average of a matrix's rows.
func MeanRow(x kernel.Matrix) []float32 {
	mean := make([]float32, x.Cols)
	for i := range x.Rows {
		kernel.Axpy(mean, 1/float32(x.Rows), x.Row(i))
	}
	return mean
}

// Pick returns a copy of some rows.
func Pick(x kernel.Matrix, rows []int) kernel.Matrix {
	picked := kernel.NewMatrix(len(rows), x.Cols)
	for i, row := range rows {
		copy(picked.Row(i), x.Row(row))
	}
	return picked
}

// Eigen returns the eigenvalues of a covariance, largest first, and a row for the
// eigenvector of each.
func Eigen(c kernel.Matrix) (values []float64, vectors kernel.Matrix, err error) {
	n := c.Rows
	symmetric := mat.NewSymDense(n, nil)
	for i := range n {
		for j, v := range c.Row(i)[:i+1] {
			if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
				return nil, vectors, errors.New("the vectors hold numbers too large to square")
			}
			symmetric.SetSym(i, j, float64(v))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(symmetric, true) {
		return nil, vectors, errors.New("the eigenvalues of a covariance did not converge")
	}
	var columns mat.Dense
	eigen.VectorsTo(&columns)
	values, vectors = make([]float64, n), kernel.NewMatrix(n, n)
	for i := range n {
		values[i] = max(eigen.RawValues()[n-1-i], 0)
		for j := range n {
			vectors.Row(i)[j] = float32(columns.At(j, n-1-i))
		}
	}
	return values, vectors, nil
}

// Subspace returns at most rank orthonormal rows that span the directions in which
// the rows of x are largest, by power iteration from a random start. Rows may be
// shorter, or zero, where x has too few directions.
func Subspace(x kernel.Matrix, rank int, rng *rand.Rand) (kernel.Matrix, error) {
	rank = min(rank, x.Rows, x.Cols)
	left, right := kernel.NewMatrix(x.Rows, rank), kernel.NewMatrix(x.Cols, rank)
	for i := range left.Data {
		left.Data[i] = float32(rng.NormFloat64())
	}
	// Twice, since once leaves the weak directions short.
	clean := func(m kernel.Matrix) error { return errors.Join(orthonormalise(m), orthonormalise(m)) }
	for round := range 2 {
		if round > 0 {
			kernel.Gemm(false, false, 1, x, right, 0, left)
			if err := clean(left); err != nil {
				return kernel.Matrix{}, err
			}
		}
		kernel.Gemm(true, false, 1, x, left, 0, right)
		if err := clean(right); err != nil {
			return kernel.Matrix{}, err
		}
	}
	rows := kernel.NewMatrix(rank, x.Cols)
	kernel.Transpose(rows, right)
	return rows, nil
}

// SquaredDistances returns the squared distance from each row of a to each row of b.
func SquaredDistances(a, b kernel.Matrix) kernel.Matrix {
	distances, lengths := kernel.NewMatrix(a.Rows, b.Rows), make([]float32, b.Rows)
	kernel.Gemm(false, true, -2, a, b, 0, distances)
	for j := range lengths {
		lengths[j] = kernel.Dot(b.Row(j), b.Row(j))
	}
	for i := range a.Rows {
		own, row := kernel.Dot(a.Row(i), a.Row(i)), distances.Row(i)
		for j, length := range lengths {
			row[j] = max(row[j]+own+length, 0)
		}
	}
	return distances
}

// Stack returns the rows of some matrices, of which those that have rows are equally wide.
func Stack(parts []kernel.Matrix) kernel.Matrix {
	var rows, cols int
	for _, m := range parts {
		if rows += m.Rows; m.Rows > 0 {
			cols = m.Cols
		}
	}
	all, at := kernel.NewMatrix(rows, cols), 0
	for _, m := range parts {
		for i := range m.Rows {
			at += copy(all.Data[at:], m.Row(i))
		}
	}
	return all
}

// FromList returns a copy of some rows, each of cols numbers.
func FromList(rows [][]float32, cols int) kernel.Matrix {
	x := kernel.NewMatrix(len(rows), cols)
	for i, row := range rows {
		copy(x.Row(i), row)
	}
	return x
}
