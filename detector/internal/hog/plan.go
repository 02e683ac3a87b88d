package hog

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

const (
	bankSize = 12  // templates correlated in one call
	tileSide = 224 // most window positions along a side of a tile
	// MinVisible is the least share of an object that must lie in the picture.
	MinVisible = 0.5
)

// Plan is a model's templates, packed for scanning. It is safe to share.
type Plan struct {
	model *Model
	banks []bank
	parts [][]partBank // by stage and view
}

type bank struct {
	shape   int
	views   []int
	filters *kernel.Bank
}

// NewPlan packs the model's root templates as they are now.
func NewPlan(m *Model) *Plan {
	p := &Plan{model: m}
	for s, shape := range m.Shapes {
		var views []int
		for v := range m.Templates {
			if m.Templates[v].Shape == s {
				views = append(views, v)
			}
		}
		// Views that start at the same level share a bank, and so skip the same levels.
		slices.SortStableFunc(views, func(a, b int) int { return cmp.Compare(m.Templates[a].MinSize, m.Templates[b].MinSize) })
		for chunk := range slices.Chunk(views, bankSize) {
			filters := make([][]float32, len(chunk))
			for i, v := range chunk {
				filters[i] = m.Templates[v].Filter.Weights
			}
			packed := kernel.NewBank(filters, shape.Cols, shape.Rows, m.Coarse.Channels(), m.Coarse.Limits())
			p.banks = append(p.banks, bank{shape: s, views: chunk, filters: packed})
		}
	}
	return p
}

// span is a closed range of levels.
type span struct{ first, last int }

func (s span) holds(level int) bool { return s.first <= level && level <= s.last }

// levels returns the levels at which a view is scanned. A photo smaller or larger
// than those of training may show the same scene at another resolution or
// another scene at the same one, so the range covers both.
func (m *Model) levels(v *Template, picture imaging.Box) span {
	shape := m.Shapes[v.Shape]
	zoom := math.Hypot(picture.W, picture.H) / m.Diagonal
	largest := min(v.MaxSize*max(zoom, 1)/shape.Size(), 1.5*picture.W/shape.Width, 1.5*picture.H/shape.Height)
	if largest < MinPitch {
		return span{0, -1}
	}
	return span{m.Level(v.MinSize * min(zoom, 1) / shape.Size()), m.Level(largest)}
}

// tile is a block of window positions of one level, with the cells they need.
// Positions are those of a window's top left cell; cell (0, 0) starts at the
// picture's corner.
type tile struct {
	level          int
	x0, y0, x1, y1 int // the positions that are this tile's to report, half-open
	cols, rows     int // cells, from (x0-1, y0-1): a peak must see its neighbours
}

// appendTiles divides every level that some view needs, coarsest first.
func (m *Model) appendTiles(tiles []tile, spans []span, picture imaging.Box) []tile {
	all := span{math.MaxInt, -1}
	for _, s := range spans {
		if s.first <= s.last {
			all = span{min(all.first, s.first), max(all.last, s.last)}
		}
	}
	for level := all.last; level >= all.first; level-- {
		var cols, rows int
		for v, s := range spans {
			if s.holds(level) {
				shape := m.Shapes[m.Templates[v].Shape]
				cols, rows = max(cols, shape.Cols), max(rows, shape.Rows)
			}
		}
		if cols == 0 {
			continue
		}
		// A window may hang over each edge by up to half its side.
		width := int(math.Ceil(picture.W/m.Pitch(level))) + 1
		height := int(math.Ceil(picture.H/m.Pitch(level))) + 1
		endX, endY := width+cols-2*(cols/2), height+rows-2*(rows/2)
		across, down := (endX+tileSide-1)/tileSide, (endY+tileSide-1)/tileSide
		for j := range down {
			for i := range across {
				t := tile{
					level: level,
					x0:    endX*i/across - cols/2, x1: endX*(i+1)/across - cols/2,
					y0: endY*j/down - rows/2, y1: endY*(j+1)/down - rows/2,
				}
				t.cols, t.rows = t.x1-t.x0+cols+1, t.y1-t.y0+rows+1
				// Smaller windows reach further into the last tile's cells.
				if i == across-1 {
					t.x1 += cols
				}
				if j == down-1 {
					t.y1 += rows
				}
				tiles = append(tiles, t)
			}
		}
	}
	return tiles
}
