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
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// terms numbers the summands of the presence weights: the global one, then one
// for each group, each view and each class.
type terms struct{ groups, views int }

const globalTerm = 0

func (n terms) group(g int) int { return 1 + g }
func (n terms) view(v int) int  { return 1 + n.groups + v }
func (n terms) class(c int) int { return 1 + n.groups + n.views + c }

// globalVariance is 0 where there is nothing to share, and for parts, which have no match across groups.
func (p *Problem) globalVariance() float64 {
	if !p.Global || len(p.Model.Views) == 1 || p.Model.Stages[p.Model.Last()].Layout.Deformations > 0 {
		return 0
	}
	return tuning.globalVariance
}

// presence holds the weights of some groups: by view and by group, others empty. It is a wire type.
type presence struct {
	Views   []wire.Map `json:"views"`
	Offsets []wire.Map `json:"offsets"`
}

// span is the groups from first up to end.
type span struct{ first, end int }

func (s span) holds(group int) bool { return s.first <= group && group < s.end }

func (p *Problem) fitPresences(ctx context.Context, run *job.Run, fits []*classifier.Model, byGroup [][]*propose.Sample) error {
	parts := byGroup // without a global term, each group is a problem of its own
	if p.globalVariance() > 0 {
		parts = [][]*propose.Sample{slices.Concat(byGroup...)}
	}
	step := run.Step("presence")
	run.Begin(p.Label, len(fits)*len(parts), 2*p.Share/3)
	return parallel.For(ctx, run.Jobs, len(fits)*len(parts), func(_, i int) error {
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
}

// fitPresence fits some groups to their samples outside a fold. A positive counts for its own
// class, and a negative against the class that it would be taken for, so the model's sibling
// discriminants must be in place.
func (p *Problem) fitPresence(ctx context.Context, m *classifier.Model, fold int, groups span, samples []*propose.Sample, seed uint64) (presence, error) {
	stage, n := &m.Stages[m.Last()], terms{len(m.Groups), len(m.Views)}
	problem := hierprior.Problem{Variances: make([]float64, n.class(len(p.Set.Classes))), Features: stage.Layout.Len}
	problem.Variances[globalTerm] = p.globalVariance()
	paths := make([][][]int, len(m.Views)) // by view and class within the group
	for v, view := range m.Views {
		if !groups.holds(view.Group) || view.Reflected {
			continue
		}
		siblings := m.Groups[view.Group].Classes
		problem.Variances[n.group(view.Group)], problem.Variances[n.view(v)] = tuning.groupVariance, tuning.viewVariance
		for _, c := range siblings {
			if len(siblings) > 1 {
				problem.Variances[n.class(c)] = tuning.classVariance
			}
			paths[v] = append(paths[v], []int{globalTerm, n.group(view.Group), n.view(v), n.class(c)})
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
		e.Path = paths[m.Views.Original(s.View)][sibling]
		problem.Examples = append(problem.Examples, e)
	}
	solution, err := problem.Solve(ctx, seed)
	if err != nil {
		return presence{}, err
	}
	out := presence{make([]wire.Map, len(m.Views)), make([]wire.Map, len(m.Groups))}
	for v, view := range m.Views {
		if paths[v] != nil {
			sum := solution.Sum(globalTerm, n.group(view.Group), n.view(v))
			out.Views[v] = wire.Map{Weights: sum.Weights, Bias: []float32{sum.Bias}}
			stage.BoundDeformations(linear.Map(out.Views[v]))
		}
	}
	for g := groups.first; g < groups.end; g++ {
		for _, c := range m.Groups[g].Classes {
			if own := solution.Terms[n.class(c)]; len(m.Groups[g].Classes) > 1 {
				(*linear.Map)(&out.Offsets[g]).Append(own.Weights, own.Bias)
			}
		}
	}
	return out, nil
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
