package boxhead

import (
	"github.com/hierdet/hdet/detector/internal/boxhead/tape"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
)

const (
	width          = 128 // channels of the trunk
	oddWidth       = 24  // those of the stem's that change sign in a mirror
	neighbourWidth = 32  // what a cell tells its neighbours

	// A cell has a slot for each size of object, which holds four distances and a score.
	slots, slotWidth, scoreAt = 3, 5, 4
)

var (
	dilations = [...]int{1, 2, 4, 1}
	// slotReach is the distance to a side, in cells, for which a slot's output is 0.
	slotReach = [slots]float32{1.2, 3, 8}
)

// window is the part of a photo's cells that a pass reads, perhaps mirrored.
type window struct {
	backbone.Grid
	col, row int
	mirror   bool
}

// pass runs a head over one window. It is scratch space for one goroutine.
type pass struct {
	tape.Tape
	*Head
	grid backbone.Grid

	features, sides tape.Node // of each cell, for refine
	outputs         tape.Node // a row for each slot of each cell
	guesses         []guess   // likewise
	order           []int32
}

// guess is a box and its scores. Only the second stage gives a quality.
type guess struct {
	rect
	score, quality float32
}

// run computes the features and the guesses of each cell.
func (p *pass) run(cells *backbone.Cells, w window, gradient []float32) {
	p.Reset(p.weights, gradient)
	p.grid = w.Grid
	n := w.Rows * w.Cols
	x := p.Linear(p.input(cells, w), p.stem)
	if w.mirror {
		p.Scale(x.Columns(0, oddWidth), -1)
	}
	for i, b := range p.blocks {
		seen := p.New(n, b.hidden.In)
		own := seen.Columns(0, width)
		p.Norm(own, x)
		p.neighbours(seen.Columns(width, b.hidden.In), p.Linear(own, b.reduce), dilations[i])
		p.AddLinear(x, p.ReLU(p.Linear(seen, b.hidden)), b.out)
		if i < len(reaches) {
			p.AddLinear(x, p.hear(p.Linear(p.normed(x), p.likeness[i].in), reaches[i]), p.likeness[i].out)
		}
	}
	p.features = p.normed(x)
	p.sides = p.Linear(p.features, p.sideMaps)
	p.outputs = p.Linear(p.ReLU(p.Linear(p.features, p.cellHidden)), p.cellOut).Reshape(slotWidth)

	p.guesses = p.guesses[:0]
	for i := range n * slots {
		box, _ := p.decode(i)
		p.guesses = append(p.guesses, guess{rect: box.within(boundsOf(p.grid)), score: sigmoid(p.outputs.V.Row(i)[scoreAt])})
	}
}

func (p *pass) normed(x tape.Node) tape.Node {
	y := p.New(x.V.Rows, x.V.Cols)
	p.Norm(y, x)
	return y
}

// input returns the window's cells, standardised, with the depths side by side.
func (p *pass) input(cells *backbone.Cells, w window) tape.Node {
	x, n := p.Scratch(w.Rows*w.Cols, p.stem.In), p.channels
	for i := range x.Rows {
		row, col := i/w.Cols, i%w.Cols
		if w.mirror {
			col = w.Cols - 1 - col
		}
		at := ((w.row+row)*cells.Cols + w.col + col) * n
		for d, depth := range cells.Depth {
			standardise(x.Row(i)[d*n:], depth[at:at+n], p.centre[d*n:], p.gain[d*n:])
		}
	}
	return tape.Node{V: x}
}

func standardise(dst []float32, src []int8, centre, gain []float32) {
	dst, centre, gain = dst[:len(src)], centre[:len(src)], gain[:len(src)]
	for c, v := range src {
		dst[c] = (float32(v) - centre[c]) * gain[c]
	}
}

// neighbours sets each row of y to the rows of x of the eight cells a step away, or zeros off the grid.
func (p *pass) neighbours(y, x tape.Node, step int) {
	for i := range y.V.Rows {
		clear(y.V.Row(i))
	}
	shiftedRuns(p.grid, step, y.V, x.V, kernel.Add)
	if p.Recording() {
		p.Record(func() {
			shiftedRuns(p.grid, step, y.G, x.G, func(to, from kernel.Matrix) { kernel.Add(from, to) })
		})
	}
}

// shiftedRuns pairs runs of cells in y with their neighbours in x, for each direction.
func shiftedRuns(g backbone.Grid, step int, y, x kernel.Matrix, visit func(to, from kernel.Matrix)) {
	for k, d := range [8][2]int{{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}} {
		dx, dy := d[0]*step, d[1]*step
		first, n := max(0, -dx), g.Cols-max(dx, -dx)
		for row := max(0, -dy); n > 0 && row < min(g.Rows, g.Rows-dy); row++ {
			to := row*g.Cols + first
			from := to + dy*g.Cols + dx
			visit(y.Slice(to, to+n, k*x.Cols, (k+1)*x.Cols), x.Slice(from, from+n, 0, x.Cols))
		}
	}
}

// decode returns the box of row i of the outputs, and the derivative of each side by its output.
// A side is measured from the far side of the cell, so any cell that touches a box can give it.
func (p *pass) decode(i int) (box, slope rect) {
	cell := i / slots
	centre := [2]float32{float32(cell%p.grid.Cols) + 0.5, float32(cell/p.grid.Cols) + 0.5}
	for s, v := range p.outputs.V.Row(i)[:4] {
		slope[s] = outward[s] * slotReach[i%slots] * exp(max(min(v, 6), -6))
		box[s] = centre[s%2] - outward[s]/2 + slope[s]
	}
	return box, slope
}
