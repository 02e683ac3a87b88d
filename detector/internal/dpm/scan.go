package dpm

import (
	"context"
	"image"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
)

// climbSlack is how far below its class's least score a survivor of the cascade may be and
// still climb.
const climbSlack = 0.5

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
}

// load computes some chains, starting with the given one.
func (d *Detector) load(ctx context.Context, chain int) error {
	d.pyramid.reserve(chain, d.limits.pyramidBytes)
	return d.extracting.Run(ctx, len(d.pyramid.bands))
}

// overChains runs a loop until each chain has been in memory for it, computing again those
// that have left.
func (d *Detector) overChains(ctx context.Context, loop *parallel.Loop, n int) error {
	err := loop.Run(ctx, n)
	for p, seen := &d.pyramid, d.pyramid.to-d.pyramid.from; seen < p.perOctave && n > 0 && err == nil; seen += p.to - p.from {
		if err = d.load(ctx, p.to%p.perOctave); err == nil {
			err = loop.Run(ctx, n)
		}
	}
	return err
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
	step := d.scanStep()
	for chain := 0; chain < d.pyramid.perOctave; chain = (d.pyramid.to + step - 1) / step * step {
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

// scanStep returns how many levels apart the scan's are.
func (d *Detector) scanStep() int {
	if d.exact {
		return 1
	}
	return max(1, d.model.LevelsPerOctave/scannedLevels)
}

// divide cuts the levels in memory into pieces, largest first, and lists where each bundle of them ends.
func (d *Detector) divide() {
	d.pieces, d.bundles = d.pieces[:0], d.bundles[:0]
	area := 0
	for i := d.firstLevel; i < len(d.pyramid.levels); i++ {
		if !d.pyramid.holds(i) || i%d.pyramid.perOctave%d.scanStep() != 0 {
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
	if d.exact {
		d.sweep(w, pieces)
	} else {
		d.prune(w, pieces)
	}
	return nil
}

// sweep is the exact scan of some pieces.
func (d *Detector) sweep(w *worker, pieces []piece) {
	w.sweeper.start(d.Plan, d.pyramid.levels, pieces)
	w.sweeper.add(d.roots(), &d.pyramid, pieces)
	w.sweeper.add(d.parts(), &d.pyramid, pieces)
	for i, scores := range w.sweeper.scores {
		star, level, cols := i%len(d.stars), pieces[i/len(d.stars)].level, scores.area.Dx()
		w.above = kernel.Above(w.above[:0], scores.data, d.least[d.stars[star].class])
		for _, k := range w.above {
			at := scores.area.Min.Add(image.Pt(int(k)%cols, int(k)/cols))
			w.windows = append(w.windows, window{scores.data[k], int32(star), int32(level), int32(at.X), int32(at.Y)})
		}
	}
}

// prune is the cascade's scan of some pieces.
func (d *Detector) prune(w *worker, pieces []piece) {
	for _, pc := range pieces {
		for star := range d.stars {
			w.windows = w.cascade.scan(w.windows, d.Plan, &d.pyramid, star, pc, d.least[d.stars[star].class]-climbSlack)
		}
	}
}
