package vit

import (
	"context"
	"math"
	"sync"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
)

// exactRows is the number of tokens that a thread takes at a time.
const exactRows = 120

// exactPass is the pass in float32, with a row for each token.
type exactPass struct {
	*input
	loop *parallel.Loop
	// done is the number of blocks that the tokens have been through when a round ends.
	done int
	x    []float32
	// qkv alternates, because a round reads one block's and writes the next one's.
	qkv     [2][]float32
	scratch [][3][]float32
}

func newExactPass(in *input, jobs int) *exactPass {
	p := &exactPass{input: in, scratch: make([][3][]float32, jobs)}
	p.loop = parallel.NewLoop(jobs, p.advance)
	return p
}

func (p *exactPass) forward(ctx context.Context) error {
	n := p.tokens * p.Channels
	p.x, p.qkv[0], p.qkv[1] = grown(p.x, n), grown(p.qkv[0], 3*n), grown(p.qkv[1], 3*n)
	for i := range p.scratch {
		for j, cols := range [...]int{p.Channels, p.Channels, max(p.hidden(), p.tokens, patchValues)} {
			p.scratch[i][j] = grown(p.scratch[i][j], exactRows*cols)
		}
	}
	copy(p.x, p.start)
	for p.done = 0; p.done <= p.Blocks; p.done++ {
		if err := p.loop.Run(ctx, ceilDiv(p.tokens, exactRows)); err != nil {
			return err
		}
	}
	return nil
}

func matrix(data []float32, rows, cols int) kernel.Matrix {
	return kernel.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// advance takes a tile of tokens through one block, and as far into the next as it can go alone.
func (p *exactPass) advance(worker, tile int) error {
	c, first, scratch := p.Channels, tile*exactRows, &p.scratch[worker]
	rows := min(exactRows, p.tokens-first)
	x, y, z := matrix(p.x[first*c:], rows, c), matrix(scratch[0], rows, c), matrix(scratch[1], rows, c)
	if p.done == 0 {
		pixels := matrix(scratch[2], rows, patchValues)
		for i := range rows {
			p.pixels(pixels.Row(i), 1, first+i)
		}
		kernel.Gemm(false, true, 1, pixels, matrix(p.patches.weights, c, patchValues), 1, x)
	} else {
		b, hidden := &p.exact[p.done-1], matrix(scratch[2], rows, p.hidden())
		p.attend(y, first, matrix(scratch[2], rows, p.tokens))
		b.output.apply(z, y)
		addScaled(x, z, b.scale1)

		p.normalise(y, x)
		b.norm2.apply(y)
		b.up.apply(hidden, y)
		gelu(hidden.Data)
		b.down.apply(z, hidden)
		addScaled(x, z, b.scale2)
	}
	p.normalise(y, x)
	p.tap(y, first)
	if p.done == p.Blocks {
		for i := range rows {
			p.finish(first+i, y.Row(i), 1)
		}
		return nil
	}
	next := &p.exact[p.done]
	next.norm1.apply(y)
	next.qkv.apply(matrix(p.qkv[p.done%2][first*3*c:], rows, 3*c), y)
	return nil
}

// attend sets each head of y to softmax(Q K' / 8) V, for the queries from first on.
func (p *exactPass) attend(y kernel.Matrix, first int, scores kernel.Matrix) {
	c := p.Channels
	qkv := matrix(p.qkv[(p.done-1)%2], p.tokens, 3*c)
	for at := 0; at < c; at += headSize {
		q := qkv.Slice(first, first+y.Rows, at, at+headSize)
		k, v := qkv.Slice(0, p.tokens, c+at, c+at+headSize), qkv.Slice(0, p.tokens, 2*c+at, 2*c+at+headSize)
		kernel.Gemm(false, true, 1.0/8, q, k, 0, scores)
		for i := range scores.Rows {
			softmax(scores.Row(i))
		}
		kernel.Gemm(false, false, 1, scores, v, 0, y.Slice(0, y.Rows, at, at+headSize))
	}
}

func (p *exactPass) tap(y kernel.Matrix, first int) {
	for _, t := range p.out.Taps {
		if t.Block == p.done && first < p.cells {
			for i, v := range y.Data[:min(y.Rows, p.cells-first)*y.Cols] {
				t.Cells[first*y.Cols+i] = int8(min(max(math.RoundToEven(float64(v*CellScale)), -127), 127))
			}
		}
	}
}

func (p *exactPass) normalise(y, x kernel.Matrix) {
	for i := range x.Rows {
		var sum, squares float64
		for _, v := range x.Row(i) {
			sum, squares = sum+float64(v), squares+float64(v)*float64(v)
		}
		mean := sum / float64(x.Cols)
		factor := 1 / math.Sqrt(max(squares/float64(x.Cols)-mean*mean, 0)+float64(p.Epsilon))
		out := y.Row(i)
		for j, v := range x.Row(i) {
			out[j] = float32((float64(v) - mean) * factor)
		}
	}
}

func (a affine) apply(y kernel.Matrix) {
	for i := range y.Rows {
		row := y.Row(i)
		for j, v := range row {
			row[j] = v*a.gain[j] + a.bias[j]
		}
	}
}

func (d dense) apply(y, x kernel.Matrix) {
	for i := range y.Rows {
		copy(y.Row(i), d.bias)
	}
	kernel.Gemm(false, true, 1, x, matrix(d.weights, y.Cols, x.Cols), 1, y)
}

func addScaled(x, y kernel.Matrix, scale []float32) {
	for i := range x.Rows {
		row := x.Row(i)
		for j, v := range y.Row(i) {
			row[j] += v * scale[j]
		}
	}
}

// A curve is a function on [0, 24], interpolated linearly between samples. For the two here that
// is within a millionth, and several times faster than package math.
type curve [curveEnd*curveSteps + 2]float32

const curveEnd, curveSteps = 24, 512

func tabulate(f func(float64) float64) func() *curve {
	return sync.OnceValue(func() *curve {
		c := new(curve)
		for i := range c {
			c[i] = float32(f(float64(i) / curveSteps))
		}
		return c
	})
}

// at gives the last sample past the end, and for NaN.
func (c *curve) at(x float32) float32 {
	if !(x < curveEnd) {
		x = curveEnd
	}
	i := int(x * curveSteps)
	return c[i] + (x*curveSteps-float32(i))*(c[i+1]-c[i])
}

var (
	decay = tabulate(func(x float64) float64 { return math.Exp(-x) })
	// tail is x Phi(-x), by which GELU lies below max(x, 0).
	tail = tabulate(func(x float64) float64 { return x * (1 - math.Erf(x/math.Sqrt2)) / 2 })
)

func gelu(x []float32) {
	below := tail()
	for i, v := range x {
		size := math.Float32frombits(math.Float32bits(v) &^ (1 << 31))
		x[i] = (v+size)/2 - below.at(size)
	}
}

func softmax(x []float32) {
	highest, sum, exp := x[0], 0.0, decay()
	for _, v := range x {
		if v > highest {
			highest = v
		}
	}
	for i, v := range x {
		x[i] = exp.at(highest - v)
		sum += float64(x[i])
	}
	factor := float32(1 / sum)
	for i := range x {
		x[i] *= factor
	}
}
