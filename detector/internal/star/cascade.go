package star

import (
	"image"
	"math/bits"

	"github.com/hierdet/hdet/internal/kernel"
)

// stage is a packed [Stage].
type stage struct {
	// least includes the constants of this part and the later ones.
	least float32
	// The moves that are tried form rows of at most an octet, starting at corner.
	corner image.Point
	gains  [][octet]float32
	masks  []uint64
}

func newStage(l *limb, least, budget float32) stage {
	s := stage{least: least, corner: image.Pt(-Reach, 0)}
	if l.Across.cost(Reach) < l.Across.cost(-Reach) {
		s.corner.X++
	}
	for dy := -Reach; dy <= Reach; dy++ {
		var (
			gains [octet]float32
			mask  uint64
		)
		for i := range gains {
			dx := s.corner.X + i
			if gains[i] = forbidden; l.cost(dx, dy) <= max(budget, 0) {
				gains[i], mask = l.across[dx+Reach]+l.down[dy+Reach], mask|1<<i
			}
		}
		if len(s.masks) == 0 {
			s.corner.Y = dy
		}
		if mask != 0 || len(s.masks) > 0 {
			s.gains, s.masks = append(s.gains, gains), append(s.masks, mask)
		}
	}
	for s.masks[len(s.masks)-1] == 0 {
		s.gains, s.masks = s.gains[:len(s.gains)-1], s.masks[:len(s.masks)-1]
	}
	return s
}

// cascade adds parts to the promising windows of a piece. All windows pass a stage
// together, so that neighbours share the part's responses.
type cascade struct {
	// Window (x, y) of the piece's map is named 2y*stride + 2x, which is also where
	// its moves start in responses and, as bits, in needed.
	stride  int
	windows []int32
	sums    []float32

	needed    []uint64 // all zero between stages
	responses []float32
	slots     []int32
	blocks    []int32
	values    []float32
}

// run leaves in windows and sums those that pass every stage, given the scores before any part.
func (c *cascade) run(s *star, scores scoreMap, fine *level) {
	cols := scores.area.Dx()
	c.stride = (2*cols + octet + 63) &^ 63
	c.windows, c.sums = kernel.Above(c.windows[:0], scores.data, s.limbs[0].stage.least), c.sums[:0]
	y := 0
	for i, at := range c.windows {
		for int(at) >= (y+1)*cols {
			y++
		}
		c.windows[i], c.sums = int32(2*(y*c.stride+int(at)-y*cols)), append(c.sums, scores.data[at])
	}
	size := c.stride * (2*scores.area.Dy() + moves)
	c.needed, c.responses = resize(c.needed, size/64), resize(c.responses, size)
	for i := range s.limbs {
		l := &s.limbs[i]
		if c.keep(l.stage.least); len(c.windows) == 0 {
			return
		}
		c.respond(l, scores.area.Min.Mul(2).Add(image.Pt(l.X, l.Y)).Add(l.stage.corner), fine)
		kernel.AddBest(c.sums, c.windows, c.responses, c.stride, l.stage.gains)
	}
}

// keep drops the windows whose sums are not above least.
func (c *cascade) keep(least float32) {
	n := 0
	for i, sum := range c.sums {
		c.windows[n], c.sums[n] = c.windows[i], sum
		if sum > least {
			n++
		}
	}
	c.windows, c.sums = c.windows[:n], c.sums[:n]
}

// respond computes a part's responses wherever a window may move it. The first of
// responses belongs to the cell origin.
func (c *cascade) respond(l *limb, origin image.Point, fine *level) {
	words := c.stride / 64
	for _, window := range c.windows {
		word, shift := int(window>>6), uint(window&63)
		for _, mask := range l.stage.masks {
			c.needed[word] |= mask << shift
			c.needed[word+1] |= mask >> (64 - shift)
			word += words
		}
	}
	slots, blocks := c.slots[:0], c.blocks[:0]
	for y := int(c.windows[0]) / c.stride; y < int(c.windows[len(c.windows)-1])/c.stride+len(l.stage.masks); y++ {
		row := c.needed[y*words:][:words]
		for i, word := range row {
			if word == 0 {
				continue
			}
			start := fine.blockAt(0, origin.Y+y)
			for row[i] = 0; word != 0; word &= word - 1 {
				x := 64*i + bits.TrailingZeros64(word)
				slots = append(slots, int32(y*c.stride+x))
				blocks = append(blocks, start+int32(min(max(origin.X+x, -padBefore), fine.size.X-1)))
			}
		}
	}
	c.slots, c.blocks, c.values = slots, blocks, resize(c.values, len(blocks))
	l.bank.CorrelateAt(c.values, fine.cells, fine.stride(), blocks)
	for i, slot := range slots {
		c.responses[slot] = c.values[i]
	}
}

// place returns the place of a window in the piece's map.
func (c *cascade) place(window int32) image.Point {
	return image.Pt(int(window)%c.stride/2, int(window)/c.stride/2)
}
