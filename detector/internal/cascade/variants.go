package cascade

import (
	"context"
	"reflect"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/imaging"
)

// Variants runs a model and extensions of it over the same pictures, as when a benchmark adds
// classes in many ways. What they have in common is computed once: whatever the proposer can
// share, and the scores of views that are as in the first model. It is scratch space, and
// serves one call at a time.
type Variants struct {
	plans   []*Plan
	scorers []*Scorer
	// unchanged tells, by model and view, whether the weights are as in the first model.
	unchanged  [][]bool
	picture    imaging.Mipmap
	suppressor suppress.Suppressor
}

// NewVariants returns the Variants of one model.
func NewVariants(first Model) *Variants {
	v := &Variants{}
	v.Add(first)
	return v
}

// Add adds a model whose features are the first one's.
func (v *Variants) Add(m Model) {
	unchanged := make([]bool, len(m.Classifier.Views))
	for view := range unchanged {
		unchanged[view] = len(v.plans) > 0 && sameWeights(v.plans[0].classifier, m.Classifier, view)
	}
	v.plans, v.unchanged, v.scorers = append(v.plans, NewPlan(m)), append(v.unchanged, unchanged), nil
}

func sameWeights(a, b *classifier.Model, view int) bool {
	same := view < len(a.Views) && len(a.Stages) == len(b.Stages) && a.Views[view] == b.Views[view]
	for k := 0; same && k < len(a.Stages); k++ {
		g := a.Views[view].Group
		same = reflect.DeepEqual(a.Weights(k, view), b.Weights(k, view)) && reflect.DeepEqual(a.Stages[k].Groups[g], b.Stages[k].Groups[g])
	}
	return same
}

func (v *Variants) prepare() {
	var plans []candidate.Plan
	for _, p := range v.plans {
		plans, v.scorers = append(plans, p.proposer), append(v.scorers, p.NewScorer(1))
	}
	if sharing, ok := plans[0].(candidate.Sharing); ok {
		for i, scanner := range sharing.NewScanners(plans) {
			v.scorers[i].Scanner = scanner
		}
	}
}

// Detect returns, by model, what a [Detector] of it would.
func (v *Variants) Detect(ctx context.Context, image *imaging.Image, threshold float64) (found [][]suppress.Found, _ error) {
	if v.scorers == nil {
		v.prepare()
	}
	v.picture.Reset(image)
	first := map[candidate.Candidate]*classifier.Scored{} // by view and box
	for i, scorer := range v.scorers {
		if err := scorer.Open(ctx, &v.picture, candidate.Mode{}); err != nil {
			return nil, err
		}
		candidates, err := scorer.Propose(ctx, nil)
		if err != nil {
			return nil, err
		}
		scored := make([]classifier.Scored, len(candidates))
		for k, c := range candidates {
			key := candidate.Candidate{View: c.View, Box: c.Box}
			if known := first[key]; known != nil && v.unchanged[i][c.View] {
				if scored[k] = *known; scorer.model.Last() == 0 {
					scored[k].Earlier = c.LogOdds
				}
			} else if scorer.Score(0, &scored[k], 0, c); i == 0 {
				first[key] = &scored[k]
			}
		}
		found = append(found, v.suppressor.Detect(nil, scorer.model, scored, threshold))
	}
	return found, nil
}
