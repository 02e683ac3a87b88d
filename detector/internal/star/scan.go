package star

import (
	"context"
	"image"

	"github.com/hierdet/hdet/internal/kernel"
)

// cascadeSlack is how far below the least score the cascade's estimate may fall and
// still be scored again.
const cascadeSlack = 0.05

// limits bounds the memory of a scan.
type limits struct {
	pieceSide    int // most root windows along a side of a piece
	bundleArea   int // root windows at which no more pieces join a bundle
	pyramidBytes int
}

var usualLimits = limits{pieceSide: 128, bundleArea: 4000, pyramidBytes: 256 << 20}

// worker is the scratch space of one goroutine.
type worker struct {
	extractor extractor
	sweeper   sweeper
	cascade   cascade
	placer    placer
	above     []int32
	windows   []window
	// best holds each star's best window, in a survey.
	best []window
}

// load computes some chains, starting with the given one.
func (d *Detector) load(ctx context.Context, chain int) error {
	d.pyramid.reserve(chain, d.limits.pyramidBytes)
	return d.extracting.Run(ctx, len(d.pyramid.bands))
}

func (d *Detector) extract(worker, i int) error {
	d.workers[worker].extractor.compute(&d.pyramid, d.pyramid.bands[i])
	return nil
}

// scan sets d.windows to those that score above their class's least.
func (d *Detector) scan(ctx context.Context) error {
	for i := range d.workers {
		d.workers[i].windows = d.workers[i].windows[:0]
	}
	for chain := 0; chain < d.pyramid.perOctave; chain = d.pyramid.to {
		if err := d.load(ctx, chain); err != nil {
			return err
		}
		d.divide()
		if err := d.scanning.Run(ctx, len(d.bundles)); err != nil {
			return err
		}
	}
	d.windows = d.windows[:0]
	for i := range d.workers {
		d.windows = append(d.windows, d.workers[i].windows...)
	}
	return nil
}

// divide cuts the levels in memory into pieces, largest first, and lists where each bundle of them ends.
func (d *Detector) divide() {
	d.pieces, d.bundles = d.pieces[:0], d.bundles[:0]
	area := 0
	for i := d.firstLevel; i < len(d.pyramid.levels); i++ {
		if !d.pyramid.holds(i) {
			continue
		}
		all, side := d.pyramid.levels[i].windows(d.largest.X, d.largest.Y), d.limits.pieceSide
		across, down := (all.Dx()+side-1)/side, (all.Dy()+side-1)/side
		for k := range across * down {
			x, y := k%across, k/across
			roots := image.Rect(all.Dx()*x/across, all.Dy()*y/down, all.Dx()*(x+1)/across, all.Dy()*(y+1)/down).Add(all.Min)
			d.pieces = append(d.pieces, piece{i, roots})
			if area += count(roots); area >= d.limits.bundleArea {
				d.bundles, area = append(d.bundles, len(d.pieces)), 0
			}
		}
	}
	if area > 0 {
		d.bundles = append(d.bundles, len(d.pieces))
	}
}

func (d *Detector) scanBundle(worker, bundle int) error {
	w, pieces := &d.workers[worker], d.pieces[:d.bundles[bundle]]
	if bundle > 0 {
		pieces = pieces[d.bundles[bundle-1]:]
	}
	w.sweeper.start(d.Plan, d.pyramid.levels, pieces)
	w.sweeper.add(d.roots(), &d.pyramid, pieces)
	if d.exact {
		w.sweeper.add(d.parts(), &d.pyramid, pieces)
	}
	for i, scores := range w.sweeper.scores {
		star, level := i%len(d.stars), pieces[i/len(d.stars)].level
		s := &d.stars[star]
		at := func(p image.Point, score float32) window {
			return window{score, int32(star), int32(level), int32(scores.area.Min.X + p.X), int32(scores.area.Min.Y + p.Y)}
		}
		if !d.exact && len(s.limbs) > 0 {
			w.cascade.run(s, scores, &d.pyramid.levels[level-d.pyramid.perOctave])
			w.cascade.keep(d.least[s.class] - cascadeSlack)
			for k, window := range w.cascade.windows {
				w.windows = append(w.windows, at(w.cascade.place(window), w.cascade.sums[k]))
			}
			continue
		}
		cols := scores.area.Dx()
		w.above = kernel.Above(w.above[:0], scores.data, d.least[s.class])
		for _, k := range w.above {
			w.windows = append(w.windows, at(image.Pt(int(k)%cols, int(k)/cols), scores.data[k]))
		}
		if len(w.best) > 0 {
			w.above = kernel.Above(w.above[:0], scores.data, w.best[star].score)
			for _, k := range w.above {
				if scores.data[k] > w.best[star].score {
					w.best[star] = at(image.Pt(int(k)%cols, int(k)/cols), scores.data[k])
				}
			}
		}
	}
	return nil
}
