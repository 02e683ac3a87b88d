// Package boxgrid finds the boxes that overlap a given one, without looking at all the others.
//
// A box belongs to the level whose square cells are the least power of two over its longer side,
// and there to the cell of its top left corner. So at each level only the cells under a
// query, and one more to the left and above, can hold a box that reaches it.
package boxgrid

import (
	"math"
	"math/bits"
	"slices"
)

// Box has the fields of imaging's box, which converts to it.
type Box struct{ X, Y, W, H float64 }

const levels = 32

// Grid holds boxes in numbered layers that are searched apart. It is scratch space; the zero
// value is ready for [Grid.Reset].
type Grid struct {
	// heads holds each bucket's last entry, counting from 1. Cells share buckets by a hash.
	heads   []int32
	entries []entry
	// used has a bit for each level that holds a box.
	used uint32
	near []int
}

type entry struct {
	box  Box
	cell cell
	next int32
}

type cell struct{ layer, level, x, y int32 }

// Reset empties the grid, for up to about n boxes.
func (g *Grid) Reset(n int) {
	buckets := 2 << bits.Len(uint(n))
	g.heads, g.entries, g.used = slices.Grow(g.heads[:0], buckets)[:buckets], g.entries[:0], 0
	clear(g.heads)
}

func (g *Grid) bucket(c cell) *int32 {
	hash := uint32(c.x) + 0x9e3779b1*uint32(c.y) + 0x85ebca6b*uint32(c.layer*levels+c.level)
	return &g.heads[hash&uint32(len(g.heads)-1)]
}

// cellAt returns the column or row of a coordinate at a level.
func cellAt(v float64, level int32) int32 {
	const far = 1 << 29
	return int32(math.Floor(min(max(v/float64(int64(1)<<level), -far), far)))
}

// Add files a box of sides under 2^31. Boxes are numbered from 0 as they are added.
func (g *Grid) Add(layer int, b Box) {
	_, exponent := math.Frexp(max(b.W, b.H))
	level := int32(min(max(exponent, 0), levels-1))
	c := cell{int32(layer), level, cellAt(b.X, level), cellAt(b.Y, level)}
	head := g.bucket(c)
	g.entries, g.used = append(g.entries, entry{b, c, *head}), g.used|1<<level
	*head = int32(len(g.entries))
}

// Near returns, in rising order, the numbers of the boxes of a layer that overlap b. It may leave
// out those whose IoU with b is under leastIoU. The result is valid until the next call.
func (g *Grid) Near(layer int, b Box, leastIoU float64) []int {
	g.near = g.near[:0]
	consider := func(i int) {
		o := &g.entries[i].box
		if o.X >= b.X+b.W || b.X >= o.X+o.W || o.Y >= b.Y+b.H || b.Y >= o.Y+o.H {
			return
		}
		both := (min(o.X+o.W, b.X+b.W) - max(o.X, b.X)) * (min(o.Y+o.H, b.Y+b.H) - max(o.Y, b.Y))
		if both >= 0.999*leastIoU*(o.W*o.H+b.W*b.H-both) { // the slack leaves a tie to the caller
			g.near = append(g.near, i)
		}
	}
	longer := max(b.W, b.H)
	for rest := g.used; rest != 0; rest &= rest - 1 {
		level := int32(bits.TrailingZeros32(rest))
		// An IoU is at most the ratio of the longer sides.
		if side := float64(int64(1) << level); side < leastIoU*longer || level > 0 && longer < 0.499*leastIoU*side {
			continue
		}
		x0, x1, y0, y1 := cellAt(b.X, level)-1, cellAt(b.X+b.W, level), cellAt(b.Y, level)-1, cellAt(b.Y+b.H, level)
		if (int64(x1)-int64(x0)+1)*(int64(y1)-int64(y0)+1) > int64(len(g.entries)) {
			for i := range g.entries {
				if c := g.entries[i].cell; c.level == level && c.layer == int32(layer) {
					consider(i)
				}
			}
			continue
		}
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1; x++ {
				c := cell{int32(layer), level, x, y}
				for i := *g.bucket(c); i > 0; i = g.entries[i-1].next {
					if g.entries[i-1].cell == c {
						consider(int(i - 1))
					}
				}
			}
		}
	}
	slices.Sort(g.near)
	return g.near
}
