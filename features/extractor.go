package features

import (
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// Extractor computes features. It holds scratch space, so each goroutine needs its own.
type Extractor struct {
	strip     strip // first, so that its vectors are aligned
	packed    [kernel.StripPatches * maxChannels]uint8
	planar    kernel.Matrix
	spec      Spec
	resampler imaging.Resampler
	pixels    imaging.Image
}

// NewExtractor returns an extractor for spec. It panics if [Spec.Validate] fails.
func NewExtractor(spec Spec) *Extractor {
	if err := spec.Validate(); err != nil {
		panic("features: " + err.Error())
	}
	e := &Extractor{spec: spec, planar: kernel.NewMatrix(spec.Channels(), kernel.StripPatches)}
	e.strip.init(spec)
	e.resampler.Area = spec.Area
	return e
}

// Region sets dst, whose memory is reused, to the features of a grid of cols x rows
// cells laid exactly over box. The box may stick out of the image: a cell whose
// centre is outside has only the outside flag. Cells on the grid's border see the
// pixels around the box, so part of a grid has the same features as those cells of
// the whole grid, apart from rare differences in rounding.
func (e *Extractor) Region(dst *ByteMap, src *imaging.Mipmap, box imaging.Box, cols, rows int) {
	cols, rows = max(cols, 0), max(rows, 0)
	channels, cell := e.spec.Channels(), e.spec.Cell
	*dst = ByteMap{Cols: cols, Rows: rows, Channels: channels, Data: resize(dst.Data, cols*rows*channels)}
	cellW, cellH := box.W/float64(cols), box.H/float64(rows)
	x0, x1 := cellsInside(box.X, cellW, cols, src.Image().Width)
	y0, y1 := cellsInside(box.Y, cellH, rows, src.Image().Height)
	for y := range rows {
		row := dst.Data[y*cols*channels:][:cols*channels]
		if y < y0 || y >= y1 {
			markOutside(row, channels)
			continue
		}
		markOutside(row[:x0*channels], channels)
		markOutside(row[x1*channels:], channels)
	}
	if y0 == y1 {
		return
	}

	// A cell is normalised by its neighbours, which gather gradients from half a
	// cell further out, and a gradient needs one pixel more.
	margin := cell + cell/2 + 1
	marginCells := float64(margin) / float64(cell)
	for x := x0; x < x1; x += kernel.StripCells {
		n := min(kernel.StripCells, x1-x)
		area := imaging.Box{
			X: box.X + (float64(x)-marginCells)*cellW, W: (float64(n) + 2*marginCells) * cellW,
			Y: box.Y + (float64(y0)-marginCells)*cellH, H: (float64(y1-y0) + 2*marginCells) * cellH,
		}
		e.resampler.Sample(&e.pixels, src, area, n*cell+2*margin, (y1-y0)*cell+2*margin)
		e.strip.start(&e.pixels, margin, margin, n, e.pixels.Width, e.pixels.Height)
		for y := y0; y < y1; y++ {
			kernel.PackCells(e.packed[:], e.strip.next(), n)
			copy(dst.Data[(y*cols+x)*channels:], e.packed[:n*channels])
		}
	}
}

// cellsInside returns the range of the n cells, step apart from origin, whose
// centres lie in [0, size]. A centre on the edge counts, whatever rounding has done
// to it, so that both edges and all parts of a grid are treated alike.
func cellsInside(origin, step float64, n, size int) (first, end int) {
	const slack = 1e-6
	inside := func(i int) bool {
		centre := origin + (float64(i)+0.5)*step
		return size > 0 && centre >= -slack && centre <= float64(size)+slack
	}
	for first < n && !inside(first) {
		first++
	}
	for end = n; end > first && !inside(end-1); {
		end--
	}
	return first, end
}

func markOutside(cells []uint8, channels int) {
	clear(cells)
	for i := outsideChannel; i < len(cells); i += channels {
		cells[i] = ByteScale
	}
}

// Level sets dst, whose memory is reused, to the features of m as it is, with the
// geometry of voc-release5: each side has round(size/Cell)-2 cells, if that is
// positive, and cell (x, y) starts at pixel ((x+1)*Cell, (y+1)*Cell).
func (e *Extractor) Level(dst *Map, m *imaging.Image) {
	channels, cell := e.spec.Channels(), e.spec.Cell
	cells := func(size int) int { return max(0, int(math.Round(float64(size)/float64(cell)))-2) }
	cols, rows := cells(m.Width), cells(m.Height)
	*dst = Map{Cols: cols, Rows: rows, Channels: channels, Data: resize(dst.Data, cols*rows*channels)}
	if rows == 0 {
		return
	}
	for x := 0; x < cols; x += kernel.StripCells {
		n := min(kernel.StripCells, cols-x)
		e.strip.start(m, (x+1)*cell, cell, n, (cols+2)*cell, (rows+2)*cell)
		for y := range rows {
			lanes := e.strip.next()
			for c := range lanes {
				copy(e.planar.Row(c), lanes[c][:n])
			}
			out := kernel.Matrix{Rows: n, Cols: channels, Stride: channels, Data: dst.Data[(y*cols+x)*channels:]}
			kernel.Transpose(out, e.planar.Slice(0, channels, 0, n))
		}
	}
}
