package tape

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/pointwise"
)

// Linear returns x W + b.
func (t *Tape) Linear(x Node, l Layer) Node {
	y := t.New(x.V.Rows, l.Out)
	for i := range y.V.Rows {
		copy(y.V.Row(i), l.Bias(t.weights))
	}
	t.addProduct(y, x, l)
	return y
}

// AddLinear adds x W + b to y, in place. No earlier operation may need y's value for its
// gradient: of this package's, AddLinear and Gate need their inputs, and the others do not.
func (t *Tape) AddLinear(y, x Node, l Layer) {
	kernel.Add(y.V, repeated(l.Bias(t.weights), y.V.Rows))
	t.addProduct(y, x, l)
}

// addProduct adds x W to y, which already has b.
func (t *Tape) addProduct(y, x Node, l Layer) {
	kernel.Gemm(false, false, 1, x.V, l.Matrix(t.weights), 1, y.V)
	if !t.Recording() {
		return
	}
	t.Record(func() {
		for i := range y.G.Rows {
			kernel.Axpy(l.Bias(t.gradient), 1, y.G.Row(i))
		}
		kernel.Gemm(true, false, 1, x.V, y.G, 1, l.Matrix(t.gradient))
		if x.G.Rows > 0 {
			kernel.Gemm(false, true, 1, y.G, l.Matrix(t.weights), 1, x.G)
		}
	})
}

func repeated(row []float32, times int) kernel.Matrix {
	return kernel.Matrix{Rows: times, Cols: len(row), Data: row}
}

// ReLU sets the negative elements of x to zero, in place, and returns x, which must have no gaps.
func (t *Tape) ReLU(x Node) Node {
	pointwise.Prune(x.V.Data, 0)
	if t.Recording() {
		t.Record(func() {
			g := x.G.Data[:len(x.V.Data)]
			for i, v := range x.V.Data {
				positive := uint32(-int32(math.Float32bits(v)) >> 31) // a branch would be mispredicted half the time
				g[i] = math.Float32frombits(math.Float32bits(g[i]) & positive)
			}
		})
	}
	return x
}

// Norm sets each row of y to that of x over its root mean square.
func (t *Tape) Norm(y, x Node) {
	scales, n := t.Scratch(1, x.V.Rows).Data, float32(x.V.Cols)
	for i := range scales {
		row := x.V.Row(i)
		scales[i] = float32(1 / math.Sqrt(float64(kernel.Dot(row, row)/n)+1e-4))
		clear(y.V.Row(i))
		kernel.Axpy(y.V.Row(i), scales[i], row)
	}
	if !t.Recording() {
		return
	}
	t.Record(func() {
		for i, scale := range scales {
			v, g := y.V.Row(i), y.G.Row(i)
			kernel.Axpy(x.G.Row(i), scale, g)
			kernel.Axpy(x.G.Row(i), -scale*kernel.Dot(v, g)/n, v)
		}
	})
}

// Scale multiplies x by a constant, in place.
func (t *Tape) Scale(x Node, factor float32) {
	scale(x.V, factor)
	if t.Recording() {
		t.Record(func() { scale(x.G, factor) })
	}
}

func scale(m kernel.Matrix, factor float32) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] *= factor
		}
	}
}

// Mix sets y to the product of constant weights and x.
func (t *Tape) Mix(y Node, weights kernel.Matrix, x Node) {
	kernel.Gemm(false, false, 1, weights, x.V, 0, y.V)
	if t.Recording() {
		t.Record(func() { kernel.Gemm(true, false, 1, weights, y.G, 1, x.G) })
	}
}

// Gate returns x with each run of rows multiplied, element by element, by 1 plus a row of gates.
func (t *Tape) Gate(x, gates Node) Node {
	y, run := t.New(x.V.Rows, x.V.Cols), x.V.Rows/gates.V.Rows
	for i := range x.V.Rows {
		gate := gates.V.Row(i / run)
		in, out := x.V.Row(i)[:len(gate)], y.V.Row(i)[:len(gate)]
		for c, g := range gate {
			out[c] = in[c] * (1 + g)
		}
	}
	if t.Recording() {
		t.Record(func() {
			for i := range x.V.Rows {
				gate := gates.V.Row(i / run)
				n := len(gate)
				in, dIn, dOut, dGate := x.V.Row(i)[:n], x.G.Row(i)[:n], y.G.Row(i)[:n], gates.G.Row(i / run)[:n]
				for c, g := range gate {
					dIn[c] += dOut[c] * (1 + g)
					dGate[c] += dOut[c] * in[c]
				}
			}
		})
	}
	return y
}

// MaxPool returns, for each run of so many rows of x, the highest of each column, or 0 if that is more.
func (t *Tape) MaxPool(x Node, run int) Node {
	y := t.New(x.V.Rows/run, x.V.Cols)
	clear(y.V.Data)
	for i := range x.V.Rows {
		best := y.V.Row(i / run)
		for c, v := range x.V.Row(i)[:len(best)] {
			// Floats that are not negative are ordered as their bits are, and integers need no branch.
			best[c] = math.Float32frombits(uint32(max(int32(math.Float32bits(best[c])), int32(math.Float32bits(v)))))
		}
	}
	if t.Recording() {
		t.Record(func() {
			for i := range y.V.Rows {
				for c, best := range y.V.Row(i) {
					for k := i * run; best > 0 && k < (i+1)*run; k++ {
						if x.V.Data[k*x.V.Stride+c] == best {
							x.G.Data[k*x.G.Stride+c] += y.G.Data[i*y.G.Stride+c]
							break
						}
					}
				}
			}
		})
	}
	return y
}
