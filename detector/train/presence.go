package train

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/linear"
)

// terms numbers the summands of the presence weights: the global one, then one
// for each group, each view and each class.
type terms struct{ groups, views int }

const globalTerm = 0

// The prior variances of the terms below the global one.
const groupVariance, viewVariance, classVariance = 0.6, 0.4, 0.3

func (n terms) group(g int) int { return 1 + g }
func (n terms) view(v int) int  { return 1 + n.groups + v }
func (n terms) class(c int) int { return 1 + n.groups + n.views + c }

// fitPresence sets m's presence weights from the samples outside one fold. A
// positive counts for its own class, and a negative against the class that it
// would be taken for, so m's sibling discriminants must be in place.
func (t *trainer) fitPresence(ctx context.Context, m *roots.Model, without int) error {
	n := terms{len(m.Groups), len(m.Views)}
	problem := hierprior.Problem{Variances: make([]float64, n.class(len(t.classes)))}
	problem.Variances[globalTerm] = t.globalVariance()
	paths := make([][][]int, len(m.Views)) // by view and class within the group
	for v, view := range m.Views {
		siblings := m.Groups[view.Group].Classes
		problem.Variances[n.group(view.Group)] = groupVariance
		problem.Variances[n.view(v)] = viewVariance
		for _, c := range siblings {
			if len(siblings) > 1 {
				problem.Variances[n.class(c)] = classVariance
			}
			paths[v] = append(paths[v], []int{globalTerm, n.group(view.Group), n.view(v), n.class(c)})
		}
	}
	weights := t.positiveWeights()
	const cost = 0.01
	var logOdds []float32
	for i := range t.samples {
		s := &t.samples[i]
		if s.role == roleUnsure || t.photos[s.photo].fold == without {
			continue
		}
		g := &m.Groups[m.Views[s.view].Group]
		e := hierprior.Example{Features: s.crop, Cost: float32(cost), Positive: s.role == roleObject}
		var sibling int
		if e.Positive {
			sibling, e.Cost = slices.Index(g.Classes, s.class), float32(cost*weights[s.class])
		} else {
			logOdds, sibling = g.Compare(logOdds[:0], s.crop)
		}
		e.Path = paths[s.view][sibling]
		problem.Examples = append(problem.Examples, e)
	}
	solution, err := problem.Solve(ctx, t.Seed)
	if err != nil {
		return err
	}
	for v := range m.Views {
		m.Views[v].Presence = asMap(solution.Sum(globalTerm, n.group(m.Views[v].Group), n.view(v)))
	}
	for i := range m.Groups {
		g := &m.Groups[i]
		g.Offsets = linear.Map{}
		if len(g.Classes) > 1 {
			for _, c := range g.Classes {
				g.Offsets.Append(solution.Terms[n.class(c)].Weights, solution.Terms[n.class(c)].Bias)
			}
		}
	}
	return nil
}

// positiveWeights returns the weight of one positive of each class. A class weighs
// by its boxes, however often they were cropped, and a rare one more than that.
func (t *trainer) positiveWeights() []float64 {
	weights := make([]float64, len(t.classes))
	for i := range t.samples {
		if t.samples[i].role == roleObject {
			weights[t.samples[i].class]++
		}
	}
	for c := range weights {
		boxes := float64(t.classes[c].taught)
		weights[c] = 2 * max(boxes, math.Sqrt(50*boxes)) / max(weights[c], 1)
	}
	return weights
}

// fitRefinement fits a group's last box regression.
func fitRefinement(positives []*sample) (linear.Map, error) {
	if len(positives) == 0 {
		return linear.Map{}, nil
	}
	var crops [][]uint8
	var corrections [][]float32
	for _, s := range atMost(positives, maxRegression) {
		crops, corrections = append(crops, s.crop), append(corrections, s.correction)
	}
	return linear.Ridge(crops, corrections, 30)
}
