package dpm

import (
	"image"

	"github.com/hierdet/hdet/internal/kernel"
)

// scannedLevels is the least number of levels in an octave that the cascade scans, if
// the model has as many. Those between are visited only near its survivors.
const scannedLevels = 5

// draft is a component packed for sketches.
type draft struct {
	root  *kernel.SketchFilter
	parts []draftPart
}

type draftPart struct {
	filter *kernel.SketchFilter
	// corner is the first of the patch of places that the part tries, from twice the root's.
	corner image.Point
}

func newDraft(c *Component, b *Basis) draft {
	d := draft{root: b.pack(c.Root, kernel.Patch{})}
	for i := range c.Parts {
		p, first := &c.Parts[i], image.Pt(-kernel.PatchCols/2, -kernel.PatchRows/2)
		if p.Across.cost(Reach) < p.Across.cost(-Reach) {
			first.X++
		}
		var gains kernel.Patch
		for y := range gains {
			for x := range gains[y] {
				gains[y][x] = -p.cost(first.X+x, first.Y+y)
			}
		}
		d.parts = append(d.parts, draftPart{b.pack(p.Filter, gains), first.Add(image.Pt(p.X, p.Y))})
	}
	return d
}

// score returns what the part adds to the root at (x, y).
func (p *draftPart) score(fine *level, x, y int) float32 {
	// All patches that miss the picture are alike.
	x = min(max(2*x+p.corner.X, -patchSpan), fine.size.X)
	y = min(max(2*y+p.corner.Y, -patchSpan), fine.size.Y)
	return p.filter.Best(fine.sketch, x+fine.margin.X, y+fine.margin.Y)
}

// cascade is the scratch space of the pruned scan.
type cascade struct {
	scores []float32
	peaks  []int32
}

// roots returns the responses of a root at a block of windows, and perhaps some more.
func (c *cascade) roots(s *star, coarse *level, area image.Rectangle) kernel.Matrix {
	cols := (area.Dx() + kernel.PatchCols - 1) / kernel.PatchCols * kernel.PatchCols
	rows := (area.Dy() + kernel.PatchRows - 1) / kernel.PatchRows * kernel.PatchRows
	c.scores = resize(c.scores, cols*rows)
	scores := kernel.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: c.scores}
	s.draft.root.Scores(scores, coarse.sketch, area.Min.X+coarse.margin.X, area.Min.Y+coarse.margin.Y)
	return scores.Slice(0, area.Dy(), 0, area.Dx())
}

// scan appends the peaks of a star's root within a piece that pass every stage and
// end above least.
func (c *cascade) scan(dst []window, p *Plan, pyr *pyramid, index int, pc piece, least float32) []window {
	s, coarse := &p.stars[index], &pyr.levels[pc.level]
	area := pc.roots.Intersect(coarse.windows(s.Root.Cols, s.Root.Rows))
	if pc.level < s.firstLevel || area.Empty() {
		return dst
	}
	area = area.Inset(-1)
	scores, bias, fine := c.roots(s, coarse, area), p.bias(s, pc.level), &pyr.levels[pc.level-pyr.perOctave]
	c.peaks = kernel.Peaks(c.peaks[:0], scores, s.Cascade[0]-bias)
	for _, at := range c.peaks {
		x, y := area.Min.X+int(at)%scores.Stride, area.Min.Y+int(at)/scores.Stride
		sum, passed := bias+scores.Data[at], true
		for i := 0; passed && i < len(s.draft.parts); i++ {
			sum += s.draft.parts[i].score(fine, x, y)
			passed = sum > s.Cascade[i+1]
		}
		if passed && sum > least {
			dst = append(dst, window{sum, int32(index), int32(pc.level), int32(x), int32(y)})
		}
	}
	return dst
}

// sums returns the score of a window before each part is added, and then the whole.
func (c *cascade) sums(p *Plan, pyr *pyramid, w window) []float32 {
	s, x, y := &p.stars[w.star], int(w.x), int(w.y)
	sums := []float32{p.bias(s, int(w.level)) + c.roots(s, &pyr.levels[w.level], image.Rect(x, y, x+1, y+1)).Data[0]}
	for i := range s.draft.parts {
		sums = append(sums, sums[i]+s.draft.parts[i].score(&pyr.levels[int(w.level)-pyr.perOctave], x, y))
	}
	return sums
}
