package boxhead

import (
	"github.com/hierdet/hdet/detector/internal/boxhead/tape"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/pointwise"
)

// The likeness of cells i and j is A_ij = sigmoid(selfLogit - |e_i - e_j|^2), where e is a
// cell's key followed by its position over a reach. Cell i hears the sums over j of A_ij times
// v_j, which is j's value followed by 1, x, y, x^2 and y^2.
const (
	selfLogit = 3
	keyGain   = 0.4

	heardWidth = 32
	keyWidth   = heardWidth - 4 // the rest of e: x, y, and two columns that make the distance a product
	valueWidth = heardWidth - 5
	massAt     = valueWidth // and then the two means, and the two spreads

	likenessRows = 48 // A is made so many rows at a time, which stay in the cache
)

// reaches holds, for each round of likeness, the distance in cells that costs one logit.
var reaches = [...]float32{4, 10}

// position returns a cell's place about the middle of the grid.
func (p *pass) position(cell int) [2]float32 {
	return [2]float32{float32(cell%p.grid.Cols) - float32(p.grid.Cols)/2, float32(cell/p.grid.Cols) - float32(p.grid.Rows)/2}
}

// hear returns what each cell hears from those like it, given its key and value: their mean
// value, the logarithm of their number, and the mean and spread of their positions about it.
func (p *pass) hear(x tape.Node, reach float32) tape.Node {
	n := x.V.Rows
	y := p.New(n, heardWidth)
	// The logits are left times right, transposed.
	left, right, values := p.Zeros(n, heardWidth), p.Zeros(n, heardWidth), p.Scratch(n, heardWidth)
	for i := range n {
		e, f, v, at := left.Row(i), right.Row(i), values.Row(i), p.position(i)
		kernel.Axpy(e[:keyWidth], keyGain, x.V.Row(i))
		e[keyWidth], e[keyWidth+1] = at[0]/reach, at[1]/reach
		square := kernel.Dot(e, e)
		kernel.Axpy(f, 2, e)
		e[keyWidth+2], e[keyWidth+3] = 1, selfLogit-square
		f[keyWidth+2], f[keyWidth+3] = -square, 1
		copy(v, x.V.Row(i)[keyWidth:])
		copy(v[massAt:], []float32{1, at[0], at[1], at[0] * at[0], at[1] * at[1]})
	}
	turned, block, sums := p.turn(right), p.Scratch(likenessRows, n), p.Scratch(n, heardWidth)
	for i := 0; i < n; i += likenessRows {
		a := likeness(block, left, turned, i)
		kernel.Gemm(false, false, 1, a, values, 0, rows(sums, i, a.Rows))
	}
	for i := range n {
		summarise(y.V.Row(i), sums.Row(i), p.position(i), reach)
	}
	if !p.Recording() {
		return y
	}
	p.Record(func() {
		// A is symmetric, so a row of the logits' gradient can stand for its column too:
		// T = A (1 - A) (dS V' + V dS'), and de_i = 2 sum_j T_ij (e_j - e_i).
		both, swapped := p.Scratch(n, 2*heardWidth), p.Scratch(n, 2*heardWidth)
		dSums := both.Slice(0, n, 0, heardWidth)
		for i := range n {
			summariseBack(dSums.Row(i), y.G.Row(i), sums.Row(i), reach)
			copy(both.Row(i)[heardWidth:], values.Row(i))
			copy(swapped.Row(i), values.Row(i))
			copy(swapped.Row(i)[heardWidth:], dSums.Row(i))
		}
		swapped = p.turn(swapped)
		slopes, pulls, dValues := p.Scratch(likenessRows, n), p.Scratch(n, heardWidth), p.Scratch(n, heardWidth)
		for i := 0; i < n; i += likenessRows {
			a := likeness(block, left, turned, i)
			t := rows(slopes, 0, a.Rows)
			kernel.Gemm(false, false, 1, a, dSums, 0, rows(dValues, i, a.Rows))
			kernel.Gemm(false, false, 1, rows(both, i, a.Rows), swapped, 0, t)
			throughSigmoid(t.Data, a.Data)
			kernel.Gemm(false, false, 1, t, left, 0, rows(pulls, i, a.Rows))
		}
		for i := range n {
			g, pull := x.G.Row(i), pulls.Row(i)
			kernel.Axpy(g[:keyWidth], 2*keyGain, pull)
			kernel.Axpy(g[:keyWidth], -2*keyGain*pull[keyWidth+2], left.Row(i))
			kernel.Axpy(g[keyWidth:], 1, dValues.Row(i))
		}
	})
	return y
}

func throughSigmoid(gradient, values []float32) {
	gradient = gradient[:len(values)]
	for j, a := range values {
		gradient[j] *= a - a*a
	}
}

func rows(m kernel.Matrix, first, n int) kernel.Matrix { return m.Slice(first, first+n, 0, m.Cols) }

func (p *pass) turn(m kernel.Matrix) kernel.Matrix {
	t := p.Scratch(m.Cols, m.Rows)
	kernel.Transpose(t, m)
	return t
}

// likeness returns as many rows of A as fit in block, from the given one on.
func likeness(block, left, right kernel.Matrix, first int) kernel.Matrix {
	a := rows(block, 0, min(block.Rows, left.Rows-first))
	kernel.Gemm(false, false, 1, rows(left, first, a.Rows), right, 0, a)
	pointwise.Sigmoid(a.Data)
	return a
}

// moments returns the mean and the variance of position along an axis, given a cell's sums.
func moments(sums []float32, axis int) (mean, variance float32) {
	mean = sums[massAt+1+axis] / sums[massAt]
	return mean, max(sums[massAt+3+axis]/sums[massAt]-mean*mean, 0) + 0.25
}

const offsetGain = 6

func summarise(y, sums []float32, at [2]float32, reach float32) {
	clear(y)
	kernel.Axpy(y[:valueWidth], 1/sums[massAt], sums)
	y[massAt] = log(sums[massAt] / reach)
	for axis := range 2 {
		mean, variance := moments(sums, axis)
		y[massAt+1+axis] = (mean - at[axis]) * offsetGain / reach
		y[massAt+3+axis] = log(variance / reach)
	}
}

// summariseBack sets dSums from dy, the gradient by what summarise gave.
func summariseBack(dSums, dy, sums []float32, reach float32) {
	mass := sums[massAt]
	clear(dSums)
	kernel.Axpy(dSums[:valueWidth], 1/mass, dy)
	for axis := range 2 {
		mean, variance := moments(sums, axis)
		dVariance := dy[massAt+3+axis] / variance
		dSums[massAt+1+axis] = (dy[massAt+1+axis]*offsetGain/reach - 2*mean*dVariance) / mass
		dSums[massAt+3+axis] = dVariance / mass
	}
	dSums[massAt] = (dy[massAt] - kernel.Dot(dSums, sums)) / mass
}
