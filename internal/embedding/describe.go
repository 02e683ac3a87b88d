package embedding

import (
	"context"
	"math"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

const (
	// Name is that of the descriptor, and of its network.
	Name = "dinov2"
	// Len is the length of the vectors.
	Len = 384

	// FullCells is the budget of a large photo. It is the detector's usual one, so the two share the cache.
	FullCells = 575
	// QuickCells is the budget of a query that has no box.
	QuickCells = 255
	// leastCells is that of a thumbnail.
	leastCells = 143
	// A picture gets the least budget at which a cell has at most mostPitch pixels a side.
	mostPitch = 18

	// A cell's weight in a box's mean falls by taper from the middle to each side, where the background shows.
	taper = 0.8
	// A box that spans fewer than leastSpan cells is looked at again, in a window in which it spans zoomedSpan.
	leastSpan, zoomedSpan = 3, 6
)

// Open returns the photo of an item that is a picture.
func Open(item *dataset.Example) (*backbone.Photo, error) {
	if filetree.IsPicture(item.Path) {
		return backbone.ReadPhoto(item.Path)
	}
	m, err := item.Load()
	if err != nil {
		return nil, err
	}
	return backbone.PhotoOf(m), nil
}

// Cells returns those of a whole photo, within a budget.
func Cells(ctx context.Context, s *backbone.Scanner, p *backbone.Photo, budget int) (*backbone.Cells, error) {
	for _, cells := range []int{QuickCells, leastCells} {
		if p.Width*p.Height <= cells*mostPitch*mostPitch {
			budget = min(budget, cells)
		}
	}
	p = p.Reduced()
	return s.Cells(ctx, p, backbone.View{Grid: backbone.GridFor(p.Width, p.Height, budget)})
}

// last returns the cells of the last block, a row for each.
func last(c *backbone.Cells) kernel.Matrix {
	m := kernel.NewMatrix(c.Rows*c.Cols, c.Channels)
	for i, v := range c.Depth[backbone.Depths-1] {
		m.Data[i] = float32(v)
	}
	return m
}

// Vector returns a photo's vector, which has unit length.
func Vector(c *backbone.Cells) []float32 {
	v := linear.MeanRow(last(c))
	linear.Normalise(v)
	kernel.Axpy(v, float32(1/math.Sqrt(linear.SquaredLength(c.Token)+1e-12)), c.Token)
	linear.Normalise(v)
	return v
}

// Pool returns the direction of the mean cell in a box, given the part of the photo that the cells show.
func Pool(c *backbone.Cells, shown, box imaging.Box) []float32 {
	weights := func(n int, from, length float64) []float32 {
		w := make([]float32, n)
		from, to := from*float64(n), (from+length)*float64(n)
		for i := range w {
			a, b := max(from, float64(i)), min(to, float64(i+1))
			if at := (a + b - from - to) / (to - from); b > a {
				w[i] = float32((b - a) / (to - from) * (1 - taper*at*at))
			}
		}
		return w
	}
	across, down := weights(c.Cols, (box.X-shown.X)/shown.W, box.W/shown.W), weights(c.Rows, (box.Y-shown.Y)/shown.H, box.H/shown.H)
	v := make([]float32, c.Channels)
	for i, cell := range last(c).List() {
		kernel.Axpy(v, down[i/c.Cols]*across[i%c.Cols], cell)
	}
	linear.Normalise(v)
	return v
}

// Object is [Pool] for a box within a photo, given the whole photo's cells. A small box is enlarged first.
func Object(ctx context.Context, s *backbone.Scanner, p *backbone.Photo, c *backbone.Cells, box imaging.Box) (_ []float32, err error) {
	shown := imaging.Box{W: float64(p.Width), H: float64(p.Height)}
	if box.Area()/shown.Area()*float64(c.Rows*c.Cols) < leastSpan*leastSpan {
		x, y := box.Centre()
		side := max(math.Sqrt(box.Area()*QuickCells)/zoomedSpan, backbone.Patch)
		shown = imaging.Centred(x, y, max(side, box.W), max(side, box.H)).Intersect(shown)
		grid := backbone.GridFor(int(math.Ceil(shown.W)), int(math.Ceil(shown.H)), QuickCells)
		if c, err = s.Cells(ctx, p, backbone.View{Grid: grid, Box: shown}); err != nil {
			return nil, err
		}
	}
	return Pool(c, shown, box), nil
}
