package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// instance is a box that is learned from.
type instance struct {
	object
	photo    int
	portrait []uint8
	// views holds the view of the box, and that of its mirror image or noView.
	views [2]int
}

const (
	noView       = -1
	maxInstances = 1500 // of one class; its other boxes count only where the scan finds them
	maxShapes    = 7
	maxAspect    = 6.0
)

// chooseGeometry settles the grids, the template shapes and the instances.
func (t *trainer) chooseGeometry(context.Context) error {
	var sizes, aspects, diagonals []float64
	for _, p := range t.photos {
		diagonals = append(diagonals, math.Hypot(p.bounds.W, p.bounds.H))
		for _, o := range p.objects {
			sizes, aspects = append(sizes, roots.Size(o.box)), append(aspects, logAspect(o.box))
		}
	}
	// Templates are as fine as the small objects allow, and crops as the usual ones do.
	side := clamp(quantile(sizes, 0.1)/4.4, 4, 7)
	usual := quantile(sizes, 0.5)
	crop := roots.Crop{Spec: features.Spec{Cell: 4, Colour: true}, Side: 2 + clamp(int(usual/3.5), 6, 10)}
	if usual >= 8*float64(crop.Side-2) {
		crop.Spec.Cell = 8
	}
	t.model = &roots.Model{
		Coarse:          features.Spec{Cell: 4, Colour: true},
		LevelsPerOctave: 4,
		Diagonal:        quantile(diagonals, 0.5),
		Crop:            crop,
		Overlapping:     t.overlappingClasses(),
	}
	for _, aspect := range clusterAspects(aspects) {
		w, h := side*math.Exp(aspect/2), side*math.Exp(-aspect/2)
		t.model.Shapes = append(t.model.Shapes, roots.Shape{Cols: int(math.Round(w)) + 2, Rows: int(math.Round(h)) + 2, Width: w, Height: h})
	}
	t.chooseInstances(0.7 * roots.MinPitch * side)
	return nil
}

// chooseInstances takes up to maxInstances boxes of each class, and none that is
// too small for any template unless its class has no other.
func (t *trainer) chooseInstances(smallest float64) {
	reachable := make([]bool, len(t.classes))
	for _, p := range t.photos {
		for _, o := range p.objects {
			reachable[o.class] = reachable[o.class] || isTaught(&p) && roots.Size(o.box) >= smallest
		}
	}
	small, all := 0, 0
	for i := range t.photos {
		p := &t.photos[i]
		p.first = len(t.instances)
		for _, o := range p.objects {
			c := &t.classes[o.class]
			all++
			if roots.Size(o.box) < smallest {
				if small++; reachable[o.class] {
					continue
				}
			}
			if c.taught < maxInstances {
				t.instances = append(t.instances, instance{object: o, photo: i})
				if isTaught(p) {
					c.taught++
				}
			}
		}
		p.end = len(t.instances)
	}
	if small > 0 {
		t.warn(fmt.Sprintf("%d of %d boxes are smaller than %.0f pixels across, which no template reaches: recall cannot exceed %.3f",
			small, all, smallest, 1-float64(small)/float64(all)))
	}
}

func logAspect(b imaging.Box) float64 {
	return clamp(math.Log(b.W/b.H), -math.Log(maxAspect), math.Log(maxAspect))
}

// shapeIoU is the overlap of two boxes with one centre and one area, whose
// aspects' logarithms are a and b.
func shapeIoU(a, b float64) float64 { return 1 / (2*math.Exp(math.Abs(a-b)/2) - 1) }

// clusterAspects returns the fewest aspects, by k-means, that fit nearly all boxes.
func clusterAspects(aspects []float64) []float64 {
	const goodFit, enough = 0.75, 0.95
	for k := 1; ; k++ {
		centres := make([]float64, k)
		for i := range centres {
			centres[i] = quantile(aspects, (float64(i)+0.5)/float64(k))
		}
		fitting := 0
		for range 30 {
			sums, counts := make([]float64, k), make([]float64, k)
			fitting = 0
			for _, a := range aspects {
				i := nearest(centres, a)
				sums[i] += a
				counts[i]++
				if shapeIoU(a, centres[i]) >= goodFit {
					fitting++
				}
			}
			for i := range centres {
				if counts[i] > 0 {
					centres[i] = sums[i] / counts[i]
				}
			}
		}
		if k == maxShapes || float64(fitting) >= enough*float64(len(aspects)) {
			return slices.Compact(centres)
		}
	}
}

func nearest(centres []float64, x float64) int {
	best := 0
	for i, c := range centres {
		if math.Abs(c-x) < math.Abs(centres[best]-x) {
			best = i
		}
	}
	return best
}

// quantile returns the value below which a share q of values lie.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}

// overlappingClasses finds the pairs of classes whose objects share a place more
// often than slips in labelling explain.
func (t *trainer) overlappingClasses() [][2]int {
	seen := map[[2]int]int{}
	for _, p := range t.photos {
		for i, a := range p.objects {
			for _, b := range p.objects[:i] {
				if a.class != b.class && a.box.IoU(b.box) > 0.4 {
					seen[[2]int{min(a.class, b.class), max(a.class, b.class)}]++
				}
			}
		}
	}
	var pairs [][2]int
	for pair, n := range seen {
		if 50*n >= min(t.classes[pair[0]].boxes, t.classes[pair[1]].boxes) {
			pairs = append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, roots.ComparePairs)
	return pairs
}

// chooseSuppression lets each group's detections overlap as far as its labelled
// objects do.
func (t *trainer) chooseSuppression() {
	ious, covers := make([][]float64, len(t.model.Groups)), make([][]float64, len(t.model.Groups))
	for _, p := range t.photos {
		for i, a := range p.objects {
			g, iou, cover := t.classes[a.class].group, 0.0, 0.0
			for j, b := range p.objects {
				if i != j && t.classes[b.class].group == g && !t.model.MayOverlap(a.class, b.class) {
					iou = max(iou, a.box.IoU(b.box))
					cover = max(cover, a.box.Intersect(b.box).Area()/min(a.box.Area(), b.box.Area()))
				}
			}
			ious[g], covers[g] = append(ious[g], iou), append(covers[g], cover)
		}
	}
	for g := range t.model.Groups {
		t.model.Groups[g].MaxIoU = clamp(quantile(ious[g], 0.95), 0.3, 0.55)
		t.model.Groups[g].MaxCover = clamp(quantile(covers[g], 0.85)+0.1, 0.6, 1)
	}
}
