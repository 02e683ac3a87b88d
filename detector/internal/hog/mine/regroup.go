package mine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/hierprior"
)

// loneClasses tells which are rare and stand alone.
func loneClasses(set *photos.Set) []bool {
	lone := make([]bool, len(set.Classes))
	for _, classes := range set.Groups() {
		lone[classes[0]] = len(classes) == 1 && set.Classes[classes[0]].Training <= tuning.loneBoxes
	}
	return lone
}

// responses holds the best score that each group's templates give an instance. It is a wire type.
type responses struct {
	Class  int       `json:"class"`
	Scores []float64 `json:"scores"`
}

var responding = job.NewPass("respond", func(set *photos.Set, input stored.Cascade) func() job.Visitor[[]responses] {
	m, lone, groups := input.Proposer.(*hog.Model), loneClasses(set), len(set.Groups())
	return func() job.Visitor[[]responses] {
		placer := NewPlacer(m)
		return job.Seeing(func(_ context.Context, p job.Photo) (all []responses, _ error) {
			for _, in := range set.InstancesOf(p.Photo) {
				if !lone[in.Class] {
					continue
				}
				r := responses{in.Class, slices.Repeat([]float64{math.Inf(-1)}, groups)}
				for _, t := range m.Templates {
					if m.Shapes[t.Shape].Suits(in.Box) {
						r.Scores[t.Group] = max(r.Scores[t.Group], float64(t.Filter.At(0, placer.Centred(p.Picture, t.Shape, in.Box, 0))))
					}
				}
				all = append(all, r)
			}
			return all, nil
		})
	}
})

// adoptLoneClasses moves each rare class that stands alone into a better-known group whose
// templates, which never saw its boxes, take most of them for their own. It returns the new
// tree, or nil if no class moves.
func (t *templates) adoptLoneClasses(ctx context.Context, run *job.Run) (hierprior.Tree, error) {
	set, lone, groups := t.Set, loneClasses(t.Set), t.Set.Groups()
	list := set.Where(func(p *photos.Photo) bool {
		return p.IsTraining() && slices.ContainsFunc(set.InstancesOf(p), func(in photos.Instance) bool { return lone[in.Class] })
	})
	byPhoto, err := responding.Run(ctx, run, job.Order{Set: set, Photos: list, Label: "revisiting the tree"}, stored.Cascade{Proposer: t.model})
	if err != nil {
		return nil, err
	}
	all, labels, changed := slices.Concat(byPhoto...), make([]int, len(set.Classes)), false
	for c, class := range set.Classes {
		labels[c] = class.Group
		best := 0.0
		for g, classes := range groups {
			var scores []float64
			for _, r := range all {
				if r.Class == c {
					scores = append(scores, r.Scores[g])
				}
			}
			if len(scores) > 0 && !lone[classes[0]] && stats.Quantile(scores, tuning.loneQuantile) > best {
				labels[c], best = g, stats.Quantile(scores, tuning.loneQuantile)
			}
		}
		if labels[c] != class.Group {
			changed = true
			run.Note(fmt.Sprintf("%s joins the group of %s, whose templates find it", class.Name, set.Classes[groups[labels[c]][0]].Name))
		}
	}
	if !changed {
		return nil, nil
	}
	return hierprior.NewTree(labels), nil
}
