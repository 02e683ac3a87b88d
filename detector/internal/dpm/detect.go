package dpm

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
)

// Found is a detection.
type Found struct {
	Class int
	// Score is the model's own, and Probability what its mixture makes of that.
	Score, Probability float64
	Box                imaging.Box
	Parts              []imaging.Box
}

// Detector is the scratch space of detection. It serves one call at a time.
type Detector struct {
	*Plan
	limits                                  limits
	workers                                 []worker
	extracting, scanning, climbing, placing *parallel.Loop

	exact   bool
	least   []float32 // by class
	pyramid pyramid
	pieces  []piece
	bundles []int

	windows    []window
	origins    []window // where the latest climb started
	suppressor suppressor
	placements []placement
	placed     []image.Point
	boxes      []imaging.Box
	found      []Found
}

// NewDetector returns a Detector that divides each picture among jobs goroutines.
func (p *Plan) NewDetector(jobs int) *Detector {
	d := &Detector{Plan: p, limits: usualLimits, workers: make([]worker, jobs), least: make([]float32, len(p.model.Mixtures))}
	for i := range d.workers {
		d.workers[i].extractor, d.workers[i].sweeper.fourier = newExtractor(), new(kernel.Fourier)
	}
	d.extracting, d.scanning = parallel.NewLoop(jobs, d.extract), parallel.NewLoop(jobs, d.scanBundle)
	d.climbing, d.placing = parallel.NewLoop(jobs, d.climb), parallel.NewLoop(jobs, d.place)
	return d
}

// Detect returns the detections whose probability is at least threshold, best first.
// A model without a cascade is always exact. The result is valid until the next call.
func (d *Detector) Detect(ctx context.Context, picture *imaging.Image, threshold float64, exact bool) ([]Found, error) {
	err := d.propose(ctx, picture, threshold, exact)
	if err == nil && !d.exact {
		// A sketch's scores are too rough to choose between components or between levels.
		d.suppress(func(w window) int { return int(w.level)*len(d.stars) + int(w.star) })
		err = d.climbAll(ctx)
	}
	if err == nil {
		err = d.conclude(ctx, threshold)
	}
	if err != nil {
		return nil, err
	}
	return d.found, nil
}

// propose sets d.windows to those that may be detections.
func (d *Detector) propose(ctx context.Context, picture *imaging.Image, threshold float64, exact bool) error {
	d.exact = exact || d.projection == nil
	for class := range d.least {
		d.least[class] = d.model.Mixtures[class].Least(threshold)
	}
	d.pyramid.reset(picture, d.Plan, d.exact)
	return d.scan(ctx)
}

// conclude turns d.windows into d.found. As in voc-release5's evaluation, boxes are
// suppressed before regression and after it.
func (d *Detector) conclude(ctx context.Context, threshold float64) error {
	class := func(w window) int { return d.stars[w.star].class }
	d.suppress(class)
	if !d.exact {
		if err := d.climbAll(ctx); err != nil {
			return err
		}
		d.suppress(class)
	}
	if err := d.placeAll(ctx); err != nil {
		return err
	}
	d.report(d.pyramid.picture.Image().Bounds(), threshold)
	return nil
}

// suppress sorts the windows by kind, and drops each that a better one of its kind covers.
func (d *Detector) suppress(kind func(window) int) {
	slices.SortFunc(d.windows, func(a, b window) int {
		if kinds := kind(a) - kind(b); kinds != 0 {
			return kinds
		}
		return d.byClassAndScore(a, b)
	})
	kept, last, bounds := d.windows[:0], -1, d.pyramid.picture.Image().Bounds()
	for _, w := range d.windows {
		if d.admit(&last, kind(w), d.rootBox(w).Intersect(bounds), bounds) {
			kept = append(kept, w)
		}
	}
	d.windows = kept
}

// byClassAndScore is a total order, so that no result depends on the order of pieces.
func (p *Plan) byClassAndScore(a, b window) int {
	if classes := p.stars[a.star].class - p.stars[b.star].class; classes != 0 {
		return classes
	}
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return int(cmp.Or(a.star-b.star, a.level-b.level, a.y-b.y, a.x-b.x))
}

// admit suppresses among boxes that come kind by kind; last is the kind of the one before.
func (d *Detector) admit(last *int, kind int, box, bounds imaging.Box) bool {
	if kind != *last {
		*last = kind
		d.suppressor.reset(bounds)
	}
	return box.W >= 1 && box.H >= 1 && d.suppressor.admit(box)
}

func (d *Detector) rootBox(w window) imaging.Box {
	return d.stars[w.star].Root.box(image.Pt(int(w.x), int(w.y)), d.pyramid.levels[w.level].pitch)
}

// placeAll sets d.placements to those of the windows.
func (d *Detector) placeAll(ctx context.Context) error {
	parts := 0
	for _, w := range d.windows {
		parts += len(d.stars[w.star].limbs)
	}
	d.placements, d.placed = d.placements[:0], slices.Grow(d.placed[:0], parts)[:parts]
	free := d.placed
	for _, w := range d.windows {
		n := len(d.stars[w.star].limbs)
		d.placements, free = append(d.placements, placement{window: w, corners: free[:n]}), free[n:]
	}
	return d.overChains(ctx, d.placing, len(d.windows))
}

func (d *Detector) place(worker, i int) error {
	if p := &d.placements[i]; d.pyramid.holds(int(p.level)) {
		d.workers[worker].placer.place(p, d.Plan, &d.pyramid, d.exact)
	}
	return nil
}

// report turns the placements into d.found.
func (d *Detector) report(bounds imaging.Box, threshold float64) {
	slices.SortFunc(d.placements, func(a, b placement) int { return d.byClassAndScore(a.window, b.window) })
	d.found, d.boxes = d.found[:0], slices.Grow(d.boxes[:0], len(d.placed))
	class := -1
	for _, p := range d.placements {
		s, first := &d.stars[p.star], len(d.boxes)
		mixture := &d.model.Mixtures[s.class]
		f := Found{Class: s.class, Score: float64(p.score), Probability: mixture.Probability(float64(p.score))}
		if f.Score < mixture.Floor || f.Probability < threshold {
			continue
		}
		for i, corner := range p.corners {
			d.boxes = append(d.boxes, s.Parts[i].box(corner, d.pyramid.levels[p.level].pitch/2))
		}
		f.Parts = d.boxes[first:]
		if f.Box = s.regress(d.rootBox(p.window), f.Parts, bounds); d.admit(&class, s.class, f.Box, bounds) {
			d.found = append(d.found, f)
		}
	}
	slices.SortStableFunc(d.found, func(a, b Found) int {
		return cmp.Or(cmp.Compare(b.Probability, a.Probability), cmp.Compare(b.Score, a.Score))
	})
}
