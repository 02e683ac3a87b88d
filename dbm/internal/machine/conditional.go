package machine

import (
	"context"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Prior takes the place of a machine's own distribution over its top layer.
type Prior interface {
	// Tilt adds to field the log of how much likelier each top unit is for an item than for most.
	Tilt(item int, field []float32)
	// Take hears the top state that was drawn for an item.
	Take(item int, state []float32)
}

// TuneConditional passes once over some items of a machine of one path. It draws each one's top
// state from its posterior under the prior, and climbs the likelihood of the item given that
// state, by contrastive divergence.
func (m *Machine) TuneConditional(ctx context.Context, visible kernel.Matrix, rows []int, prior Prior, rate float64, dice *Dice) error {
	const size, rounds, steps = 100, 5, 3
	top, inf, climber := m.Top(), m.newInference(size), m.newClimber(2*size)
	order := dice.Perm(len(rows))
	for first := 0; first < len(order); first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		items, given := order[first:min(first+size, len(order))], make(State, len(m.Layers))
		picked := make([]int, len(items))
		inf.tilt = kernel.NewMatrix(len(items), m.Layers[top].Size)
		for i, item := range items {
			picked[i] = rows[item]
			copy(inf.tilt.Row(i), m.Layers[top].Bias)
			prior.Tilt(item, inf.tilt.Row(i))
		}
		given[0] = linear.Pick(visible, picked)
		posterior := inf.run(given, rounds)
		chains := m.NewChains(posterior.Clone(), dice)
		for l := 1; l <= top; l++ {
			m.Layers[l].draws(chains.State[l], posterior[l], dice)
		}
		for i, item := range items {
			prior.Take(item, chains.State[top].Row(i))
		}
		chains.Clamped[top], chains.Means[top], posterior[top] = true, chains.State[top], chains.State[top]
		for range steps {
			chains.Step(nil, false)
		}
		climber.climb(posterior, chains.smoothed(), float32(rate*float64(len(items))/size))
	}
	return nil
}
