package kernel

import (
	"errors"
	"math"
	"sync"
)

// ErrNotPositiveDefinite is returned by [Cholesky] for a matrix that has no factor.
var ErrNotPositiveDefinite = errors.New("the matrix is not positive definite")

// The routines here halve their matrix until it has at most leafSize rows, so
// that nearly all arithmetic is done by Gemm.
const (
	leafSize  = 16
	leafBatch = 256 // right-hand sides that a leaf solves at once
	fewSides  = 4   // with fewer right-hand sides, plain substitution is faster
)

// half splits n > leafSize at a multiple of leafSize.
func half(n int) int {
	return roundUp(n/2, leafSize)
}

// Cholesky replaces the symmetric matrix a by the lower triangular L with
// a = L L'. Only the lower triangle of a matters; the upper one is set to zero.
// After an error, a's contents are undefined.
func Cholesky(a Matrix) error {
	if a.Rows != a.Cols {
		panic("kernel: Cholesky: the matrix is not square")
	}
	if err := factor(a); err != nil {
		return err
	}
	for i := range a.Rows {
		clear(a.Row(i)[i+1:])
	}
	return nil
}

func factor(a Matrix) error {
	n := a.Rows
	if n <= leafSize {
		return factorLeaf(a)
	}
	h := half(n)
	top, side, rest := a.Slice(0, h, 0, h), a.Slice(h, n, 0, h), a.Slice(h, n, h, n)
	if err := factor(top); err != nil {
		return err
	}
	SolveLower(top, side)
	subtractGram(rest, side)
	return factor(rest)
}

func factorLeaf(a Matrix) error {
	for i := range a.Rows {
		row := a.Row(i)
		for j := range i {
			above := a.Row(j)
			row[j] = (row[j] - Dot(row[:j], above)) / above[j]
		}
		pivot := row[i] - Dot(row[:i], row)
		if !(pivot > 0 && pivot <= math.MaxFloat32) {
			return ErrNotPositiveDefinite
		}
		row[i] = float32(math.Sqrt(float64(pivot)))
	}
	return nil
}

// subtractGram subtracts x x' from the lower triangle of a, and spoils the upper one.
func subtractGram(a, x Matrix) {
	n := a.Rows
	if n <= 6*leafSize {
		Gemm(false, true, -1, x, x, 1, a)
		return
	}
	h := half(n)
	upper, lower := x.Slice(0, h, 0, x.Cols), x.Slice(h, n, 0, x.Cols)
	subtractGram(a.Slice(0, h, 0, h), upper)
	Gemm(false, true, -1, lower, upper, 1, a.Slice(h, n, 0, h))
	subtractGram(a.Slice(h, n, h, n), lower)
}

// SolveLower replaces each row of x by the y with L y = x, where L is the lower
// triangle of l.
func SolveLower(l, x Matrix) {
	n := checkSystem(l, x)
	switch {
	case x.Rows < fewSides:
		for r := range x.Rows {
			y := x.Row(r)
			for i := range y {
				row := l.Row(i)
				y[i] = (y[i] - Dot(y[:i], row)) / row[i]
			}
		}
	case n <= leafSize:
		solveLeaf(l, x, false)
	default:
		h := half(n)
		head, tail := x.Slice(0, x.Rows, 0, h), x.Slice(0, x.Rows, h, n)
		SolveLower(l.Slice(0, h, 0, h), head)
		Gemm(false, true, -1, head, l.Slice(h, n, 0, h), 1, tail)
		SolveLower(l.Slice(h, n, h, n), tail)
	}
}

// SolveUpper replaces each row of x by the y with L' y = x, where L is the lower
// triangle of l.
func SolveUpper(l, x Matrix) {
	n := checkSystem(l, x)
	switch {
	case x.Rows < fewSides:
		for r := range x.Rows {
			y := x.Row(r)
			for i := n - 1; i >= 0; i-- {
				row := l.Row(i)
				y[i] /= row[i]
				Axpy(y[:i], -y[i], row)
			}
		}
	case n <= leafSize:
		solveLeaf(l, x, true)
	default:
		h := half(n)
		head, tail := x.Slice(0, x.Rows, 0, h), x.Slice(0, x.Rows, h, n)
		SolveUpper(l.Slice(h, n, h, n), tail)
		Gemm(false, false, -1, tail, l.Slice(h, n, 0, h), 1, head)
		SolveUpper(l.Slice(0, h, 0, h), head)
	}
}

func checkSystem(l, x Matrix) int {
	if l.Rows != l.Cols || x.Cols != l.Rows {
		panic("kernel: triangular system: shapes disagree")
	}
	return l.Rows
}

type leafScratch struct {
	sides, solved [leafSize * leafBatch]float32
}

var leafPool = sync.Pool{New: func() any { return new(leafScratch) }}

// solveLeaf substitutes in a transposed copy of x, where each step is one vector
// operation across the right-hand sides.
func solveLeaf(l, x Matrix, upper bool) {
	s := leafPool.Get().(*leafScratch)
	defer leafPool.Put(s)
	n := l.Rows
	for r := 0; r < x.Rows; r += leafBatch {
		batch := x.Slice(r, min(r+leafBatch, x.Rows), 0, n)
		sides := Matrix{Rows: n, Cols: batch.Rows, Stride: batch.Rows, Data: s.sides[:n*batch.Rows]}
		solved := sides
		solved.Data = s.solved[:n*batch.Rows]
		transpose(sides, batch)
		clear(solved.Data)
		for step := range n {
			i, from, to, at, next := step, step+1, n, step, l.Stride // column i of L, below the diagonal
			if upper {
				i = n - 1 - step
				from, to, at, next = 0, i, i*l.Stride, 1 // row i of L, before the diagonal
			}
			y := solved.Row(i)
			axpy(y, 1/l.Data[i*l.Stride+i], sides.Row(i))
			for j := from; j < to; j++ {
				axpy(sides.Row(j), -l.Data[at+j*next], y)
			}
		}
		transpose(batch, solved)
	}
}
