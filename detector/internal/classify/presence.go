package classify

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// presence holds the weights of some groups: by view and by group, others empty. It is a wire type.
type presence struct {
	Views   []wire.Map `json:"views"`
	Offsets []wire.Map `json:"offsets"`
	// Stopped is set if the solver ran out of epochs.
	Stopped bool `json:"stopped,omitempty"`
}

// span is the groups from first up to end.
type span struct{ first, end int }

func (s span) holds(group int) bool { return s.first <= group && group < s.end }

func (p *Problem) fitPresences(ctx context.Context, run *job.Run, fits []*classifier.Model, byGroup [][]*propose.Sample) error {
	parts := byGroup // without a global term, each group is a problem of its own
	if p.globalShare() > 0 {
		parts = [][]*propose.Sample{slices.Concat(byGroup...)}
	}
	step := run.Step("presence")
	run.Begin(p.Label, len(fits)*len(parts), 2*p.Share/3)
	stopped := make([]bool, len(fits)*len(parts))
	err := parallel.For(ctx, run.Jobs, len(stopped), func(_, i int) error {
		defer run.Advance(1)
		m, fold, k := fits[i%len(fits)], p.LeftOut[i%len(fits)], i/len(fits)
		groups := span{k, k + 1}
		if len(parts) == 1 {
			groups.end = len(byGroup)
		}
		weights, err := job.Remember(step, i, func() (presence, error) { return p.fitPresence(ctx, m, fold, groups, parts[k], run.Seed) })
		if err != nil {
			return err
		}
		stage := &m.Stages[m.Last()]
		stopped[i] = weights.Stopped && fold == NoFold
		for v, view := range m.Views {
			if groups.holds(view.Group) {
				stage.Views[v].Presence = linear.Map(weights.Views[v])
			}
		}
		for g := groups.first; g < groups.end; g++ {
			stage.Groups[g].Offsets = linear.Map(weights.Offsets[g])
		}
		return nil
	})
	if slices.Contains(stopped, true) {
		run.Warn("the fit of the class weights did not converge, so they may be poorer than they could be; look for boxes that are missing or wrongly named")
	}
	return err
}

// fitPresence fits some groups to their samples outside a fold. A positive counts for its own
// class, and a negative against the class that it would be taken for, so the model's sibling
// discriminants must be in place.
func (p *Problem) fitPresence(ctx context.Context, m *classifier.Model, fold int, groups span, samples []*propose.Sample, seed uint64) (presence, error) {
	stage := &m.Stages[m.Last()]
	problem := hierprior.Problem{Variances: p.variances(), Features: stage.Layout.Len}
	paths := make([][][]int, len(m.Views)) // by view and class within the group
	for v, view := range m.Views {
		if groups.holds(view.Group) && !view.Reflected {
			paths[v] = wire.Each(m.Groups[view.Group].Classes, func(c int) []int { return p.path(v, c) })
		}
	}
	weights, costs := p.positiveWeights(samples), p.costs(samples)
	var logOdds []float32
	for _, s := range samples {
		if p.Set.Photos[s.Photo].Fold == fold {
			continue
		}
		g := m.Views[s.View].Group
		e := hierprior.Example{Features: s.Features, Cost: float32(costs[g]) * s.Weight, Positive: s.Positive}
		var sibling int
		if e.Positive {
			sibling, e.Cost = slices.Index(m.Groups[g].Classes, s.Class), float32(costs[g]*weights[s.Class])
		} else {
			logOdds, sibling = stage.Groups[g].Compare(logOdds[:0], s.Features[:stage.Layout.Common])
		}
		if p.Set.Photos[s.Photo].Guessed {
			e.Cost *= tuning.guessedWeight
		}
		e.Path = paths[m.Views.Original(s.View)][sibling]
		problem.Examples = append(problem.Examples, e)
	}
	solution, err := problem.Solve(ctx, seed)
	if err != nil {
		return presence{}, err
	}
	out := presence{make([]wire.Map, len(m.Views)), make([]wire.Map, len(m.Groups)), !solution.Converged}
	for v, view := range m.Views {
		if paths[v] != nil {
			out.Views[v], out.Offsets[view.Group] = divide(solution, paths[v], p.Prior.Shared[p.Prior.Groups[m.Groups[view.Group].Classes[0]]] > 0)
			stage.BoundDeformations(linear.Map(out.Views[v]))
		}
	}
	return out, nil
}

// divide returns the weights that a view's classes have in common, and each one's offset from them.
// Parts are placed by the former, so classes that share no group term have their mean there.
func divide(s hierprior.Solution, paths [][]int, sharing bool) (common, offsets wire.Map) {
	last := len(paths[0]) - 1
	if len(paths) == 1 {
		sum := s.Sum(paths[0]...)
		return wire.Map{Weights: sum.Weights, Bias: []float32{sum.Bias}}, offsets
	}
	sum, mean := s.Sum(paths[0][:last]...), s.Sum(wire.Each(paths, func(path []int) int { return path[last] })...)
	share := float32(0)
	if !sharing {
		share = 1 / float32(len(paths))
	}
	kernel.Axpy(sum.Weights, share, mean.Weights)
	for _, path := range paths {
		own := s.Sum(path[last])
		kernel.Axpy(own.Weights, -share, mean.Weights)
		(*linear.Map)(&offsets).Append(own.Weights, own.Bias-share*mean.Bias)
	}
	return wire.Map{Weights: sum.Weights, Bias: []float32{sum.Bias + share*mean.Bias}}, offsets
}

// costs returns the cost of an error in each group.
func (p *Problem) costs(samples []*propose.Sample) []float64 {
	costs := make([]float64, len(p.Model.Groups))
	for _, s := range samples {
		costs[p.Model.Views[s.View].Group] += float64(s.Weight)
	}
	for g, negatives := range costs {
		costs[g] = p.Model.Stages[p.Model.Last()].Layout.Cost * math.Sqrt(tuning.fewNegatives/max(negatives, tuning.fewNegatives))
	}
	return costs
}

// positiveWeights returns the weight of one positive of each class.
func (p *Problem) positiveWeights(samples []*propose.Sample) []float64 {
	weights := make([]float64, len(p.Set.Classes))
	for _, s := range samples {
		if s.Positive {
			weights[s.Class]++
		}
	}
	for c := range weights {
		boxes := float64(p.Set.Classes[c].Training)
		weights[c] = tuning.positiveWeight * max(boxes, math.Sqrt(tuning.rareBoxes*boxes)) / max(weights[c], 1)
	}
	return weights
}
