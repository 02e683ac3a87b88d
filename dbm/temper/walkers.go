package temper

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Walkers are the chains that walk the ladder under simulated, adaptive and cast. Chain i stands at
// Levels[i], and samples p_beta(x) / exp(LogWeights[i][level]) over both.
type Walkers[C any] struct {
	States     C
	Levels     []int
	LogWeights [][]float64
	// Lowest is the beta of the ladder that the weights are for, and Walked counts the steps.
	Lowest float64
	Walked int
}

type walkers[C Chains[C]] struct {
	*Sampler[C]
	states     C
	levels     []int
	logWeights [][]float64
	walked     int
}

func newWalkers[C Chains[C]](s *Sampler[C], from *Walkers[C]) (*walkers[C], error) {
	n := s.chains.Len()
	if from == nil {
		from = &Walkers[C]{States: s.chains, Levels: make([]int, n), LogWeights: slices.Repeat([][]float64{make([]float64, s.Levels)}, n)}
	}
	if from.States.Len() != n || len(from.Levels) != n || len(from.LogWeights) != n {
		return nil, fmt.Errorf("the walkers are not those of %d chains", n)
	}
	w := &walkers[C]{Sampler: s, states: from.States.Clone(), levels: slices.Clone(from.Levels), walked: from.Walked}
	for i, weights := range from.LogWeights {
		if len(weights) != s.Levels || w.levels[i] < 0 || w.levels[i] >= s.Levels {
			return nil, fmt.Errorf("the walkers are not those of %d levels", s.Levels)
		}
		w.logWeights = append(w.logWeights, slices.Clone(weights))
	}
	if from.Lowest != s.Lowest {
		w.walked = 0
		w.pilot()
	}
	return w, nil
}

// Walkers returns what [Resume] needs, which is valid until the next advance. It is nil for gibbs and transitions.
func (s *Sampler[C]) Walkers() *Walkers[C] {
	w := s.walkers
	if w == nil {
		return nil
	}
	return &Walkers[C]{States: w.states, Levels: w.levels, LogWeights: w.logWeights, Lowest: s.Lowest, Walked: w.walked}
}

// pilot sets the weights to estimates of log Z, whose slope in beta is the mean of f.
func (w *walkers[C]) pilot() {
	copyAll(w.spare, w.chains)
	last := 0.0
	for k := range w.betas {
		for range 2 {
			w.stepAt(w.spare, k, false)
		}
		w.spare.LogDensity(w.density)
		mean := stat.Mean(w.density, nil)
		for _, weights := range w.logWeights {
			if weights[k] = 0; k > 0 {
				weights[k] = weights[k-1] + (w.betas[k]-w.betas[k-1])*(mean+last)/2
			}
		}
		last = mean
	}
}

// walk takes a step at each chain's level, and then proposes a neighbouring level.
func (w *walkers[C]) walk() {
	for i, level := range w.levels {
		w.beta[i] = w.betas[level]
		w.visits[level]++
	}
	w.states.Step(w.beta, false)
	w.states.LogDensity(w.density)
	w.steps, w.walked = w.steps+1, w.walked+1
	gain := max(w.LeastGain, 1/(2+float64(w.walked)/float64(len(w.betas))))
	for i, from := range w.levels {
		// An end has one neighbour, which it always proposes.
		ways := func(level int) float64 { return float64(min(level, 1) + min(len(w.betas)-1-level, 1)) }
		to, weights := from+1, w.logWeights[i]
		if to == len(w.betas) || from > 0 && w.rng.IntN(2) == 0 {
			to = from - 1
		}
		if w.accept((w.betas[to]-w.betas[from])*w.density[i] + weights[from] - weights[to] + math.Log(ways(from)/ways(to))) {
			w.levels[i] = to
		}
		if w.Kind != Simulated {
			weights[w.levels[i]] += gain
		}
	}
}

// collect walks until there have been as many visits to beta = 1 as there are chains.
func (w *walkers[C]) collect() {
	const patience = 20 // times the usual number of steps
	for filled, steps := 0, 0; filled < w.chains.Len(); steps++ {
		if steps == patience*len(w.betas) { // the weights no longer fit the model
			w.pilot()
			return
		}
		w.walk()
		for _, i := range w.rng.Perm(len(w.levels)) {
			if w.levels[i] == 0 && filled < w.chains.Len() {
				w.chains.Set(filled, w.states, i)
				filled++
			}
		}
	}
}

// exchange swaps each chain with its twin, if that stands at beta = 1.
func (w *walkers[C]) exchange() {
	for i, level := range w.levels {
		if level == 0 {
			w.spare.Set(i, w.chains, i)
			w.chains.Set(i, w.states, i)
			w.states.Set(i, w.spare, i)
		}
	}
}
