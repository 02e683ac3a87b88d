package dpm

import (
	"image"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// window is a place of a star's root, with its score.
type window struct {
	score             float32
	star, level, x, y int32
}

// placement is a window whose parts have been put in their best places.
type placement struct {
	window
	// corners holds the top left cell of each part.
	corners []image.Point
}

// placer scores a few windows by direct correlation. Their chain must be in memory.
type placer struct {
	blocks    [climbSpan * climbSpan]int32
	responses [climbSpan * climbSpan]float32
	sums      [climbSide * climbSide]float32
}

const (
	climbSide = 3                       // most windows along a side of an area that is scored at once
	climbSpan = 2*(climbSide-1) + moves // the places that a part of theirs can take
)

// rootScore returns the score of a window without its parts.
func (p *Plan) rootScore(s *star, pyr *pyramid, level int, at image.Point) float32 {
	coarse, score := &pyr.levels[level], p.bias(s, level)+s.rootConstant
	seen := image.Rectangle{at, at.Add(image.Pt(s.Root.Cols, s.Root.Rows))}.Intersect(image.Rectangle{Max: coarse.size})
	for y := seen.Min.Y; y < seen.Max.Y; y++ {
		cells := coarse.cells[coarse.index(seen.Min.X, y)*Channels:][:seen.Dx()*Channels]
		score += kernel.DotBytes(s.root[((y-at.Y)*s.Root.Cols+seen.Min.X-at.X)*Channels:], cells)
	}
	return score
}

// respond computes a part's responses, row by row, wherever the windows of an area may move
// it, and returns those places.
func (w *placer) respond(l *limb, fine *level, area image.Rectangle, exact bool) image.Rectangle {
	places := image.Rectangle{area.Min.Mul(2), area.Max.Mul(2).Sub(image.Pt(1, 1))}.Add(image.Pt(l.X, l.Y)).Inset(-Reach)
	blocks := w.blocks[:0]
	for y := places.Min.Y; y < places.Max.Y; y++ {
		for x := places.Min.X; x < places.Max.X; x++ {
			blocks = append(blocks, fine.blockAt(x, y))
		}
	}
	if exact {
		l.bank.CorrelateExactAt(w.responses[:], fine.cells, fine.stride(), blocks)
	} else {
		l.bank.CorrelateAt(w.responses[:], fine.cells, fine.stride(), blocks)
	}
	return places
}

// scores returns those of an area's windows, row by row, with 8-bit weights for the parts.
func (w *placer) scores(p *Plan, pyr *pyramid, s *star, level int, area image.Rectangle) []float32 {
	sums, cols := w.sums[:count(area)], area.Dx()
	for k := range sums {
		sums[k] = p.rootScore(s, pyr, level, area.Min.Add(image.Pt(k%cols, k/cols))) + s.limbConstant
	}
	for i := 0; i < len(s.limbs) && len(sums) > 0; i++ {
		l := &s.limbs[i]
		places := w.respond(l, &pyr.levels[level-pyr.perOctave], area, false)
		for x := range cols {
			var column [climbSpan]float32
			for y := range places.Dy() {
				column[y] = bestMove(w.responses[y*places.Dx()+2*x:], &l.across)
			}
			for y := range area.Dy() {
				sums[y*cols+x] += bestMove(column[2*y:], &l.down)
			}
		}
	}
	return sums
}

func bestMove(responses []float32, gains *[moves]float32) float32 {
	best := forbidden
	for m, response := range (*[moves]float32)(responses) {
		best = max(best, response+gains[m])
	}
	return best
}

// place sets the score and the parts of a window.
func (w *placer) place(dst *placement, p *Plan, pyr *pyramid, exact bool) {
	s, at := &p.stars[dst.star], image.Pt(int(dst.x), int(dst.y))
	dst.score = p.rootScore(s, pyr, int(dst.level), at)
	for i := range s.limbs {
		l := &s.limbs[i]
		places := w.respond(l, &pyr.levels[int(dst.level)-pyr.perOctave], image.Rectangle{at, at.Add(image.Pt(1, 1))}, exact)
		best, score := 0, forbidden
		for m, response := range w.responses[:moves*moves] {
			if v := response + l.across[m%moves] + l.down[m/moves]; v > score {
				best, score = m, v
			}
		}
		dst.corners[i], dst.score = places.Min.Add(image.Pt(best%moves, best/moves)), dst.score+score+l.constant
	}
}

func (f *Filter) box(corner image.Point, pitch float64) imaging.Box {
	return imaging.Box{X: float64(corner.X), Y: float64(corner.Y), W: float64(f.Cols), H: float64(f.Rows)}.Scale(pitch, pitch)
}

// regress returns the object's box, given the boxes of the root and the parts.
func (c *Component) regress(root imaging.Box, parts []imaging.Box, picture imaging.Box) imaging.Box {
	seen := root.Intersect(picture)
	if len(c.Regression) == 0 {
		return seen
	}
	var shift [4]float64
	x0, y0 := seen.Centre()
	for edge, weights := range c.Regression {
		x, y := root.Centre()
		shift[edge] = weights[0]*(x-x0)/seen.W + weights[1]*(y-y0)/seen.H + weights[len(weights)-1]
		for i, part := range parts {
			x, y = part.Centre()
			shift[edge] += weights[2*i+2]*(x-x0)/seen.W + weights[2*i+3]*(y-y0)/seen.H
		}
	}
	return imaging.Box{
		X: seen.X + seen.W*shift[0], W: seen.W * (1 + shift[2] - shift[0]),
		Y: seen.Y + seen.H*shift[1], H: seen.H * (1 + shift[3] - shift[1]),
	}.Intersect(picture)
}
