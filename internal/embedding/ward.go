package embedding

import (
	"image"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Region is some connected cells.
type Region struct {
	// Mean is that of its cells, each at unit length.
	Mean []float32
	// Bounds is in cells.
	Bounds image.Rectangle
	Cells  int
}

// border joins two regions, with the rise in summed squares that merging them would cost.
type border struct {
	a, b int
	cost float32
}

// Regions returns the last n clusters of Ward's method and the n-1 unions above them, the
// whole photo last. The grid has at least n cells.
func Regions(c *backbone.Cells, n int) []Region {
	cells := last(c)
	linear.UnitRows(cells)
	regions, gap := make([]Region, 0, 2*cells.Rows), make([]float32, cells.Cols)
	between := func(a, b int) border {
		p, q := &regions[a], &regions[b]
		copy(gap, p.Mean)
		kernel.Axpy(gap, -1, q.Mean)
		return border{a, b, kernel.Dot(gap, gap) * float32(p.Cells*q.Cells) / float32(p.Cells+q.Cells)}
	}
	var borders []border
	for i, cell := range cells.List() {
		x, y := i%c.Cols, i/c.Cols
		if regions = append(regions, Region{cell, image.Rect(x, y, x+1, y+1), 1}); x > 0 {
			borders = append(borders, between(i-1, i))
		}
		if y > 0 {
			borders = append(borders, between(i-c.Cols, i))
		}
	}
	var kept []Region
	for left := cells.Rows; left > 1; left-- {
		least := border{cost: math.MaxFloat32}
		for _, b := range borders {
			if b.cost < least.cost {
				least = b
			}
		}
		p, q := regions[least.a], regions[least.b]
		if left <= n {
			kept = append(kept, p, q)
		}
		regions = append(regions, p.union(q))
		var touched []int
		borders, touched = without(borders, least)
		for _, other := range touched {
			borders = append(borders, between(other, len(regions)-1))
		}
	}
	return append(kept, regions[len(regions)-1])
}

func (r Region) union(other Region) Region {
	u := Region{make([]float32, len(r.Mean)), r.Bounds.Union(other.Bounds), r.Cells + other.Cells}
	kernel.Axpy(u.Mean, float32(r.Cells)/float32(u.Cells), r.Mean)
	kernel.Axpy(u.Mean, float32(other.Cells)/float32(u.Cells), other.Mean)
	return u
}

// without drops the borders of two regions, and returns the other regions that they touched.
func without(borders []border, pair border) (rest []border, touched []int) {
	rest = borders[:0]
	for _, b := range borders {
		switch first, second := b.a == pair.a || b.a == pair.b, b.b == pair.a || b.b == pair.b; {
		case !first && !second:
			rest = append(rest, b)
		case !first:
			touched = append(touched, b.a)
		case !second:
			touched = append(touched, b.b)
		}
	}
	slices.Sort(touched)
	return rest, slices.Compact(touched)
}
