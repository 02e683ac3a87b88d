package classify

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// presence holds the weights of some groups: by view and by group, others empty. It is a wire type.
type presence struct {
	Views   []wire.Map `json:"views"`
	Offsets []wire.Map `json:"offsets"`
	// Stopped is set if the solver ran out of epochs.
	Stopped bool `json:"stopped,omitempty"`
}

// presenceProblem is what the presence weights of some groups need beside their samples. It is a wire type.
type presenceProblem struct {
	Seed    uint64 `json:"seed"`
	LeftOut []int  `json:"left_out"`
	// The siblings are told apart by the first Common of the Features.
	Features  int       `json:"features"`
	Common    int       `json:"common"`
	Variances []float64 `json:"variances"`
	// Of the model's Groups, those from First up to End are fitted.
	First  int             `json:"first"`
	End    int             `json:"end"`
	Groups []presenceGroup `json:"groups"`
	Views  []presenceView  `json:"views"`
	// Weights has that of one positive of each class. Folds and Guessed have an entry for each photo.
	Weights []float64 `json:"weights"`
	Folds   []int     `json:"folds"`
	Guessed []bool    `json:"guessed"`
}

type presenceGroup struct {
	Classes []int   `json:"classes"`
	Cost    float64 `json:"cost"`
	Sharing bool    `json:"sharing"`
	// Siblings has the discriminant of each fit.
	Siblings []wire.Map `json:"siblings"`
}

type presenceView struct {
	Group    int `json:"group"`
	Original int `json:"original"`
	// Paths has the terms of each class of the group, unless the view is a reflection.
	Paths [][]int `json:"paths"`
}

type presenceInput = job.Input[presenceProblem, *propose.Sample]

var presenceFitting = job.NewCalculation("presence", presenceProblem.fit)

func (p presenceProblem) holds(group int) bool { return p.First <= group && group < p.End }

// fitPresences needs the fits' sibling discriminants to be in place.
func (p *Problem) fitPresences(ctx context.Context, run *job.Run, fits []*classifier.Model, byGroup [][]*propose.Sample) error {
	all := slices.Concat(byGroup...)
	whole := p.presenceProblem(fits, all, run.Seed)
	problems := []presenceInput{{Problem: whole, Items: all}}
	if p.globalShare() == 0 { // each group is then a problem of its own
		problems = nil
		for g, samples := range byGroup {
			own := whole
			own.First, own.End = g, g+1
			problems = append(problems, presenceInput{Problem: own, Items: samples})
		}
	}
	run.Begin(p.Label, len(fits)*len(problems), 2*p.Share/3)
	var stopped atomic.Bool
	err := presenceFitting.Run(ctx, run, problems, len(fits), p.worthAQueue(), func(k, i int, weights presence) {
		m, own := fits[i], problems[k].Problem
		stage := &m.Stages[m.Last()]
		for v, view := range m.Views {
			if own.holds(view.Group) {
				if stage.Views[v].Presence = linear.Map(weights.Views[v]); !view.Reflected {
					stage.BoundDeformations(stage.Views[v].Presence)
				}
			}
		}
		for g := own.First; g < own.End; g++ {
			stage.Groups[g].Offsets = linear.Map(weights.Offsets[g])
		}
		if weights.Stopped && p.LeftOut[i] == NoFold {
			stopped.Store(true)
		}
	})
	if stopped.Load() {
		run.Warn("the fit of the class weights did not converge, so they may be poorer than they could be; look for boxes that are missing or wrongly named")
	}
	return err
}

// presenceProblem returns that of all the groups.
func (p *Problem) presenceProblem(fits []*classifier.Model, samples []*propose.Sample, seed uint64) presenceProblem {
	m := p.Model
	layout := m.Stages[m.Last()].Layout
	out := presenceProblem{
		Seed: seed, LeftOut: p.LeftOut, Features: layout.Len, Common: layout.Common, Variances: p.variances(),
		End: len(m.Groups), Views: make([]presenceView, len(m.Views)), Weights: p.positiveWeights(samples),
		Folds:   wire.Each(p.Set.Photos, func(p photos.Photo) int { return p.Fold }),
		Guessed: wire.Each(p.Set.Photos, func(p photos.Photo) bool { return p.Guessed }),
	}
	for g, cost := range p.costs(samples) {
		classes := m.Groups[g].Classes
		out.Groups = append(out.Groups, presenceGroup{
			Classes: classes, Cost: cost, Sharing: p.Prior.Shared[p.Prior.Groups[classes[0]]] > 0,
			Siblings: wire.Each(fits, func(fit *classifier.Model) wire.Map { return wire.Map(fit.Stages[m.Last()].Groups[g].Siblings) }),
		})
	}
	for v, view := range m.Views {
		if out.Views[v] = (presenceView{Group: view.Group, Original: m.Views.Original(v)}); !view.Reflected {
			out.Views[v].Paths = wire.Each(m.Groups[view.Group].Classes, func(c int) []int { return p.path(v, c) })
		}
	}
	return out
}

// fit makes the i-th fit, to the samples outside its fold. A positive counts for its own
// class, and a negative against the class that it would be taken for.
func (p presenceProblem) fit(ctx context.Context, samples []*propose.Sample, i int) (presence, error) {
	problem := hierprior.Problem{Variances: p.Variances, Features: p.Features}
	var logOdds []float32
	for _, s := range samples {
		if p.Folds[s.Photo] == p.LeftOut[i] {
			continue
		}
		view := p.Views[s.View]
		group := p.Groups[view.Group]
		e := hierprior.Example{Features: s.Features, Cost: float32(group.Cost) * s.Weight, Positive: s.Positive}
		var sibling int
		if e.Positive {
			sibling, e.Cost = slices.Index(group.Classes, s.Class), float32(group.Cost*p.Weights[s.Class])
		} else {
			siblings := classifier.GroupWeights{Siblings: linear.Map(group.Siblings[i])}
			logOdds, sibling = siblings.Compare(logOdds[:0], s.Features[:p.Common])
		}
		if p.Guessed[s.Photo] {
			e.Cost *= tuning.guessedWeight
		}
		e.Path = p.Views[view.Original].Paths[sibling]
		problem.Examples = append(problem.Examples, e)
	}
	solution, err := problem.Solve(ctx, p.Seed)
	if err != nil {
		return presence{}, err
	}
	out := presence{make([]wire.Map, len(p.Views)), make([]wire.Map, len(p.Groups)), !solution.Converged}
	for v, view := range p.Views {
		if p.holds(view.Group) && len(view.Paths) > 0 {
			out.Views[v], out.Offsets[view.Group] = divide(solution, view.Paths, p.Groups[view.Group].Sharing)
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
