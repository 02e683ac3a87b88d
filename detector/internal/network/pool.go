package network

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// A pooled vector has a block of unit length for each depth, from the last to the first, and then these.
const (
	upperBlock = backbone.Depths + iota
	lowerBlock
	ringBlock
	blocks
)

// PooledLen returns the length of a pooled vector.
func (m *Model) PooledLen() int { return blocks * m.Channels }

// Photo holds the cells of one photo at a time.
type Photo struct {
	model *Model
	jobs  int
	mode  backboneMode
	// scanner is for that mode.
	scanner *backbone.Scanner

	Tiles []backbone.View
	Cells []*backbone.Cells // by tile
	// unsigned holds, by tile, each cell's depths side by side, the last first, and raised by 128.
	unsigned [][]uint8
}

// NewPhoto returns a Photo that runs the network on so many goroutines.
func (m *Model) NewPhoto(jobs int) *Photo { return &Photo{model: m, jobs: jobs} }

// Open finds or computes the cells of a picture.
func (p *Photo) Open(ctx context.Context, picture *imaging.Image, mode candidate.Mode) error {
	if wanted := (backboneMode{mode.Float, mode.Once}); p.scanner == nil || p.mode != wanted {
		net, err := p.model.open(ctx, wanted)
		if err != nil {
			return err
		}
		p.mode, p.scanner = wanted, net.NewScanner(p.jobs)
	}
	budget := p.model.Cells
	if mode.Fast {
		budget = int(tuning.fastShare * float64(budget))
	}
	p.Tiles, p.Cells = Tiles(picture.Width, picture.Height, budget), nil
	p.unsigned = slices.Grow(p.unsigned[:0], len(p.Tiles))[:len(p.Tiles)]
	source := backbone.PhotoOf(picture)
	for i, tile := range p.Tiles {
		cells, err := p.scanner.Cells(ctx, source, tile)
		if err != nil {
			return err
		}
		p.Cells, p.unsigned[i] = append(p.Cells, cells), appendUnsigned(p.unsigned[i][:0], cells)
	}
	return nil
}

func appendUnsigned(dst []uint8, c *backbone.Cells) []uint8 {
	for cell := range c.Rows * c.Cols {
		for _, depth := range slices.Backward(c.Depth[:]) {
			dst = append(dst, unsafe.Slice((*uint8)(unsafe.Pointer(&depth[cell*c.Channels])), c.Channels)...)
		}
	}
	const signs = 0x8080808080808080
	words := unsafe.Slice((*uint64)(unsafe.Pointer(&dst[0])), len(dst)/8)
	for i := range words {
		words[i] ^= signs
	}
	for i := 8 * len(words); i < len(dst); i++ {
		dst[i] ^= 0x80
	}
	return dst
}

// axis is a box's extent along one side of a grid, in cells.
type axis struct{ from, to float64 }

// cells returns the range of those that it touches, of n.
func (a axis) cells(n int) (first, end int) {
	first = stats.Clamp(int(math.Floor(a.from)), 0, n-1)
	return first, stats.Clamp(int(math.Ceil(a.to)), first+1, n)
}

// cover returns the share of a cell that lies within the axis, and where that lies, from -1 to 1.
func (a axis) cover(cell int) (share, at float64) {
	from, to := max(a.from, float64(cell)), min(a.to, float64(cell+1))
	return max(to-from, 0), stats.Clamp((from+to-a.from-a.to)/max(a.to-a.from, 1e-9), -1, 1)
}

func (a axis) ring() axis {
	width := max((a.to-a.from)*(tuning.ringZoom-1)/2, tuning.ringCells)
	return axis{a.from - width, a.to + width}
}

// locate returns the tile in which a box is described, and its place there.
func (p *Photo) locate(box imaging.Box) (tile int, across, down axis) {
	tile = Home(p.Tiles, box)
	t := p.Tiles[tile]
	x, y := float64(t.Cols)/t.Box.W, float64(t.Rows)/t.Box.H
	return tile, axis{x * (box.X - t.Box.X), x * (box.X + box.W - t.Box.X)}, axis{y * (box.Y - t.Box.Y), y * (box.Y + box.H - t.Box.Y)}
}

// Pool sets dst to a box's pooled vector. Goroutines may call it at once.
func (p *Photo) Pool(dst []float32, box imaging.Box) {
	tile, across, down := p.locate(box)
	grid, cells, n := p.Tiles[tile].Grid, p.unsigned[tile], p.model.Channels
	block := func(b int) []float32 { return dst[b*n : (b+1)*n] }
	var mass [blocks]float32
	add := func(first, count int, weight float64, cell []uint8) {
		if weight > 0 {
			kernel.AxpyBytes(dst[first*n:(first+count)*n], float32(weight), cell[:count*n])
			mass[first] += float32(weight)
		}
	}
	clear(dst)
	outerAcross, outerDown := across.ring(), down.ring()
	top, bottom := outerDown.cells(grid.Rows)
	left, right := outerAcross.cells(grid.Cols)
	for row := top; row < bottom; row++ {
		high, v := down.cover(row)
		outerHigh, _ := outerDown.cover(row)
		for col := left; col < right; col++ {
			wide, u := across.cover(col)
			outerWide, _ := outerAcross.cover(col)
			cell, weight := cells[(row*grid.Cols+col)*backbone.Depths*n:], wide*high*(1-tuning.taper*u*u)*(1-tuning.taper*v*v)
			add(0, backbone.Depths, weight, cell)
			add(upperBlock, 1, -v*weight, cell)
			add(lowerBlock, 1, v*weight, cell)
			add(ringBlock, 1, outerWide*outerHigh-wide*high, cell)
		}
	}
	for b := range blocks {
		x, offset := block(b), 128*mass[b]
		if b < backbone.Depths {
			offset = 128 * mass[0]
		}
		for i := range x {
			x[i] -= offset
		}
		if offset < 1e-3 && b > 0 { // no cell lies there
			copy(x, block(0))
		}
		linear.Normalise(x)
	}
}

// HeatSide counts the places across a box at which a class's likeness is pictured.
const HeatSide = 6

// Sample returns, one after another, the last depth's cells at HeatSide x HeatSide places in a box.
func (p *Photo) Sample(box imaging.Box) (samples []uint8) {
	tile, across, down := p.locate(box)
	grid, n := p.Tiles[tile].Grid, p.model.Channels
	at := func(a axis, i, cells int) int {
		return stats.Clamp(int(a.from+(a.to-a.from)*(float64(i)+0.5)/HeatSide), 0, cells-1)
	}
	for i := range HeatSide * HeatSide {
		cell := at(down, i/HeatSide, grid.Rows)*grid.Cols + at(across, i%HeatSide, grid.Cols)
		samples = append(samples, p.unsigned[tile][cell*backbone.Depths*n:][:n]...)
	}
	return samples
}
