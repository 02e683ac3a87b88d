package hog

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Parts describes the deformable parts of a stage. The zero value has none.
//
// Their features are each part's cells where it came to lie, and then for each part
// (dx/Reach)^2 and (dy/Reach)^2, whose weights are the costs of moving.
type Parts struct {
	Count int
	Spec  features.Spec
	// Grid counts the cells across the warped box, and Margin those beyond each side.
	Grid, Margin int
	// Side counts the cells across a part, and Reach those that it may move each way.
	Side, Reach int
}

// Across returns the number of cells across the grid, margins included.
func (p Parts) Across() int { return p.Grid + 2*p.Margin }

// PartLen returns the number of features in the cells of one part.
func (p Parts) PartLen() int { return p.Side * p.Side * p.Spec.Channels() }

// Len returns the number of features.
func (p Parts) Len() int { return p.Count * (p.PartLen() + 2) }

// moves returns the weights of moving, two for each part, within the weights of all features.
func (p Parts) moves(weights []float32) []float32 { return weights[len(weights)-2*p.Count:] }

// partBank holds the parts of one view.
type partBank struct {
	filters *kernel.Bank
	moves   []float32
}

func (p Parts) pack(presence linear.Map, start int) partBank {
	filters := slices.Collect(slices.Chunk(presence.Weights[start:][:p.Count*p.PartLen()], p.PartLen()))
	return partBank{kernel.NewBank(filters, p.Side, p.Side, p.Spec.Channels(), p.Spec.Limits()), p.moves(presence.Weights)}
}

// partPlacer is the scratch space for placing parts.
type partPlacer struct {
	extractor *features.Extractor
	cells     features.ByteMap
	scores    []float32
	places    [][2]int
}

// look computes the fine grid of a box.
func (w *partPlacer) look(p Parts, picture *imaging.Mipmap, box imaging.Box, mirrored bool) {
	if w.extractor == nil {
		w.extractor = features.NewExtractor(p.Spec)
	}
	side := p.Across()
	grow := float64(side) / float64(p.Grid)
	x, y := box.Centre()
	w.extractor.Region(&w.cells, picture, imaging.Centred(x, y, box.W*grow, box.H*grow), side, side)
	if mirrored {
		p.Spec.Mirror(w.cells.Data, w.cells.Data, side, side)
	}
}

// place puts each part where it scores best on the grid, and appends their features.
func (w *partPlacer) place(dst []uint8, p Parts, bank partBank, anchors [][2]int, exact bool) []uint8 {
	side := p.Across()
	n := side - p.Side + 1
	w.scores = slices.Grow(w.scores[:0], p.Count*n*n)[:p.Count*n*n]
	if exact {
		bank.filters.CorrelateExact(w.scores, w.cells.Data, side, side)
	} else {
		bank.filters.Correlate(w.scores, w.cells.Data, side, side)
	}
	w.places = w.places[:0]
	for k, a := range anchors {
		best, at := float32(math.Inf(-1)), a
		for y := max(a[1]-p.Reach, 0); y <= min(a[1]+p.Reach, n-1); y++ {
			row, down := w.scores[(k*n+y)*n:], bank.moves[2*k+1]*float32(p.move(y-a[1]))
			for x := max(a[0]-p.Reach, 0); x <= min(a[0]+p.Reach, n-1); x++ {
				if score := row[x] + down + bank.moves[2*k]*float32(p.move(x-a[0])); score > best {
					best, at = score, [2]int{x, y}
				}
			}
		}
		w.places = append(w.places, at)
		dst = AppendWindow(dst, &w.cells, at[0], at[1], Shape{Cols: p.Side, Rows: p.Side})
	}
	for k, a := range anchors {
		dst = append(dst, p.move(w.places[k][0]-a[0]), p.move(w.places[k][1]-a[1]))
	}
	return dst
}

// move is the feature for a displacement of d cells.
func (p Parts) move(d int) uint8 { return uint8(255 * d * d / (p.Reach * p.Reach)) }

// appendBoxes appends where the parts last placed lie in the picture.
func (w *partPlacer) appendBoxes(dst []imaging.Box, p Parts, box imaging.Box, mirrored bool) []imaging.Box {
	for _, at := range w.places {
		if mirrored {
			at[0] = p.Across() - p.Side - at[0]
		}
		cellW, cellH := box.W/float64(p.Grid), box.H/float64(p.Grid)
		dst = append(dst, imaging.Box{
			X: box.X + float64(at[0]-p.Margin)*cellW, Y: box.Y + float64(at[1]-p.Margin)*cellH,
			W: float64(p.Side) * cellW, H: float64(p.Side) * cellH,
		})
	}
	return dst
}
