package star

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
	limits                        limits
	workers                       []worker
	extracting, scanning, placing *parallel.Loop

	exact   bool
	least   []float32 // by class
	pyramid pyramid
	pieces  []piece
	bundles []int

	windows    []window
	suppressor suppressor
	placements []placement
	placed     []placedPart
	boxes      []imaging.Box
	found      []Found
}

// NewDetector returns a Detector that divides each picture among jobs goroutines.
func (p *Plan) NewDetector(jobs int) *Detector {
	d := &Detector{Plan: p, limits: usualLimits, workers: make([]worker, jobs), least: make([]float32, len(p.model.Mixtures))}
	for i := range d.workers {
		d.workers[i].extractor, d.workers[i].sweeper.fourier = newExtractor(), new(kernel.Fourier)
	}
	d.extracting, d.scanning, d.placing = parallel.NewLoop(jobs, d.extract), parallel.NewLoop(jobs, d.scanBundle), parallel.NewLoop(jobs, d.place)
	return d
}

// Detect returns the detections whose probability is at least threshold, best first.
// A model without a cascade is always exact. The result is valid until the next call.
func (d *Detector) Detect(ctx context.Context, picture *imaging.Image, threshold float64, exact bool) ([]Found, error) {
	d.exact = exact || !d.pruned
	for class := range d.least {
		d.least[class] = d.model.Mixtures[class].least(threshold)
	}
	d.pyramid.reset(picture, d.firstLevel-d.model.LevelsPerOctave, d.model.LevelsPerOctave)
	if err := d.scan(ctx); err != nil {
		return nil, err
	}
	// As in voc-release5's evaluation, boxes are suppressed before regression and after it.
	bounds := picture.Bounds()
	slices.SortFunc(d.windows, d.byClassAndScore)
	kept, class := d.windows[:0], -1
	for _, w := range d.windows {
		if d.admit(&class, w, d.rootBox(w).Intersect(bounds), bounds) {
			kept = append(kept, w)
		}
	}
	if err := d.placeAll(ctx, kept); err != nil {
		return nil, err
	}
	d.report(bounds, threshold)
	return d.found, nil
}

// byClassAndScore is a total order, so that no result depends on the order of pieces.
func (d *Detector) byClassAndScore(a, b window) int {
	if classes := d.stars[a.star].class - d.stars[b.star].class; classes != 0 {
		return classes
	}
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return int(cmp.Or(a.star-b.star, a.level-b.level, a.y-b.y, a.x-b.x))
}

// admit suppresses among windows that come class by class; class is that of the last one.
func (d *Detector) admit(class *int, w window, box, bounds imaging.Box) bool {
	if c := d.stars[w.star].class; c != *class {
		*class = c
		d.suppressor.reset(bounds)
	}
	return box.W >= 1 && box.H >= 1 && d.suppressor.admit(box)
}

func (d *Detector) rootBox(w window) imaging.Box {
	return d.stars[w.star].Root.box(image.Pt(int(w.x), int(w.y)), d.pyramid.levels[w.level].pitch)
}

// placeAll sets d.placements to those of the windows, computing again the chains that
// have left memory.
func (d *Detector) placeAll(ctx context.Context, windows []window) error {
	parts := 0
	for _, w := range windows {
		parts += len(d.stars[w.star].limbs)
	}
	d.placements, d.placed = d.placements[:0], slices.Grow(d.placed[:0], parts)[:parts]
	free := d.placed
	for _, w := range windows {
		n := len(d.stars[w.star].limbs)
		d.placements, free = append(d.placements, placement{window: w, parts: free[:n]}), free[n:]
	}
	err := d.placing.Run(ctx, len(windows))
	for chain, end := 0, d.pyramid.from; chain < end && len(windows) > 0 && err == nil; chain = d.pyramid.to {
		if err = d.load(ctx, chain); err == nil {
			err = d.placing.Run(ctx, len(windows))
		}
	}
	return err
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
		for i, part := range p.parts {
			d.boxes = append(d.boxes, s.Parts[i].box(part.corner, d.pyramid.levels[p.level].pitch/2))
		}
		f.Parts = d.boxes[first:]
		if f.Box = s.regress(d.rootBox(p.window), f.Parts, bounds); d.admit(&class, p.window, f.Box, bounds) {
			d.found = append(d.found, f)
		}
	}
	slices.SortStableFunc(d.found, func(a, b Found) int {
		return cmp.Or(cmp.Compare(b.Probability, a.Probability), cmp.Compare(b.Score, a.Score))
	})
}
