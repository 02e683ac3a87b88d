package machine

import (
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/linear"
)

// Auto is Gibbs sampling until the chains are found stuck in their modes, and then CAST, on a ladder
// that is long enough to melt those and has few enough levels to be walked quickly.
const Auto temper.Kind = "auto"

// sampler returns that of an epoch, which goes on from the one before.
func (r *Run) sampler(data State, chains *Chains, epoch int) (*temper.Sampler[*Chains], error) {
	plan := r.Plan
	o := temper.Options{Kind: plan.Sampler, Levels: plan.Levels, Lowest: plan.Lowest, LeastGain: 0.1, Seed: chains.dice.Uint64()}
	if plan.Sampler == Auto {
		if o.Kind = temper.Gibbs; r.Walkers != nil || r.probes(epoch) && r.Machine.stuck(data, NewDice(plan.Seed, 1<<22+uint64(epoch))) {
			o.Kind, o.Levels, o.Lowest = temper.CAST, 8, 0.2
		}
	} else if plan.Acceptance > 0 && plan.Sampler != temper.Gibbs && epoch > 0 {
		o.Lowest = r.History[len(r.History)-1].Sampler.LowestFor(plan.Acceptance)
	}
	return temper.Resume(chains, o, withStates(r.Walkers, func(s State) *Chains { return r.Machine.NewChains(s, chains.dice) }))
}

// probes reports whether an epoch is the first after another tenth of the training. Past the half, the
// rate is too low for a better sampler to mend much.
func (r *Run) probes(epoch int) bool {
	all := r.Plan.Epochs
	return epoch > 0 && 2*epoch <= all && 10*epoch/all > 10*(epoch-1)/all
}

// stuck reports whether Gibbs chains that start at items remember much of those, and have all but
// ceased to forget. The gradient is then blind to the weights of the modes.
func (m *Machine) stuck(data State, dice *Dice) bool {
	const count, early, late = 100, 10, 100
	chains := m.NewChains(m.StatesNear(data, count, dice), dice)
	start, others := chains.State.Clone()[0], dice.Perm(count)
	memoryAfter := func(steps int) float64 {
		for range steps {
			chains.Step(nil, false)
		}
		return 1 - squaredError(start, chains.State[0])/squaredError(linear.Pick(start, others), chains.State[0])
	}
	first, last := memoryAfter(early), memoryAfter(late-early)
	return last > 0.3 && last > 0.9*first
}

// withStates returns walkers, if any, with their states in another form.
func withStates[A, B any](w *temper.Walkers[A], convert func(A) B) *temper.Walkers[B] {
	if w == nil {
		return nil
	}
	return &temper.Walkers[B]{States: convert(w.States), Levels: w.Levels, LogWeights: w.LogWeights, Lowest: w.Lowest, Walked: w.Walked}
}
