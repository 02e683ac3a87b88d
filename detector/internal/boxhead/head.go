package boxhead

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead/tape"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/linear"
)

// Head is a box head's weights. It is immutable, so goroutines may share it.
type Head struct {
	*layout
	// A cell's byte enters as (byte - centre) * gain, by depth and channel.
	centre, gain []float32
	weights      []float32
}

// layout places the layers in the list of weights.
type layout struct {
	channels int
	layers   []placed

	stem   tape.Layer
	blocks [len(dilations)]struct{ reduce, hidden, out tape.Layer }
	// A round of likeness follows each of the first blocks.
	likeness                                             [len(reaches)]struct{ in, out tape.Layer }
	cellHidden, cellOut                                  tape.Layer
	sideMaps, context, gates, point, sideHidden, sideOwn tape.Layer
	shift, boxHidden, boxOwn, boxOut                     tape.Layer
}

// placed is a layer, its name in files, and the length of a fresh column of its matrix.
type placed struct {
	tape.Layer
	name   string
	length float64
}

func newLayout(channels int) *layout {
	l := &layout{channels: channels}
	add := func(name string, in, out int, length float64) tape.Layer {
		layer := tape.Layer{At: l.size(), In: in, Out: out}
		l.layers = append(l.layers, placed{layer, name, length})
		return layer
	}
	l.stem = add("stem", backbone.Depths*channels, width, 1)
	for i := range l.blocks {
		b, name := &l.blocks[i], "block"+string(rune('1'+i))
		b.reduce = add(name+".reduce", width, neighbourWidth, 1)
		b.hidden = add(name+".hidden", width+8*neighbourWidth, width, 1)
		b.out = add(name+".out", width, width, 0.3)
	}
	for i := range l.likeness {
		name := "likeness" + string(rune('1'+i))
		l.likeness[i].in = add(name+".in", width, keyWidth+valueWidth, 1)
		l.likeness[i].out = add(name+".out", heardWidth, width, 0.5)
	}
	l.cellHidden = add("cell.hidden", width, width, 1)
	l.cellOut = add("cell.out", width, slots*slotWidth, 0.05)
	l.sideMaps = add("side.maps", width, 4*pointWidth, 1)
	l.context = add("context", width+shapeWidth, width, 1)
	l.gates = add("side.gates", width, 4*pointWidth, 0.5)
	l.point = add("side.point", pointWidth, pointWidth, 1)
	l.sideHidden = add("side.hidden", across*pointWidth, width, 1)
	l.sideOwn = add("side.own", pointWidth, width, 0.5)
	l.shift = add("side.shift", width, 1, 0.05)
	l.boxHidden = add("box.hidden", 4*width, width, 1)
	l.boxOwn = add("box.own", width, width, 1)
	l.boxOut = add("box.out", width, 2, 0.05)
	return l
}

func (l *layout) size() int {
	if len(l.layers) == 0 {
		return 0
	}
	return l.layers[len(l.layers)-1].End()
}

// New returns an untrained head for cells of so many channels.
func New(channels int, seed uint64) *Head {
	h := &Head{layout: newLayout(channels)}
	h.centre, h.gain, h.weights = make([]float32, h.stem.In), make([]float32, h.stem.In), make([]float32, h.size())
	for i := range h.gain {
		h.gain[i] = 1.0 / backbone.CellScale
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for _, l := range h.layers {
		w := l.Matrix(h.weights).Data
		for i := range w {
			w[i] = float32(rng.NormFloat64() * l.length / math.Sqrt(float64(l.In)))
		}
	}
	for s := range slots {
		h.cellOut.Bias(h.weights)[s*slotWidth+scoreAt] = -4 // most cells are background
	}
	h.boxOut.Bias(h.weights)[objectnessAt] = -2
	h.round()
	return h
}

// Channels returns the number of channels of the cells that the head reads.
func (h *Head) Channels() int { return h.channels }

// round makes the weights those that a file can hold.
func (h *Head) round() {
	for _, l := range h.layers {
		w := l.Matrix(h.weights)
		copy(w.Data, linear.Round(w, levels).Matrix().Data)
	}
}

// fresh reports whether the head has seen no cells yet.
func (h *Head) fresh() bool {
	return !slices.ContainsFunc(h.centre, func(v float32) bool { return v != 0 })
}
