// Package temper samples from any energy model, with chains that cross between its modes
// by way of higher temperatures.
//
// A model gives a ladder of distributions p_beta(x) = h(x) exp(beta f(x)) / Z(beta), where
// f is minus the energy and beta = 1 is the target. The samplers are
//
//	gibbs        the model's own transition at beta = 1
//	transitions  tempered transitions (Neal, 1996): down the ladder and up again, accepted or
//	             rejected as a whole
//	simulated    simulated tempering: each chain walks the ladder, under weights from a pilot run
//	adaptive     the same with Wang-Landau weights, which rise where a chain stays
//	cast         coupled adaptive simulated tempering (Salakhutdinov, 2010): each Gibbs
//	             chain has an adaptive twin
//
// In cast, the two exchange states whenever the twin stands at beta = 1. The paper copies
// the twin's latest such state at intervals, which favours the states that long excursions
// start from; the exchange leaves the target exactly invariant.
package temper

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Chains is a batch of states of one model. C is the implementing type.
type Chains[C any] interface {
	Len() int
	// Step moves each chain i by a transition that leaves p_beta[i] invariant. With reverse,
	// it is that transition's time reversal: for Gibbs sampling, the blocks in the other order.
	Step(beta []float64, reverse bool)
	// LogDensity sets dst[i] to f of chain i.
	LogDensity(dst []float64)
	// Clone returns chains with copies of the states.
	Clone() C
	// Set copies into chain i the state of another batch's chain j.
	Set(i int, from C, j int)
}

// Kind names a sampler.
type Kind string

// The samplers.
const (
	Gibbs       Kind = "gibbs"
	Transitions Kind = "transitions"
	Simulated   Kind = "simulated"
	Adaptive    Kind = "adaptive"
	CAST        Kind = "cast"
)

// Kinds lists the samplers.
func Kinds() []Kind { return []Kind{Gibbs, Transitions, Simulated, Adaptive, CAST} }

// Options are the settings of a [Sampler]. The zero value is Gibbs sampling.
type Options struct {
	Kind Kind
	// Levels is the number of betas, by default 20. They run evenly from 1 down to Lowest,
	// by default 0.9.
	Levels int
	Lowest float64
	// LeastGain is where Wang-Landau's steps stop shrinking. Leave it 0 for a fixed model,
	// and give about 0.1 for one that is being trained.
	LeastGain float64
	Seed      uint64
}

// Stats tells how a sampler has fared.
type Stats struct {
	// Acceptance is the share of tempered transitions, or of moves between levels, that
	// were accepted. It is 1 for Gibbs.
	Acceptance float64 `json:"acceptance"`
	// Betas lists the levels, and Occupancy the share of the tempered steps taken at each.
	Betas     []float64 `json:"betas"`
	Occupancy []float64 `json:"occupancy"`
	// Steps counts the calls of Step.
	Steps int `json:"steps"`
}

// LowestFor returns the lowest beta at which as many levels would have some acceptance, judging by
// this one. It moves the ladder's length by at most a factor of 2. If the log ratios of moves are
// normal, the acceptance is erfc of a multiple of that length.
func (s Stats) LowestFor(acceptance float64) float64 {
	const shortest, longest = 1e-4, 0.9
	factor := math.Erfcinv(acceptance) / math.Erfcinv(min(s.Acceptance, 0.999))
	return 1 - min(max((1-s.Betas[len(s.Betas)-1])*min(max(factor, 0.5), 2), shortest), longest)
}

// Sampler advances a batch of chains. It is not safe for concurrent use.
type Sampler[C Chains[C]] struct {
	Options
	chains, spare C
	walkers       *walkers[C]
	betas         []float64
	rng           *rand.Rand

	beta, density   []float64 // by chain
	visits          []float64 // by level
	tried, accepted float64
	steps           int
}

// New returns a sampler that changes chains in place.
func New[C Chains[C]](chains C, options Options) (*Sampler[C], error) {
	return Resume(chains, options, nil)
}

// Resume is [New], but goes on from a copy of an earlier sampler's walkers, if any. They need hundreds of
// steps to get down the ladder and up again.
func Resume[C Chains[C]](chains C, options Options, from *Walkers[C]) (_ *Sampler[C], err error) {
	options.Kind, options.Levels, options.Lowest = cmp.Or(options.Kind, Gibbs), cmp.Or(options.Levels, 20), cmp.Or(options.Lowest, 0.9)
	switch {
	case !slices.Contains(Kinds(), options.Kind):
		return nil, fmt.Errorf("there is no sampler %q; choose from %v", options.Kind, Kinds())
	case options.Levels < 2 || !(options.Lowest > 0 && options.Lowest < 1):
		return nil, fmt.Errorf("tempering needs 2 levels or more, and a lowest beta between 0 and 1")
	}
	s := &Sampler[C]{
		Options: options, chains: chains, betas: []float64{1}, rng: rand.New(rand.NewPCG(options.Seed, 0x7e9)),
		beta: make([]float64, chains.Len()), density: make([]float64, chains.Len()),
	}
	if options.Kind != Gibbs {
		for k := 1; k < options.Levels; k++ {
			s.betas = append(s.betas, 1-(1-options.Lowest)*float64(k)/float64(options.Levels-1))
		}
		s.spare = chains.Clone()
	}
	s.visits = make([]float64, len(s.betas))
	if options.Kind != Gibbs && options.Kind != Transitions {
		if s.walkers, err = newWalkers(s, from); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Advance replaces the chains by new samples at beta = 1. That takes one step for gibbs, two
// for cast, about one a level for simulated and adaptive, and two a level for transitions.
func (s *Sampler[C]) Advance() {
	switch s.Kind {
	case Gibbs:
		s.stepAt(s.chains, 0, false)
		s.visits[0]++
	case Transitions:
		s.transition()
	case Simulated, Adaptive:
		s.walkers.collect()
	case CAST:
		s.stepAt(s.chains, 0, false)
		s.walkers.walk()
		s.walkers.exchange()
	}
}

// Retune estimates the levels' weights anew. Simulated tempering needs that now and then if
// the model changes; the other samplers ignore it.
func (s *Sampler[C]) Retune() {
	if s.Kind == Simulated {
		s.walkers.pilot()
	}
}

// Stats returns the figures so far.
func (s *Sampler[C]) Stats() Stats {
	stats := Stats{Acceptance: 1, Betas: slices.Clone(s.betas), Steps: s.steps}
	if s.tried > 0 {
		stats.Acceptance = s.accepted / s.tried
	}
	total := 0.0
	for _, n := range s.visits {
		total += n
	}
	for _, n := range s.visits {
		stats.Occupancy = append(stats.Occupancy, n/max(total, 1))
	}
	return stats
}

func (s *Sampler[C]) stepAt(chains C, level int, reverse bool) {
	for i := range s.beta {
		s.beta[i] = s.betas[level]
	}
	chains.Step(s.beta, reverse)
	s.steps++
}

func (s *Sampler[C]) accept(logRatio float64) bool {
	s.tried++
	if -s.rng.ExpFloat64() < logRatio {
		s.accepted++
		return true
	}
	return false
}

func copyAll[C Chains[C]](to, from C) {
	for i := range to.Len() {
		to.Set(i, from, i)
	}
}

// transition is a Gibbs step, and then a tempered transition. With x_k the state before the
// step at level k going down, and y_k the state after its reversal going up, it accepts by
//
//	sum over k >= 1 of (beta_k - beta_(k-1)) (f(x_k) - f(y_k)).
func (s *Sampler[C]) transition() {
	s.stepAt(s.chains, 0, false)
	s.visits[0]++
	copyAll(s.spare, s.chains)
	logRatios := make([]float64, s.chains.Len())
	weigh := func(k int, sign float64) {
		s.visits[k]++
		s.spare.LogDensity(s.density)
		for i, f := range s.density {
			logRatios[i] += sign * (s.betas[k] - s.betas[k-1]) * f
		}
	}
	for k := 1; k < len(s.betas); k++ {
		weigh(k, 1)
		s.stepAt(s.spare, k, false)
	}
	for k := len(s.betas) - 1; k >= 1; k-- {
		s.stepAt(s.spare, k, true)
		weigh(k, -1)
	}
	for i, logRatio := range logRatios {
		if s.accept(logRatio) {
			s.chains.Set(i, s.spare, i)
		}
	}
}
