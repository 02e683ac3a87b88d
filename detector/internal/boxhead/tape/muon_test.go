package tape

import (
	"math/rand/v2"
	"testing"

	"github.com/hierdet/hdet/internal/kernel"
)

func random(rng *rand.Rand, rows, cols int) kernel.Matrix {
	m := kernel.NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}

func TestOrthogonaliseEvensOutColumns(t *testing.T) {
	x := random(rand.New(rand.NewPCG(1, 1)), 200, 8)
	scale(x.Slice(0, 200, 0, 1), 30)
	y, gram := new(Muon).orthogonalise(x), kernel.NewMatrix(8, 8)
	kernel.Gemm(true, false, 1, y, y, 0, gram)
	for i := range 8 {
		if square := gram.Row(i)[i]; !(square > 0.4 && square < 1.5) {
			t.Errorf("column %d has a squared length of %g", i, square)
		}
	}
}

func TestMuonFitsALinearMap(t *testing.T) {
	for _, l := range []Layer{{At: 3, In: 5, Out: 2}, {In: 10, Out: thinLayer}} {
		rng := rand.New(rand.NewPCG(1, 1))
		x, truth := Node{V: random(rng, 100, l.In)}, random(rng, 1, l.End()).Data
		var tape, teacher Tape
		teacher.Reset(truth, nil)
		want := teacher.Linear(x, l).V.Data
		weights, optimiser := make([]float32, l.End()), NewMuon(l)
		const steps = 400
		for step := range steps {
			gradient := make([]float32, l.End())
			tape.Reset(weights, gradient)
			y := tape.Linear(x, l)
			for i, v := range y.V.Data {
				y.G.Data[i] = v - want[i]
			}
			tape.Backward()
			optimiser.Step(weights, gradient, 0.5*(1-float64(step)/steps))
		}
		for i := l.At; i < l.End(); i++ {
			if miss := weights[i] - truth[i]; !(miss*miss < 0.01) {
				t.Errorf("%+v: weight %d is %g, not %g", l, i, weights[i], truth[i])
			}
		}
	}
}
