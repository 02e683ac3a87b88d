package tape

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel"
)

const (
	momentum    = 0.9
	squareDecay = 0.99
	weightDecay = 0.03
	adamShare   = 0.3 // Adam's rate over Muon's
	thinLayer   = 24  // a layer with fewer outputs is a read-out, which Adam suits better
)

// Muon moves one layer's weights. Its matrix follows Nesterov's momentum with all singular
// values brought near 1 (Jordan et al., 2024); biases and read-outs follow Adam.
type Muon struct {
	// Whitener, unless empty, is a matrix M such that the layer's inputs times M are nearly white.
	// The step is then taken as if those were the inputs.
	Whitener kernel.Matrix

	layer         Layer
	mean, squares []float32
	steps         int
	scratch       Tape
}

// NewMuon returns the optimiser of a layer.
func NewMuon(l Layer) *Muon {
	return &Muon{layer: l, mean: make([]float32, l.End()-l.At), squares: make([]float32, l.End()-l.At)}
}

// Step updates the layer's part of weights from its part of gradient.
func (m *Muon) Step(weights, gradient []float32, rate float64) {
	l := m.layer
	w, g := weights[l.At:l.End()], gradient[l.At:l.End()]
	m.steps++
	if l.Out < thinLayer {
		m.adam(w, g, 0, rate*adamShare/3)
		return
	}
	m.adam(w, g, l.In*l.Out, rate*adamShare)
	m.scratch.Reset(nil, nil)
	direction := m.scratch.Scratch(l.In, l.Out)
	keep := float32(1 - rate*weightDecay)
	for i := range direction.Data {
		m.mean[i] = momentum*m.mean[i] + g[i]
		direction.Data[i] = momentum*m.mean[i] + g[i]
		w[i] *= keep
	}
	if m.Whitener.Rows == 0 {
		kernel.Axpy(w[:l.In*l.Out], float32(-rate), m.orthogonalise(direction).Data)
		return
	}
	white := m.scratch.Scratch(l.In, l.Out)
	kernel.Gemm(true, false, 1, m.Whitener, direction, 0, white)
	kernel.Gemm(false, false, float32(-rate), m.Whitener, m.orthogonalise(white), 1, l.Matrix(weights))
}

func (m *Muon) adam(w, g []float32, from int, rate float64) {
	rate /= 1 - math.Pow(momentum, float64(m.steps))
	unbias := 1 / (1 - math.Pow(squareDecay, float64(m.steps)))
	for i := from; i < len(w); i++ {
		m.mean[i] += (1 - momentum) * (g[i] - m.mean[i])
		m.squares[i] += (1 - squareDecay) * (g[i]*g[i] - m.squares[i])
		w[i] -= float32(rate * float64(m.mean[i]) / (math.Sqrt(float64(m.squares[i])*unbias) + 1e-8))
	}
}

// orthogonalise runs Newton and Schulz's iteration X <- X (a + b X'X + c (X'X)^2). It spoils x.
func (m *Muon) orthogonalise(x kernel.Matrix) kernel.Matrix {
	const a, b, c, rounds = 3.4445, -4.7750, 2.0315, 4
	norm := math.Sqrt(float64(kernel.Dot(x.Data, x.Data)))
	scale(x, float32(1/(norm+1e-12)))
	n := x.Cols
	gram, factor, next := m.scratch.Scratch(n, n), m.scratch.Scratch(n, n), m.scratch.Scratch(x.Rows, n)
	for round := range rounds {
		kernel.Gemm(true, false, 1, x, x, 0, gram)
		gain := float32(1)
		if round == 0 {
			// The Gram matrix bounds the largest singular value more tightly, which saves a round.
			bound := math.Sqrt(float64(kernel.Dot(gram.Data, gram.Data))) + 1e-12
			scale(gram, float32(1/bound))
			gain = float32(1 / math.Sqrt(bound))
		}
		copy(factor.Data, gram.Data)
		kernel.Gemm(false, false, c, gram, gram, b, factor)
		for i := range n {
			factor.Data[i*n+i] += a
		}
		kernel.Gemm(false, false, gain, x, factor, 0, next)
		x, next = next, x
	}
	return x
}
