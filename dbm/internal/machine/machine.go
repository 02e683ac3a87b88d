// Package machine is the Boltzmann machine behind packages dbm and compound.
//
// Layers form a tree whose leaves are visible, so that one model may join several kinds of
// input. With x_l the state of layer l and p(l) its parent, a state has the probability
//
//	h(x) exp(f(x)) / Z,    f(x) = sum_l b_l . x_l + sum_l x_l' W_l x_p(l),
//
// where h has a factor exp(-x^2/2) for each Gaussian unit, and the multinomial coefficient
// for each layer of counts. Layers at even depths are independent given those at odd ones.
//
// A batch of states has a matrix for each layer, with a row for each item.
package machine

import (
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Layer is a set of like units.
type Layer struct {
	Unit Unit
	Size int
	// Draws is the sum of a layer of counts.
	Draws int
	// Parent is the index of a later layer, or -1 for the last, which is the top.
	Parent int
	Bias   []float32
	// W has a row for each unit and a column for each of the parent's.
	W kernel.Matrix
	// Usual is the mean state on the training data.
	Usual []float32
}

// Machine is a tree of layers.
type Machine struct {
	Layers []Layer
	// Jobs is the number of goroutines that share a product. It changes no result.
	Jobs    int
	version int // counts changes of the weights
}

// New returns a machine of zeros with the shapes of some layers.
func New(layers []Layer) *Machine {
	m := &Machine{Layers: slices.Clone(layers)}
	for i := range m.Layers {
		l := &m.Layers[i]
		l.Bias, l.Usual, l.W = make([]float32, l.Size), make([]float32, l.Size), kernel.Matrix{}
		if l.Parent >= 0 {
			l.W = kernel.NewMatrix(l.Size, layers[l.Parent].Size)
		}
	}
	return m
}

// Clone returns a machine with weights of its own.
func (m *Machine) Clone() *Machine {
	c := &Machine{Layers: slices.Clone(m.Layers), Jobs: m.Jobs}
	for i := range c.Layers {
		l := &c.Layers[i]
		l.Bias, l.Usual, l.W.Data = slices.Clone(l.Bias), slices.Clone(l.Usual), slices.Clone(l.W.Data)
	}
	return c
}

// WithJobs returns a machine that shares m's weights.
func (m *Machine) WithJobs(jobs int) *Machine { return &Machine{Layers: m.Layers, Jobs: jobs} }

// Top returns the index of the top layer.
func (m *Machine) Top() int { return len(m.Layers) - 1 }

func (m *Machine) children(l int) (below []int) {
	for c := range l {
		if m.Layers[c].Parent == l {
			below = append(below, c)
		}
	}
	return below
}

// Visible lists the leaves.
func (m *Machine) Visible() (leaves []int) {
	for l := range m.Layers {
		if m.children(l) == nil {
			leaves = append(leaves, l)
		}
	}
	return leaves
}

// side is 0 for the first layer and those an even number of steps from it, and else 1.
func (m *Machine) side(l int) int {
	steps := 0
	for _, from := range []int{0, l} {
		for ; from != m.Top(); from = m.Layers[from].Parent {
			steps++
		}
	}
	return steps % 2
}

// State is a batch. A layer whose matrix has no rows is absent.
type State []kernel.Matrix

// NewState returns n states of zeros.
func (m *Machine) NewState(n int) State {
	s := make(State, len(m.Layers))
	for l := range s {
		s[l] = kernel.NewMatrix(n, m.Layers[l].Size)
	}
	return s
}

// Len returns the number of items.
func (s State) Len() (n int) {
	for _, x := range s {
		n = max(n, x.Rows)
	}
	return n
}

// Slice returns the items from first up to end, sharing their memory.
func (s State) Slice(first, end int) State {
	part := make(State, len(s))
	for l, x := range s {
		if x.Rows > 0 {
			part[l] = x.Slice(first, end, 0, x.Cols)
		}
	}
	return part
}

// Clone returns a copy.
func (s State) Clone() State {
	c := make(State, len(s))
	for l, x := range s {
		c[l] = kernel.NewMatrix(x.Rows, x.Cols)
		assign(c[l], x)
	}
	return c
}

func assign(dst, src kernel.Matrix) {
	for i := range dst.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

// repeated is a matrix whose rows are all one vector.
func repeated(v []float32, rows int) kernel.Matrix {
	return kernel.Matrix{Rows: rows, Cols: len(v), Data: v}
}

// A term is scale * x * w, or scale * x * w' if it comes from above.
type term struct {
	x, w      kernel.Matrix
	fromAbove bool
	scale     float32
}

// terms lists what those neighbours of a layer that are wanted send to it.
func (m *Machine) terms(l int, s State, wanted func(neighbour int) bool) (all []term) {
	for _, c := range m.children(l) {
		if wanted(c) {
			all = append(all, term{x: s[c], w: m.Layers[c].W, scale: 1})
		}
	}
	if p := m.Layers[l].Parent; p >= 0 && wanted(p) {
		all = append(all, term{x: s[p], w: m.Layers[l].W, fromAbove: true, scale: 1})
	}
	return all
}

func everyLayer(int) bool { return true }

// field sets dst to a layer's bias plus all that its neighbours send.
func (m *Machine) field(dst kernel.Matrix, l int, s State) {
	m.sum(dst, repeated(m.Layers[l].Bias, dst.Rows), m.terms(l, s, everyLayer))
}

// logDensity sets dst to f of each state. scratch has the shape of s.
func (m *Machine) logDensity(dst []float64, s, scratch State) {
	for l := range s {
		if m.side(l) == 1 {
			m.field(scratch[l], l, s)
		}
	}
	m.logDensityFrom(dst, s, scratch, 1)
}

// logDensityFrom is logDensity given the fields of one side, which cover every weight.
func (m *Machine) logDensityFrom(dst []float64, s, fields State, side int) {
	clear(dst)
	for l, x := range s {
		factors := repeated(m.Layers[l].Bias, x.Rows)
		if m.side(l) == side {
			factors = fields[l]
		}
		for i := range dst {
			dst[i] += float64(kernel.Dot(x.Row(i), factors.Row(i)))
		}
	}
}
