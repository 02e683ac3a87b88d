package dpm

import (
	"image"
	"math"
	"slices"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

const (
	finestPitch = 2 // of level 0
	leastCells  = 5 // along the shorter side of the coarsest level
	bandRows    = 64

	// Zeros surround a level: before it so that a block fits, and after it so that a tile does.
	padBefore = kernel.BlockSide - 1
	padAfter  = kernel.TileSide - 2

	// patchSpan is the most cells along a side of those that a part sees in the cascade.
	patchSpan = kernel.PatchCols + kernel.BlockSide - 1
)

// level is one scale of a picture.
type level struct {
	pitch float64
	// size counts the cells of the picture, of which the outermost are zero.
	size image.Point
	// cells is empty unless the level is in memory.
	cells []uint8
	// sketch is empty in an exact scan. Its cell margin is the picture's first.
	sketch kernel.Sketch
	margin image.Point
}

// stride returns the cells in a stored row.
func (l *level) stride() int { return padBefore + l.size.X + padAfter }

func (l *level) cellBytes() int { return l.stride() * (padBefore + l.size.Y + padAfter) * Channels }

func (l *level) sketchBytes() int { return l.sketch.Cols * l.sketch.Rows * kernel.SketchChannels }

// index returns where cell (x, y) is stored.
func (l *level) index(x, y int) int { return (y+padBefore)*l.stride() + x + padBefore }

// blockAt is index for the top left cell of a block anywhere: all that miss the picture are alike.
func (l *level) blockAt(x, y int) int32 {
	return int32(l.index(min(max(x, -padBefore), l.size.X-1), min(max(y, -padBefore), l.size.Y-1)))
}

// windows returns the places where a filter of the given size holds a cell of the picture.
func (l *level) windows(cols, rows int) image.Rectangle {
	return image.Rect(2-cols, 2-rows, l.size.X-1, l.size.Y-1)
}

// pyramid holds the features of a picture. Levels a whole number of octaves apart form
// a chain, which is all that its roots and parts need. A large picture has only some
// of its chains in memory at a time.
type pyramid struct {
	picture imaging.Mipmap
	// projection is nil unless the levels have sketches.
	projection *kernel.Projection
	levels     []level
	// The levels from first on are in use, and perOctave is the number of chains.
	first, perOctave int
	// The chains in [from, to) are in memory.
	from, to int
	memory   []uint8
	bands    []band
}

// band is some rows of a level: a piece of the work of computing it.
type band struct{ level, y0, y1 int }

// reset lays out the levels of a picture.
func (p *pyramid) reset(m *imaging.Image, plan *Plan, exact bool) {
	perOctave := plan.model.LevelsPerOctave
	p.picture.Reset(m)
	p.levels, p.first, p.perOctave, p.from, p.to = p.levels[:0], plan.firstLevel-perOctave, perOctave, 0, 0
	if p.projection = plan.projection; exact {
		p.projection = nil
	}
	margin := image.Pt(max(plan.largest.X, patchSpan), max(plan.largest.Y, patchSpan))
	for i := 0; ; i++ {
		pitch := math.Ldexp(finestPitch*math.Exp2(float64(i%perOctave)/float64(perOctave)), i/perOctave)
		if leastCells*pitch > float64(min(m.Width, m.Height)) {
			return
		}
		size := image.Pt(int(math.Round(float64(m.Width)/pitch)), int(math.Round(float64(m.Height)/pitch)))
		l := level{pitch: pitch, size: size, margin: margin}
		if !exact {
			l.sketch.Cols, l.sketch.Rows = size.X+2*margin.X+kernel.PatchCols, size.Y+2*margin.Y+kernel.PatchRows
		}
		p.levels = append(p.levels, l)
	}
}

func (p *pyramid) holds(level int) bool {
	chain := level % p.perOctave
	return p.from <= chain && chain < p.to
}

// reserve makes room for as many chains from the given one on as fit in budget bytes,
// and at least one. It lists the bands that must then be computed.
func (p *pyramid) reserve(chain, budget int) {
	total := 0
	for p.from, p.to = chain, chain; p.to < p.perOctave; p.to++ {
		size := 0
		for i := p.first + p.to; i < len(p.levels); i += p.perOctave {
			size += p.levels[i].cellBytes() + p.levels[i].sketchBytes()
		}
		if p.to > chain && total+size > budget {
			break
		}
		total += size
	}
	p.memory, p.bands = resize(p.memory, total), p.bands[:0]
	free := p.memory
	for i := p.first; i < len(p.levels); i++ {
		l := &p.levels[i]
		if l.cells, l.sketch.Data = nil, nil; !p.holds(i) {
			continue
		}
		l.cells, free = free[:l.cellBytes()], free[l.cellBytes():]
		l.sketch.Data, free = free[:l.sketchBytes()], free[l.sketchBytes():]
		rows := l.size.Y - 2
		n := (rows + bandRows - 1) / bandRows
		for k := range n {
			p.bands = append(p.bands, band{i, 1 + rows*k/n, 1 + rows*(k+1)/n})
		}
	}
}

// extractor computes bands. As in voc-release5, a picture is not enlarged for cells
// of 4 pixels or more.
type extractor struct {
	small, large *features.Extractor
	cells        features.ByteMap
}

func newExtractor() extractor {
	return extractor{small: features.NewExtractor(features.Spec{Cell: 4, Area: true}), large: features.NewExtractor(features.Spec{Cell: 8, Area: true})}
}

func (e *extractor) compute(p *pyramid, b band) {
	l, hog := &p.levels[b.level], e.large
	if l.pitch < 8 {
		hog = e.small
	}
	cols, rows := l.size.X-2, b.y1-b.y0
	box := imaging.Box{X: 1, Y: float64(b.y0), W: float64(cols), H: float64(rows)}
	hog.Region(&e.cells, &p.picture, box.Scale(l.pitch, l.pitch), cols, rows)
	for i := flagChannel; i < len(e.cells.Data); i += Channels {
		e.cells.Data[i] = features.ByteScale
	}
	for y := b.y0; y < b.y1; y++ {
		row := l.cells[l.index(1, y)*Channels : l.index(1, y+1)*Channels]
		clear(row[copy(row[:cols*Channels], e.cells.Data[(y-b.y0)*cols*Channels:]):])
	}
	if b.y0 == 1 {
		clear(l.cells[:l.index(1, 1)*Channels])
	}
	if b.y1 == l.size.Y-1 {
		clear(l.cells[l.index(1, b.y1)*Channels:])
	}
	if p.projection != nil {
		l.project(p.projection, b)
	}
}

// project computes a band of the sketch. The first and the last band include the margin.
func (l *level) project(p *kernel.Projection, b band) {
	from, to := b.y0, b.y1
	if b.y0 == 1 {
		from = -l.margin.Y
	}
	if b.y1 == l.size.Y-1 {
		to = l.sketch.Rows - l.margin.Y
	}
	for y := from; y < to; y++ {
		var cells []uint8
		if b.y0 <= y && y < b.y1 {
			cells = l.cells[l.index(1, y)*Channels : l.index(l.size.X-1, y)*Channels]
		}
		p.SetRow(l.sketch, l.margin.X+1, l.margin.Y+y, cells)
	}
}

// resize returns n elements with any contents, in s's memory if they fit.
func resize[T uint8 | int32 | float32 | kernel.TilePair | view | scoreMap](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
