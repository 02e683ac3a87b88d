package hierprior

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Evidence returns the log marginal likelihood of some classes' data, given that
// they form one whole group. It must not depend on their order, nor keep the slice.
type Evidence func(classes []int) float64

// Sampler is a Markov chain over trees whose stationary distribution is the
// Chinese restaurant process times the evidence of every group. It is not safe
// for concurrent use.
type Sampler struct {
	evidence Evidence
	logGamma float64
	rng      *rand.Rand
	groups   [][]int   // never holds an empty group between moves
	scores   []float64 // score of each group
	classes  int
}

// NewSampler starts a chain at the given tree. A larger concentration, which
// must be positive, favours more groups.
func NewSampler(start Tree, evidence Evidence, concentration float64, seed uint64) *Sampler {
	s := &Sampler{
		evidence: evidence,
		logGamma: math.Log(concentration),
		rng:      rand.New(rand.NewPCG(seed, 0x7ee)),
		classes:  len(start),
	}
	for _, members := range NewTree(start).Groups() {
		s.open(members)
	}
	return s
}

// Tree returns the chain's state.
func (s *Sampler) Tree() Tree {
	labels := make([]int, s.classes)
	for g, members := range s.groups {
		for _, c := range members {
			labels[c] = g
		}
	}
	return NewTree(labels)
}

// Sweep reseats every class by Gibbs sampling, then tries as many split-merge
// moves. In many dimensions single classes never leave a good group, so only the
// latter can divide one.
func (s *Sampler) Sweep() {
	for c := range s.classes {
		s.reseat(c)
	}
	if s.classes > 1 {
		for range s.classes {
			s.splitOrMerge()
		}
	}
}

// Best runs the given number of sweeps and returns the most probable tree that
// the chain stood at, its present one included.
func (s *Sampler) Best(ctx context.Context, sweeps int) (Tree, error) {
	best, top := s.Tree(), floats.Sum(s.scores)
	for range sweeps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.Sweep()
		if now := floats.Sum(s.scores); now > top {
			best, top = s.Tree(), now
		}
	}
	return best, nil
}

// score is a group's factor in the unnormalised log posterior.
func (s *Sampler) score(members []int) float64 {
	seating, _ := math.Lgamma(float64(len(members)))
	return s.logGamma + seating + s.evidence(members)
}

func (s *Sampler) open(members []int) {
	s.groups = append(s.groups, members)
	s.scores = append(s.scores, s.score(members))
}

// set replaces the members of group g, and closes the group if there are none.
func (s *Sampler) set(g int, members []int) {
	if len(members) == 0 {
		s.groups = slices.Delete(s.groups, g, g+1)
		s.scores = slices.Delete(s.scores, g, g+1)
		return
	}
	s.groups[g], s.scores[g] = members, s.score(members)
}

func (s *Sampler) groupOf(c int) int {
	return slices.IndexFunc(s.groups, func(members []int) bool { return slices.Contains(members, c) })
}

func (s *Sampler) reseat(c int) {
	from := s.groupOf(c)
	s.set(from, slices.DeleteFunc(s.groups[from], func(m int) bool { return m == c }))

	gains := make([]float64, len(s.groups)+1)
	var with []int
	for g, members := range s.groups {
		with = append(append(with[:0], members...), c)
		gains[g] = s.score(with) - s.scores[g]
	}
	gains[len(s.groups)] = s.score([]int{c})
	if to := s.choose(gains); to < len(s.groups) {
		s.set(to, append(s.groups[to], c))
	} else {
		s.open([]int{c})
	}
}

// choose draws an index in proportion to exp(logWeights).
func (s *Sampler) choose(logWeights []float64) int {
	total, u := floats.LogSumExp(logWeights), s.rng.Float64()
	for i, w := range logWeights {
		if u -= math.Exp(w - total); u < 0 {
			return i
		}
	}
	return floats.MaxIdx(logWeights)
}

// splitOrMerge is a Metropolis-Hastings move on the groups of two random
// classes. A split deals the other members out one by one, each to the side that
// suits it; a merge is weighed by the chance that such a deal would undo it.
func (s *Sampler) splitOrMerge() {
	i := s.rng.IntN(s.classes)
	j := (i + 1 + s.rng.IntN(s.classes-1)) % s.classes
	gi, gj := s.groupOf(i), s.groupOf(j)
	all := slices.Clone(s.groups[gi])
	if gi != gj {
		all = append(all, s.groups[gj]...)
	}
	s.rng.Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
	logU := math.Log(s.rng.Float64())

	if gi == gj {
		sides, logDeal := s.deal(i, j, all, nil)
		if logU < s.score(sides[0])+s.score(sides[1])-s.scores[gi]-logDeal {
			s.set(gi, sides[0])
			s.open(sides[1])
		}
		return
	}
	gain := s.score(all) - s.scores[gi] - s.scores[gj]
	if logU >= gain { // the deal's probability can only lower the ratio
		return
	}
	if _, logDeal := s.deal(i, j, all, s.groups[gj]); logU < gain+logDeal {
		s.set(gi, all)
		s.set(gj, nil)
	}
}

// deal divides classes between the sides of i and j, and returns the log
// probability of doing so. If withJ is given, it dictates j's side.
func (s *Sampler) deal(i, j int, classes, withJ []int) (sides [2][]int, logProb float64) {
	sides = [2][]int{{i}, {j}}
	scores := [2]float64{s.score(sides[0]), s.score(sides[1])}
	for _, c := range classes {
		if c == i || c == j {
			continue
		}
		gains := []float64{
			s.score(append(sides[0], c)) - scores[0],
			s.score(append(sides[1], c)) - scores[1],
		}
		side := 0
		if withJ == nil {
			side = s.choose(gains)
		} else if slices.Contains(withJ, c) {
			side = 1
		}
		logProb += gains[side] - floats.LogSumExp(gains)
		sides[side] = append(sides[side], c)
		scores[side] += gains[side]
	}
	return sides, logProb
}
