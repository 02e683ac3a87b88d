package layout

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/parallel"
)

// example is an instance, or on side 1 its mirror image.
type example struct{ instance, side int }

// cluster is the examples of a view.
type cluster struct {
	shape    int
	examples []example
	// reflected is set for the mirror image of the cluster before it.
	reflected bool
}

// chooseViews divides each group's boxes by shape, and then by appearance where
// there are enough of them and they do differ.
func chooseViews(ctx context.Context, run *job.Run, w warps, m *hog.Model, summaries []tree.Summary) (propose.Layout, error) {
	m, set, groups := m.Clone(), w.set.Clone(), w.set.Groups()
	members := make([][]int, len(groups))
	for k, in := range set.Instances {
		g := set.Classes[in.Class].Group
		members[g], set.Instances[k].Views = append(members[g], k), [2]int{candidate.NoView, candidate.NoView}
	}
	clusters := make([][]cluster, len(members))
	run.Begin("choosing views", len(members), 0.3)
	err := parallel.For(ctx, run.Jobs, len(members), func(_, g int) (err error) {
		defer run.Advance(1)
		clusters[g], err = w.clusterGroup(ctx, w.divideByShape(m.Shapes, members[g]), groups[g], run.Seed)
		return err
	})
	l := propose.Layout{Set: set, Summaries: summaries, Proposer: m}
	all := wire.Each(set.Instances, func(in photos.Instance) float64 { return candidate.Size(in.Box) })
	floor := min(stats.Quantile(all, tuning.smallQuantile), tuning.floorShare*stats.Median(all))
	smallest, largest := stats.Quantile(all, tuning.anyQuantile)/SizeStep, slices.Max(all)*LargestFactor
	m.Templates = nil
	for g := range clusters {
		for _, c := range clusters[g] {
			var sizes []float64
			for _, e := range c.examples {
				set.Instances[e.instance].Views[e.side], sizes = len(m.Templates), append(sizes, all[e.instance])
			}
			margin, low, high := SizeMargin(len(sizes)), stats.Quantile(sizes, tuning.viewQuantile), slices.Max(sizes)
			m.Templates = append(m.Templates, hog.Template{
				View: candidate.View{Group: g, Reflected: c.reflected}, Shape: c.shape,
				MinSize: min(max(min(max(smallest, low/margin), low), floor), high), MaxSize: min(largest, high*margin*margin),
			})
			l.ViewBoxes = append(l.ViewBoxes, w.countTraining(c.examples))
		}
	}
	return l, err
}

// SizeMargin is the factor by which to look beyond the sizes seen. The fewer the boxes,
// the less they say about the next one's.
func SizeMargin(boxes int) float64 {
	return SizeStep * (1 + tuning.sizeDoubt/math.Sqrt(float64(boxes)))
}

// clusterGroup divides the shapes of a group of classes by the way that they face, and by their looks.
func (w warps) clusterGroup(ctx context.Context, byShape []cluster, classes []int, seed uint64) (clusters []cluster, _ error) {
	first, depth := w.set.Classes[classes[0]], tuning.splitDepth
	if len(byShape) > tuning.fewShapes {
		depth--
	}
	if first.Turned {
		depth++
	}
	// In a mirror, a handed class could pass for its sibling.
	mirrored := !slices.ContainsFunc(classes, func(c int) bool { return !w.set.Classes[c].Mirrored })
	heading := make([]float32, w.crop.Cells())
	for _, c := range byShape {
		rng, examples, splits, paired := job.Random(seed, job.Views, first.Group), c.examples, depth, false
		if mirrored {
			if facing := w.faceOneWay(c.examples, heading, rng); facing != nil {
				examples, splits, paired = facing, depth-1, true
			}
		}
		byLooks, err := w.divideByLooks(ctx, examples, splits, rng)
		if err != nil {
			return nil, err
		}
		for _, examples := range byLooks {
			if clusters = append(clusters, cluster{shape: c.shape, examples: examples}); paired {
				images := wire.Each(examples, func(e example) example { return example{e.instance, 1 - e.side} })
				clusters = append(clusters, cluster{shape: c.shape, examples: images, reflected: true})
			}
		}
	}
	return clusters, nil
}

// countTraining counts the boxes behind some examples, leaving out those held out.
func (w warps) countTraining(examples []example) int {
	n, last := 0, -1
	for _, e := range examples {
		if e.instance != last && w.set.IsTraining(e.instance) {
			n++
		}
		last = e.instance
	}
	return n
}

// divideByShape gives a group the shape that fits its boxes best, and then more
// for as long as each brings enough boxes within reach.
func (w warps) divideByShape(shapes []hog.Shape, members []int) (clusters []cluster) {
	var aspects []float64
	for _, k := range members {
		if w.set.IsTraining(k) {
			aspects = append(aspects, candidate.LogAspect(w.set.Instances[k].Box))
		}
	}
	fit := make([]float64, len(aspects))
	var chosen []hog.Shape
	for {
		best, bestGain, bestReached := 0, 0.0, 0
		for s, shape := range shapes {
			gain, reached := 0.0, 0
			for i, aspect := range aspects {
				now := hog.AspectIoU(shape.Aspect(), aspect)
				gain += max(now-fit[i], 0)
				if now >= hog.LeastAspectIoU && fit[i] < hog.LeastAspectIoU {
					reached++
				}
			}
			if gain > bestGain {
				best, bestGain, bestReached = s, gain, reached
			}
		}
		if len(clusters) > 0 && bestReached < max(tuning.shapeBoxes, len(aspects)/tuning.shapeOneIn) {
			break
		}
		clusters, chosen = append(clusters, cluster{shape: best}), append(chosen, shapes[best])
		for i, aspect := range aspects {
			fit[i] = max(fit[i], hog.AspectIoU(shapes[best].Aspect(), aspect))
		}
	}
	for _, k := range members {
		in := w.set.Instances[k]
		c := &clusters[hog.NearestShape(chosen, candidate.LogAspect(in.Box))]
		if c.examples = append(c.examples, example{k, 0}); w.set.Classes[in.Class].Mirrored {
			c.examples = append(c.examples, example{k, 1})
		}
	}
	// A shape can lose all its boxes to later ones; held-out boxes alone teach nothing.
	return slices.DeleteFunc(clusters, func(c cluster) bool { return w.countTraining(c.examples) == 0 })
}
