package dpm

import (
	"context"
	"image"
	"math"
)

// climbAll replaces each window by the best of those around it, in place and in scale.
// The scores are those of whole cells and all moves.
func (d *Detector) climbAll(ctx context.Context) error {
	d.origins = append(d.origins[:0], d.windows...)
	for i := range d.windows {
		d.windows[i].score = forbidden
	}
	return d.overChains(ctx, d.climbing, len(d.windows))
}

func (d *Detector) climb(worker, i int) error {
	from, reach, levels := d.origins[i], d.scanStep()/2, d.pyramid.levels
	s := &d.stars[from.star]
	for level := max(int(from.level)-reach, s.firstLevel); level <= min(int(from.level)+reach, len(levels)-1); level++ {
		if !d.pyramid.holds(level) {
			continue
		}
		at := image.Pt(int(from.x), int(from.y))
		area := image.Rectangle{at, at.Add(image.Pt(1, 1))}.Inset(-1)
		if level != int(from.level) { // the four whose centres are nearest
			x, y := s.Root.box(at, levels[from.level].pitch/levels[level].pitch).Centre()
			at = image.Pt(int(math.Floor(x-float64(s.Root.Cols)/2)), int(math.Floor(y-float64(s.Root.Rows)/2)))
			area = image.Rectangle{at, at.Add(image.Pt(2, 2))}
		}
		area = area.Intersect(levels[level].windows(s.Root.Cols, s.Root.Rows))
		for k, score := range d.workers[worker].placer.scores(d.Plan, &d.pyramid, s, level, area) {
			w := window{score, from.star, int32(level), int32(area.Min.X + k%area.Dx()), int32(area.Min.Y + k/area.Dx())}
			if d.byClassAndScore(w, d.windows[i]) < 0 {
				d.windows[i] = w
			}
		}
	}
	return nil
}
