package vit

import (
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/strip"
)

// stream returns the channels of the tile's strip s.
func (w *worker) stream(s int) []strip.Lanes { return w.x[(w.first+s)*w.Channels:][:w.Channels] }

// made returns what the last product made for the tile's strip s.
func (w *worker) made(s int) *strip.Group { return (*strip.Group)(w.y[s*yStride:]) }

func (w *worker) embed() {
	const rows = strip.ProjectRows
	c, pixels := w.Channels, w.rows[:patchValues]
	for s := range w.count {
		x, token := w.stream(s), (w.first+s)*strip.Width
		n := min(strip.Width, w.tokens-token)
		clear(x)
		kernel.Transpose(strip.Matrix(x).Slice(0, c, 0, n), matrix(w.start[token*c:], n, c))
		for lane := range strip.Width {
			w.pixels(strip.Matrix(pixels).Data[lane:], strip.Width, token+lane)
		}
		for i := 0; i < c; i += rows {
			strip.Project((*[rows]strip.Lanes)(x[i:]), w.patchWeights[i*patchValues:][:rows*patchValues], pixels)
		}
	}
	w.charge(Embedding)
}

func (l *layer) groups() int { return len(l.gains) / strip.Depth }

// set makes x, which it spoils, group g of strip s of a layer's input.
func (l *layer) set(input []strip.Block, s, g int, x *strip.Group) {
	strip.Rotate(x, x, (*[strip.Depth]float32)(l.gains[g*strip.Depth:]))
	input[s*l.groups()+g].SetRight(x)
}

// feed makes y group g of a layer's input.
func (w *worker) feed(l *layer, input []strip.Block, g int) {
	for s := range w.count {
		l.set(input, s, g, w.made(s))
	}
	w.charge(Quantising)
}

// feedNormalised makes the normalised tokens a layer's input, in narrow.
func (w *worker) feedNormalised(l *layer) {
	for s := range w.count {
		w.norm.Apply(w.rows, w.stream(s))
		w.charge(Norms)
		for g := range w.Heads {
			l.set(w.narrow, s, g, (*strip.Group)(w.rows[g*strip.Depth:]))
		}
		w.charge(Quantising)
	}
}

// apply sets y to group g of a layer's outputs.
func (w *worker) apply(l *layer, input []strip.Block, g int) {
	n := l.groups()
	for row := 0; row < strip.Depth; row += strip.Width {
		i := g*strip.Depth + row
		strip.Product(w.y[row:], yStride, l.weights[i/strip.Width*n:][:n], input, n, w.count, (*[strip.Width]float32)(l.bias[i:]))
	}
	w.charge(Linear)
}

// addTo adds a layer's outputs to the tokens.
func (w *worker) addTo(l *layer, input []strip.Block) {
	for g := range w.Heads {
		w.apply(l, input, g)
		for s := range w.count {
			kernel.Add(flat(w.stream(s)[g*strip.Depth:][:strip.Depth]), flat(w.made(s)[:]))
		}
		w.charge(Norms)
	}
}

func flat(rows []strip.Lanes) kernel.Matrix {
	return matrix(strip.Matrix(rows).Data, 1, len(rows)*strip.Width)
}

func (w *worker) activate() {
	for s := range w.count {
		strip.GELU(w.made(s))
	}
	w.charge(Activation)
}

var cellScale float32 = CellScale

// keep writes what the output asks of this round.
func (w *worker) keep() {
	c := w.Channels
	for s := range w.count {
		token := (w.first + s) * strip.Width
		for _, t := range w.out.Taps {
			if t.Block != w.done {
				continue
			}
			w.norm.Apply(w.rows, w.stream(s))
			strip.Round(w.quads, w.rows[:c], &cellScale)
			for lane := range min(strip.Width, w.cells-token) {
				cell := t.Cells[(token+lane)*c:][:c]
				for k := range w.quads {
					*(*[4]int8)(cell[4*k:]) = w.quads[k][lane]
				}
			}
		}
		if w.done == w.Blocks {
			w.norm.Apply(w.rows, w.stream(s))
			for lane := range strip.Width {
				w.finish(token+lane, strip.Matrix(w.rows).Data[lane:], strip.Width)
			}
		}
	}
	w.charge(Results)
}
