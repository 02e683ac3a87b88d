package star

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

// placer scores single windows by direct correlation.
type placer struct {
	blocks    [moves * moves]int32
	responses [moves * moves]float32
}

// place sets the score and the parts of a window, whose chain must be in memory.
func (w *placer) place(dst *placement, p *Plan, pyr *pyramid, exact bool) {
	s, coarse, fine := &p.stars[dst.star], &pyr.levels[dst.level], &pyr.levels[int(dst.level)-pyr.perOctave]
	x, y := int(dst.x), int(dst.y)
	dst.score = p.bias(s, int(dst.level)) + s.rootConstant
	seen := image.Rect(x, y, x+s.Root.Cols, y+s.Root.Rows).Intersect(image.Rectangle{Max: coarse.size})
	for row := seen.Min.Y; row < seen.Max.Y; row++ {
		cells := coarse.cells[coarse.index(seen.Min.X, row)*Channels:][:seen.Dx()*Channels]
		dst.score += kernel.DotBytes(s.root[((row-y)*s.Root.Cols+seen.Min.X-x)*Channels:], cells)
	}
	for i := range s.limbs {
		l := &s.limbs[i]
		first := image.Pt(2*x+l.X-Reach, 2*y+l.Y-Reach)
		for m := range w.blocks {
			w.blocks[m] = fine.blockAt(first.X+m%moves, first.Y+m/moves)
		}
		if exact {
			l.bank.CorrelateExactAt(w.responses[:], fine.cells, fine.stride(), w.blocks[:])
		} else {
			l.bank.CorrelateAt(w.responses[:], fine.cells, fine.stride(), w.blocks[:])
		}
		best, score := 0, forbidden
		for m, response := range w.responses {
			if v := response + l.across[m%moves] + l.down[m/moves]; v > score {
				best, score = m, v
			}
		}
		dst.corners[i], dst.score = first.Add(image.Pt(best%moves, best/moves)), dst.score+score+l.constant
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
