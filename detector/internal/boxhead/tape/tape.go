// Package tape trains small networks: it differentiates products of matrices in reverse
// mode, and follows the gradient by Muon.
//
// A value is a matrix with a row for each item. All weights lie in one list, and their
// gradients in another of the same layout. A tape without that second list records nothing,
// and allocates nothing once its buffers have grown.
package tape

import (
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Node is a value V and the loss's gradient G by it, which is empty if none is wanted.
type Node struct{ V, G kernel.Matrix }

// Columns returns columns [from, to). It shares the node's memory.
func (n Node) Columns(from, to int) Node {
	part := Node{V: n.V.Slice(0, n.V.Rows, from, to)}
	if n.G.Rows > 0 {
		part.G = n.G.Slice(0, n.G.Rows, from, to)
	}
	return part
}

// Reshape cuts a node that has no gaps between its rows into rows of another length.
func (n Node) Reshape(cols int) Node {
	for _, m := range []*kernel.Matrix{&n.V, &n.G} {
		m.Rows, m.Cols, m.Stride = m.Rows*m.Cols/cols, cols, cols
	}
	return n
}

// Layer places the map x W + b in a list of weights: the In rows of W, and then b.
type Layer struct{ At, In, Out int }

// Matrix returns W's part of a list.
func (l Layer) Matrix(list []float32) kernel.Matrix {
	return kernel.Matrix{Rows: l.In, Cols: l.Out, Stride: l.Out, Data: list[l.At:][:l.In*l.Out]}
}

// Bias returns b's part of a list.
func (l Layer) Bias(list []float32) []float32 { return list[l.At+l.In*l.Out : l.End()] }

// End returns the place after the layer's last weight.
func (l Layer) End() int { return l.At + (l.In+1)*l.Out }

// Tape is the memory of one pass, for one goroutine at a time. The zero value is ready for Reset.
type Tape struct {
	weights, gradient []float32
	buffers           [][]float32
	used              int
	steps             []func()
}

// Reset starts a pass, and ends the life of all nodes. Backward adds to gradient, which may be nil.
func (t *Tape) Reset(weights, gradient []float32) {
	t.weights, t.gradient, t.used, t.steps = weights, gradient, 0, t.steps[:0]
}

// Recording reports whether the pass wants gradients.
func (t *Tape) Recording() bool { return t.gradient != nil }

// Record adds an operation's step of the backward pass.
func (t *Tape) Record(step func()) { t.steps = append(t.steps, step) }

// Backward carries the gradients that the caller has put in nodes back to the weights.
func (t *Tape) Backward() {
	for _, step := range slices.Backward(t.steps) {
		step()
	}
}

// Scratch returns a matrix of undefined contents, which lasts until Reset.
func (t *Tape) Scratch(rows, cols int) kernel.Matrix {
	if t.used == len(t.buffers) {
		t.buffers = append(t.buffers, nil)
	}
	buffer := slices.Grow(t.buffers[t.used][:0], rows*cols)[:rows*cols]
	t.buffers[t.used] = buffer
	t.used++
	return kernel.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: buffer}
}

// Zeros is Scratch, cleared.
func (t *Tape) Zeros(rows, cols int) kernel.Matrix {
	m := t.Scratch(rows, cols)
	clear(m.Data)
	return m
}

// New returns a node whose value is undefined.
func (t *Tape) New(rows, cols int) Node {
	n := Node{V: t.Scratch(rows, cols)}
	if t.Recording() {
		n.G = t.Zeros(rows, cols)
	}
	return n
}
