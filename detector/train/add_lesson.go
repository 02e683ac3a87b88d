package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// lesson is what the boxes of one class show.
type lesson struct {
	name         string
	class        int // in the data set
	items        []*dataset.Item
	fingerprints []uint64
	failures     []error
	boxes        []imaging.Box
	shape        int
	likeness     stored.Likeness
	// crop is the mean crop. In window and filled, the mean window and the mean crop's
	// cells, the usual cell stands for those outside the picture.
	crop, window, filled []float32
	heard                []hearing // by group
}

// hearing is how readily a group's judges take some boxes, and by which view best.
type hearing struct {
	logOdds float64
	view    int
}

// unheard is the log-odds of a box that no view of a group has the shape for.
const unheard = -15

// glimpse is one box's part of a lesson.
type glimpse struct {
	box            imaging.Box
	portrait       []uint8
	crops, windows [][]uint8
	logOdds        []float64 // by view
}

func (l *lesson) sizes() []float64 {
	sizes := make([]float64, len(l.boxes))
	for i, b := range l.boxes {
		sizes[i] = roots.Size(b)
	}
	return sizes
}

func (l *lesson) closestGroup() int {
	best := 0
	for g, h := range l.heard {
		if h.logOdds > l.heard[best].logOdds {
			best = g
		}
	}
	return best
}

// mirror makes the mean crop that of the boxes and their mirror images.
func (l *lesson) mirror(m *roots.Model) {
	cells, side := m.Crop.Cells(), m.Crop.Side
	mirrored := make([]float32, cells)
	m.Crop.Spec.MirrorFloats(mirrored, l.crop[:cells], side, side)
	l.crop = slices.Clone(l.crop)
	for i, x := range mirrored {
		l.crop[i] = (l.crop[i] + x) / 2
	}
}

func (l *lesson) takes(o dataset.Object) bool {
	return o.Class == l.class && !o.Ignore && min(o.Box.W, o.Box.H) >= smallestSide
}

// study looks at the boxes of one of a data set's classes.
func (a *adder) study(ctx context.Context, data *dataset.Dataset, class int) (*lesson, error) {
	const mostPhotos = 400
	l := &lesson{name: data.Classes[class], class: class}
	var aspects []float64
	for i := range data.Items {
		if it := &data.Items[i]; slices.ContainsFunc(it.Objects, l.takes) {
			l.items = append(l.items, it)
			aspects = append(aspects, logAspect(it.Objects[slices.IndexFunc(it.Objects, l.takes)].Box))
		}
	}
	if l.items = atMost(l.items, mostPhotos); len(l.items) == 0 {
		return l, fmt.Errorf("every box of %q is under %d pixels on a side", l.name, smallestSide)
	}
	l.shape = a.shapeFor(quantile(aspects, 0.5))

	bench := roots.NewBench(a.Roots)
	byPhoto, failures, prints := make([][]glimpse, len(l.items)), make([]error, len(l.items)), make([]uint64, len(l.items))
	err := parallel.For(ctx, a.Jobs, len(l.items), func(_, i int) error {
		image, err := l.items[i].Load()
		if failures[i] = err; err == nil {
			prints[i] = stored.Fingerprint(image)
			byPhoto[i] = a.glimpse(l, l.items[i], imaging.NewMipmap(image), bench.NewHearing(), rand.New(rand.NewPCG(a.Seed, uint64(i))))
		}
		return nil
	})
	if err != nil {
		return l, err
	}
	all := l.items
	l.items = nil
	for i, failure := range failures {
		if failure != nil {
			l.failures = append(l.failures, failure)
		} else {
			l.items, l.fingerprints = append(l.items, all[i]), append(l.fingerprints, prints[i])
		}
	}
	if len(l.items) == 0 {
		return l, fmt.Errorf("no photo of %q can be read; the first: %w", l.name, l.failures[0])
	}
	return l, a.sumUp(l, slices.Concat(byPhoto...))
}

// shapeFor returns a shape of about the given aspect, adding one if there is none.
func (a *adder) shapeFor(aspect float64) int {
	m := a.Roots
	side := m.Shapes[0].Size()
	most := 2 * math.Log(float64(widestGrid(m)-2)/side)
	aspect = clamp(aspect, -most, most)
	var known []float64
	for _, s := range m.Shapes {
		known = append(known, math.Log(s.Width/s.Height))
	}
	if s := nearest(known, aspect); shapeIoU(known[s], aspect) > 0.8 {
		return s
	}
	m.Shapes = append(m.Shapes, newShape(side, aspect))
	return len(known)
}

func (a *adder) glimpse(l *lesson, item *dataset.Item, picture *imaging.Mipmap, h *roots.Hearing, rng *rand.Rand) (all []glimpse) {
	m := a.Roots
	portraitist, cropper := roots.NewCropper(portraitCrop(m)), roots.NewCropper(m.Crop)
	p := placer{model: m, extractor: features.NewExtractor(m.Coarse)}
	h.Exact = true
	var verdict roots.Verdict
	for _, o := range item.Objects {
		if !l.takes(o) {
			continue
		}
		g := glimpse{box: o.Box, portrait: portraitist.New(picture, o.Box), logOdds: slices.Repeat([]float64{unheard}, len(m.Views))}
		for range clamp(100/len(l.items), 1, 12) {
			box := shake(o.Box, rng)
			g.crops, g.windows = append(g.crops, cropper.New(picture, box)), append(g.windows, p.centred(picture, m.Shapes[l.shape], box, 0))
		}
		for v, view := range m.Views {
			if curve := m.Judges[len(m.Judges)-1].Views[v]; suits(m.Shapes[view.Shape], o.Box) {
				h.Try(&verdict, 0, picture, v, o.Box)
				g.logOdds[v] = max(curve.Slope*verdict.Presence+curve.Intercept, unheard)
			}
		}
		all = append(all, g)
	}
	return all
}

func (a *adder) sumUp(l *lesson, glimpses []glimpse) error {
	m, usual := a.Roots, a.Notes.Background.Mean()
	var portraits, crops, windows [][]uint8
	l.heard = make([]hearing, len(m.Groups))
	byView := make([]float64, len(m.Views))
	for _, g := range glimpses {
		l.boxes, portraits = append(l.boxes, g.box), append(portraits, g.portrait)
		crops, windows = append(crops, g.crops...), append(windows, g.windows...)
		best := slices.Repeat([]float64{unheard}, len(m.Groups))
		for v, logOdds := range g.logOdds {
			best[m.Views[v].Group] = max(best[m.Views[v].Group], logOdds)
			byView[v] += logOdds
		}
		for group, logOdds := range best {
			l.heard[group].logOdds += logOdds / float64(len(glimpses))
		}
	}
	for v, view := range m.Views {
		if h := &l.heard[view.Group]; m.Views[h.view].Group != view.Group || byView[v] > byView[h.view] {
			h.view = v
		}
	}
	l.crop, l.window, l.filled = linear.Mean(crops), filledMean(windows, m.WindowLen(l.shape), usual), filledMean(crops, m.Crop.Cells(), usual)
	whitener, err := a.whitener(portraitSide, portraitSide)
	if err == nil {
		l.likeness = studio{crop: portraitCrop(m), usual: usual, whitener: whitener}.describe(atMost(portraits, 200), l.boxes)
	}
	return err
}

// filledMean averages the first n features of some windows, each filled in.
func filledMean(windows [][]uint8, n int, usual []float32) []float32 {
	mean, x := make([]float32, n), make([]float32, n)
	for _, w := range windows {
		fillIn(x, w, usual)
		kernel.Axpy(mean, 1/float32(len(windows)), x)
	}
	return mean
}
