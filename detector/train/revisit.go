package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
)

// fewBoxes is the most boxes with which a class that stands alone looks for a group.
const fewBoxes = 10

func (t *trainer) isLonely(class int) bool {
	c := &t.Classes[class]
	return c.Taught <= fewBoxes && len(t.Model.Groups[c.Group].Classes) == 1
}

// fitting is the best score that each group's templates give an instance.
type fitting struct {
	Class  int
	Scores []float64
}

var auditioning = newPass("audition", func(t *trainer, _ order) func() visitor[[]fitting] {
	return func() visitor[[]fitting] {
		p := placer{model: t.Model, extractor: features.NewExtractor(t.Model.Coarse)}
		return seeing(func(_ context.Context, i int, picture *imaging.Mipmap) (all []fitting, _ error) {
			for _, in := range t.Instances[t.Photos[i].First:t.Photos[i].End] {
				if !t.isLonely(in.Class) {
					continue
				}
				f := fitting{in.Class, slices.Repeat([]float64{math.Inf(-1)}, len(t.Model.Groups))}
				for _, view := range t.Model.Views {
					if shape := t.Model.Shapes[view.Shape]; suits(shape, in.Box) {
						f.Scores[view.Group] = max(f.Scores[view.Group], float64(view.Template.At(0, p.centred(picture, shape, in.Box, 0))))
					}
				}
				all = append(all, f)
			}
			return all, nil
		})
	}
})

// leastShapeIoU is the least shapeIoU at which a template still finds a box.
const leastShapeIoU = 0.68

func suits(shape roots.Shape, box imaging.Box) bool {
	return shapeIoU(math.Log(shape.Width/shape.Height), logAspect(box)) >= leastShapeIoU
}

// revisitTree moves each rare class that stands alone into a better-known group whose
// templates, which never saw its boxes, take most of them for their own.
func (t *trainer) revisitTree(ctx context.Context) (changed bool, _ error) {
	if t.Prior != Tree || t.Tree != nil {
		return false, nil
	}
	list := t.photosWhere(func(p *photo) bool {
		return isTaught(p) && slices.ContainsFunc(t.Instances[p.First:p.End], func(in instance) bool { return t.isLonely(in.Class) })
	})
	byPhoto, err := auditioning.run(ctx, t, order{Photos: list}, "revisiting the tree", 0)
	if err != nil {
		return false, err
	}
	fittings, labels := slices.Concat(byPhoto...), make([]int, len(t.Classes))
	for c := range labels {
		labels[c] = t.Classes[c].Group
		best := 0.0
		for g, group := range t.Model.Groups {
			var scores []float64
			for _, f := range fittings {
				if f.Class == c {
					scores = append(scores, f.Scores[g])
				}
			}
			if len(scores) > 0 && !t.isLonely(group.Classes[0]) && quantile(scores, 0.49) > best {
				labels[c], best = g, quantile(scores, 0.49)
			}
		}
		if labels[c] != t.Classes[c].Group {
			changed = true
			t.meter.note(fmt.Sprintf("%s joins the group of %s, whose templates find it", t.Classes[c].Name, t.Classes[t.Model.Groups[labels[c]].Classes[0]].Name))
		}
	}
	if !changed {
		return false, nil
	}
	t.plant(hierprior.NewTree(labels))
	s, err := t.takePortraits(ctx)
	if err != nil {
		return false, err
	}
	return true, t.chooseViews(ctx, s)
}
