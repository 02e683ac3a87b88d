package machine

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Pretraining fits each hidden layer and its children as an RBM, by one step of contrastive
// divergence. A layer that will hear from both sides gets twice the input from the one side
// that it has so far. It thus has two biases, one from each RBM, which are then averaged.

// gain is 2 for a layer that has both a parent and children.
func (m *Machine) gain(l int) float32 {
	if l != m.Top() && m.children(l) != nil {
		return 2
	}
	return 1
}

// upwards sets layer l of s to its mean given its children alone.
func (m *Machine) upwards(s State, l int) {
	terms := m.terms(l, s, func(k int) bool { return k < l })
	for i := range terms {
		terms[i].scale = m.gain(l)
	}
	m.sum(s[l], repeated(m.Layers[l].Bias, s[l].Rows), terms)
	m.Layers[l].means(s[l])
}

// pretrain runs one epoch on hidden layer top. While it lasts, the bias that a hidden child
// has in this RBM is kept in the run's chains.
func (r *Run) pretrain(ctx context.Context, data State, top, number int, dice *Dice, progress func(done, total int)) (Epoch, error) {
	m, size := r.Machine, min(r.Plan.Batch, data.Len())
	below := m.children(top)
	if number == 0 {
		r.Chains = make(State, len(data))
	}
	given := make(State, len(data))
	for _, c := range below {
		if given[c] = data[c]; data[c].Rows == 0 {
			given[c] = r.represent(data, c)
			if number == 0 {
				m.Layers[c].Usual = linear.MeanRow(given[c])
				r.Chains[c] = kernel.Matrix{Rows: 1, Cols: given[c].Cols, Stride: given[c].Cols, Data: m.Layers[c].baseField()}
			}
			m.Layers[c].Bias, r.Chains[c].Data = r.Chains[c].Data, m.Layers[c].Bias
		}
	}
	climber, dream, drawn := m.newClimber(2*size), m.NewState(size), kernel.NewMatrix(size, m.Layers[top].Size)
	hidden, epoch := kernel.NewMatrix(size, drawn.Cols), Epoch{Layer: top}
	err := m.batches(ctx, given, size, dice, progress, func(batch State, passed float64) {
		batch = slices.Clone(batch)
		batch[top] = hidden
		m.upwards(batch, top)
		m.Layers[top].draws(drawn, hidden, dice)
		for _, c := range below {
			layer := &m.Layers[c]
			m.sum(dream[c], repeated(layer.Bias, size), []term{{x: drawn, w: layer.W, fromAbove: true, scale: m.gain(c)}})
			layer.means(dream[c])
		}
		m.upwards(dream, top)
		epoch.Error += squaredError(dream[below[0]], batch[below[0]]) * float64(size) / float64(data.Len())
		m.track(batch)
		left := 1 - (float64(number)+passed)/float64(r.Plan.Pretraining)
		climber.climbScaled(batch, dream, float32(pretrainingRate*min(1, 3*left)))
	})
	for _, c := range below {
		if layer := &m.Layers[c]; data[c].Rows == 0 {
			if layer.Bias, r.Chains[c].Data = r.Chains[c].Data, layer.Bias; number == r.Plan.Pretraining-1 {
				kernel.Axpy(layer.Bias, 1, r.Chains[c].Data)
				linear.Scale(layer.Bias, 0.5)
			}
		}
	}
	if number == r.Plan.Pretraining-1 {
		r.Chains, r.lower = nil, nil
	}
	return epoch, err
}

const pretrainingRate = 0.05

// represent returns what the layers up to a pretrained one make of the data.
func (r *Run) represent(data State, l int) kernel.Matrix {
	if r.lower == nil {
		r.lower = make(State, len(data))
	}
	if r.lower[l].Rows > 0 {
		return r.lower[l]
	}
	m, s := r.Machine, slices.Clone(data)
	for k := range l + 1 {
		if data[k].Rows > 0 || !m.leadsTo(k, l) {
			continue
		}
		s[k] = kernel.NewMatrix(data.Len(), m.Layers[k].Size)
		for first := 0; first < data.Len(); first += batchSize {
			m.upwards(s.Slice(first, min(first+batchSize, data.Len())), k)
		}
	}
	r.lower[l] = s[l]
	return s[l]
}

// leadsTo reports whether layer k is l or lies below it.
func (m *Machine) leadsTo(k, l int) bool {
	for k >= 0 && k != l {
		k = m.Layers[k].Parent
	}
	return k == l
}
