package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// A portrait is a box warped to one small grid, so that any two can be compared.
const (
	portraitSide   = 8
	whiteningRidge = 0.01
)

// studio whitens portraits against the background.
type studio struct {
	crop     roots.Crop
	usual    []float32 // the background's mean cell
	whitener *features.Whitener
}

// fillIn sets dst to a window in feature units, with the usual cell in place of
// those outside the picture. The background has none of them, so whitening would
// make being cut by the edge the most striking thing about an object.
func fillIn(dst []float32, window []uint8, usual []float32) {
	clear(dst)
	kernel.AxpyBytes(dst, linear.Unit, window[:len(dst)])
	for cell := range slices.Chunk(dst, len(usual)) {
		if cell[kernel.HOGChannels] > 0 {
			copy(cell, usual)
		}
	}
}

// whiten returns the portraits, one a row.
func (s studio) whiten(portraits [][]uint8) kernel.Matrix {
	x := kernel.NewMatrix(len(portraits), s.crop.Cells())
	for i, p := range portraits {
		fillIn(x.Row(i), p, s.usual)
	}
	s.whitener.Whiten(x.Data)
	return x
}

// likeness sums up the whitened portraits of a class.
type likeness struct {
	count int
	mean  []float32
	// aspect is the logarithm of the median box's width over its height.
	aspect float64
	// spread is the mean squared distance of a portrait from the true mean, and
	// handed tells whether the portraits differ from their mirror images all in one
	// way. Both need two portraits.
	spread float64
	handed bool
}

// studyClasses settles the groups, the mirroring and the views.
func (t *trainer) studyClasses(ctx context.Context) error {
	s := studio{crop: roots.Crop{Spec: t.model.Coarse, Side: portraitSide}}
	if err := t.takePortraits(ctx, s.crop); err != nil {
		return err
	}
	s.usual = t.background.Mean()
	var err error
	if s.whitener, err = t.background.Whitener(portraitSide, portraitSide, whiteningRidge); err != nil {
		return fmt.Errorf("whitening the portraits: %w", err)
	}
	byClass, aspects := make([][][]uint8, len(t.classes)), make([][]float64, len(t.classes))
	for _, in := range t.instances {
		if isTaught(&t.photos[in.photo]) {
			byClass[in.class] = append(byClass[in.class], in.portrait)
			aspects[in.class] = append(aspects[in.class], logAspect(in.box))
		}
	}
	likenesses := make([]likeness, len(t.classes))
	t.meter.begin("learning the tree", len(t.classes), 0.02)
	err = parallel.For(ctx, t.Jobs, len(t.classes), func(_, c int) error {
		defer t.meter.advance(1)
		likenesses[c] = s.describe(atMost(byClass[c], 200))
		return nil
	})
	if err != nil {
		return err
	}
	for c := range likenesses {
		likenesses[c].aspect = quantile(aspects[c], 0.5)
	}
	if err := t.chooseGroups(ctx, likenesses); err != nil {
		return err
	}
	t.chooseMirroring(likenesses)
	t.chooseSuppression()
	return t.chooseViews(ctx, s)
}

// takePortraits crops every instance, and samples the background on the way.
func (t *trainer) takePortraits(ctx context.Context, crop roots.Crop) error {
	const patches, patchPhotos = 96, 48
	sampled := atMost(t.photosWhere(isTaught), patchPhotos)
	backdrops := make([][]features.ByteMap, len(t.photos))
	for _, i := range sampled {
		backdrops[i] = make([]features.ByteMap, max(patches/len(sampled), 1))
	}
	croppers, extractors := make([]*roots.Cropper, t.Jobs), make([]*features.Extractor, t.Jobs)
	for w := range croppers {
		croppers[w], extractors[w] = roots.NewCropper(crop), features.NewExtractor(crop.Spec)
	}
	var list []int
	for i, p := range t.photos {
		if p.first < p.end || backdrops[i] != nil {
			list = append(list, i)
		}
	}
	t.meter.begin("studying the boxes", len(list), 0.03)
	err := t.visit(ctx, list, func(w, i int, picture *imaging.Mipmap) error {
		p := &t.photos[i]
		for k := p.first; k < p.end; k++ {
			t.instances[k].portrait = croppers[w].New(picture, t.instances[k].box)
		}
		rng := t.random(streamBackground, i)
		for k := range backdrops[i] {
			// The background is seen at the scales at which objects are.
			const cells = 28
			pitch := roots.Size(t.instances[rng.IntN(len(t.instances))].box) / (portraitSide - 2)
			width, height := min(pitch*cells, p.bounds.W), min(pitch*cells, p.bounds.H)
			side := min(width, height)
			box := imaging.Box{X: rng.Float64() * (p.bounds.W - side), Y: rng.Float64() * (p.bounds.H - side), W: side, H: side}
			extractors[w].Region(&backdrops[i][k], picture, box, cells, cells)
		}
		return nil
	})
	if err != nil {
		return err
	}
	reach := portraitSide
	for _, s := range t.model.Shapes {
		reach = max(reach, s.Cols, s.Rows)
	}
	t.background = features.NewBackground(crop.Spec.Channels(), reach)
	for _, maps := range backdrops {
		for k := range maps {
			t.background.Add(&maps[k])
		}
	}
	return nil
}

func (s studio) describe(portraits [][]uint8) likeness {
	n := len(portraits)
	x := s.whiten(portraits)
	l := likeness{count: n, mean: make([]float32, x.Cols)}
	squares := 0.0
	for i := range n {
		kernel.Axpy(l.mean, 1/float32(n), x.Row(i))
		squares += norm2(x.Row(i))
	}
	if n < 2 {
		return l
	}
	l.spread = (squares - float64(n)*norm2(l.mean)) / float64(n-1)

	// If mirror images were as common as originals, the differences between each
	// portrait and its mirror image would point every way, and cancel.
	n = min(n, 60)
	mirrors := make([][]uint8, n)
	for i := range mirrors {
		mirrors[i] = s.crop.Mirror(portraits[i])
	}
	differences, sum := s.whiten(mirrors), make([]float32, x.Cols)
	units := 0.0
	for i := range n {
		d := differences.Row(i)
		kernel.Axpy(d, -1, x.Row(i))
		if length := math.Sqrt(norm2(d)); length > 1e-3 {
			kernel.Axpy(sum, float32(1/length), d)
			units++
		}
	}
	pairs := float64(n * (n - 1))
	meanCosine := (norm2(sum) - units) / pairs
	l.handed = meanCosine > 0.01+0.15/math.Sqrt(pairs)
	return l
}

func norm2(x []float32) float64 { return float64(kernel.Dot(x, x)) }

// chooseMirroring mirrors the classes that show no handedness, unless a third of
// their well-known siblings do: then what little tells the siblings apart, such as
// lettering, is likely to be handed too. A class with too few boxes to tell is
// mirrored only if all its well-known siblings are.
func (t *trainer) chooseMirroring(likenesses []likeness) {
	const wellKnown = 6
	for _, g := range t.model.Groups {
		known, handed := 0, 0
		for _, c := range g.Classes {
			if likenesses[c].count >= wellKnown {
				if known++; likenesses[c].handed {
					handed++
				}
			}
		}
		for _, c := range g.Classes {
			l := likenesses[c]
			switch {
			case t.Mirror != MirrorAuto:
				t.classes[c].mirrored = t.Mirror == MirrorAlways
			case l.count < wellKnown && known > 0:
				t.classes[c].mirrored = handed == 0
			default:
				t.classes[c].mirrored = l.count > 1 && !l.handed && 3*handed <= known
			}
		}
	}
}
