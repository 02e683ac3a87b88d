package kernel

import (
	"math"
	"sync"
)

// A filter is applied in steps, each over a run of adjacent bytes in one of its
// rows. The last step of a row is moved back to end with the row, and has zero
// weights where it overlaps the step before, so no step reads outside the window.
const (
	byteStep  = 32 // bytes in a step of Correlate
	floatStep = 8  // bytes in a step of CorrelateExact

	byteGroup  = 2 // filters that Correlate applies together
	floatGroup = 3 // filters that CorrelateExact applies together

	// windowBatch windows are scored by all filters while their cells are in the
	// first-level cache. It is a multiple of every kernel's tile.
	windowBatch = 48
)

// Bank holds filters of one size, packed for the dense scan of byte features.
// It is immutable, so goroutines may share it.
type Bank struct {
	filters, cols, rows, channels int

	quantised []byteFilters
	exact     []floatFilters
}

// byteFilters is a group of quantised filters, interleaved step by step.
type byteFilters struct {
	count   int
	weights []int8
	units   [byteGroup]float32 // the value of a weight of 1
	period  int                // steps that 16-bit sums can take without overflow
}

// floatFilters is a group of filters, interleaved step by step.
type floatFilters struct {
	count   int
	weights []float32
}

// NewBank packs filters of cols x rows cells. The weight of channel c of cell
// (x, y) is filter[(y*cols+x)*channels+c]. limits[c] is the largest byte that
// channel c can hold: the scores that Correlate gives to larger ones are undefined.
func NewBank(filters [][]float32, cols, rows, channels int, limits []uint8) *Bank {
	if cols < 1 || rows < 1 || channels < 1 || len(limits) != channels {
		panic("kernel: NewBank: bad filter shape or limits")
	}
	b := &Bank{filters: len(filters), cols: cols, rows: rows, channels: channels}
	for _, filter := range filters {
		if len(filter) != cols*rows*channels {
			panic("kernel: NewBank: a filter has the wrong length")
		}
	}
	q := newQuantiser(b.layout(byteStep), limits)
	for f := 0; f < len(filters); f += byteGroup {
		g := byteFilters{count: min(byteGroup, len(filters)-f), period: math.MaxInt}
		g.weights = make([]int8, g.count*len(q.layout))
		for i := range g.count {
			weights, unit, period := q.quantise(filters[f+i])
			interleave(g.weights, weights, q.layout, byteStep, i, g.count)
			g.units[i], g.period = unit, min(g.period, period)
		}
		b.quantised = append(b.quantised, g)
	}
	layout := b.layout(floatStep)
	for f := 0; f < len(filters); f += floatGroup {
		g := floatFilters{count: min(floatGroup, len(filters)-f)}
		g.weights = make([]float32, g.count*len(layout))
		for i := range g.count {
			interleave(g.weights, filters[f+i], layout, floatStep, i, g.count)
		}
		b.exact = append(b.exact, g)
	}
	return b
}

// stepStart returns where in a row the step that covers bytes from at onwards begins.
func (b *Bank) stepStart(at, step int) int {
	return max(0, min(at, b.cols*b.channels-step))
}

// layout returns, for each byte of each step, the index of its weight, or -1.
func (b *Bank) layout(step int) []int32 {
	width := b.cols * b.channels
	layout := make([]int32, 0, b.rows*roundUp(width, step))
	for y := range b.rows {
		for at := 0; at < width; at += step {
			for i := range step {
				if x := b.stepStart(at, step) + i; x >= at && x < width {
					layout = append(layout, int32(y*width+x))
				} else {
					layout = append(layout, -1)
				}
			}
		}
	}
	return layout
}

// interleave writes filter as member i of a group of count.
func interleave[T int8 | float32](dst, filter []T, layout []int32, step, i, count int) {
	for at := 0; at < len(layout); at += step {
		out := dst[at*count+i*step:][:step]
		for j, from := range layout[at : at+step] {
			if from >= 0 {
				out[j] = filter[from]
			}
		}
	}
}

// Correlate scores every window that lies wholly inside a map of cells, stored as
// the filters are. With outCols = mapCols-cols+1 and outRows = mapRows-rows+1,
// dst[(f*outRows+y)*outCols+x] becomes the sum of filter f's weights times the
// bytes of the window whose first cell is (x, y). A map smaller than the filters
// has no windows.
//
// The weights are rounded to 8 bits, which moves a score by one or two
// hundredths of the scores' standard deviation. A filter's scores do not depend
// on the processor or on the other filters of the bank.
func (b *Bank) Correlate(dst []float32, cells []uint8, mapCols, mapRows int) {
	b.scan(dst, cells, mapCols, mapRows, false)
}

// CorrelateExact is Correlate in float32 arithmetic with the weights as given. It
// takes three to four times as long.
func (b *Bank) CorrelateExact(dst []float32, cells []uint8, mapCols, mapRows int) {
	b.scan(dst, cells, mapCols, mapRows, true)
}

// windows is a batch of windows with room for their scores.
type windows struct {
	scores [floatGroup][windowBatch]float32
	starts [windowBatch]int // offset of each window in the map; past count, any valid one
	count  int
	steps  []int32 // offset of each step in a window
	width  int     // bytes that a step may read: less than a whole step if a row is
}

var windowsPool = sync.Pool{New: func() any { return new(windows) }}

// CorrelateAt is Correlate for chosen windows, each named by the index y*mapCols+x of
// its first cell. Filter f's score of window i goes to dst[f*len(firsts)+i].
func (b *Bank) CorrelateAt(dst []float32, cells []uint8, mapCols int, firsts []int32) {
	b.pick(dst, cells, mapCols, firsts, false)
}

// CorrelateExactAt is to CorrelateAt what CorrelateExact is to Correlate.
func (b *Bank) CorrelateExactAt(dst []float32, cells []uint8, mapCols int, firsts []int32) {
	b.pick(dst, cells, mapCols, firsts, true)
}

// borrow returns an empty batch for a map whose rows are stride bytes apart.
func (b *Bank) borrow(stride int, exact bool) *windows {
	if stride < 0 || b.rows*stride > math.MaxInt32 {
		panic("kernel: Correlate: the map is too wide")
	}
	w := windowsPool.Get().(*windows)
	step := byteStep
	if exact {
		step = floatStep
	}
	w.steps, w.width = w.steps[:0], min(step, b.cols*b.channels)
	for y := range b.rows {
		for at := 0; at < b.cols*b.channels; at += step {
			w.steps = append(w.steps, int32(y*stride+b.stepStart(at, step)))
		}
	}
	return w
}

func (b *Bank) scan(dst []float32, cells []uint8, mapCols, mapRows int, exact bool) {
	outCols, outRows := mapCols-b.cols+1, mapRows-b.rows+1
	if outCols < 1 || outRows < 1 {
		return
	}
	total, stride := outCols*outRows, mapCols*b.channels
	if len(dst) < b.filters*total || len(cells) < mapRows*stride {
		panic("kernel: Correlate: sizes disagree")
	}
	w := b.borrow(stride, exact)
	defer windowsPool.Put(w)
	x, start := 0, 0
	for first := 0; first < total; first += windowBatch {
		w.count = min(windowBatch, total-first)
		for i := range w.count {
			w.starts[i] = start
			x, start = x+1, start+b.channels
			if x == outCols {
				x, start = 0, start+(b.cols-1)*b.channels
			}
		}
		b.score(dst[first:], total, w, cells, exact)
	}
}

func (b *Bank) pick(dst []float32, cells []uint8, mapCols int, firsts []int32, exact bool) {
	if len(dst) < b.filters*len(firsts) {
		panic("kernel: CorrelateAt: sizes disagree")
	}
	w := b.borrow(mapCols*b.channels, exact)
	defer windowsPool.Put(w)
	last := len(cells) - ((b.rows-1)*mapCols+b.cols)*b.channels
	for first := 0; first < len(firsts); first += windowBatch {
		w.count = min(windowBatch, len(firsts)-first)
		for i, cell := range firsts[first : first+w.count] {
			start := int(cell) * b.channels
			if start < 0 || start > last {
				panic("kernel: CorrelateAt: a window lies outside the map")
			}
			w.starts[i] = start
		}
		b.score(dst[first:], len(firsts), w, cells, exact)
	}
}

// score writes each filter's scores of a batch, stride apart.
func (b *Bank) score(dst []float32, stride int, w *windows, cells []uint8, exact bool) {
	clear(w.starts[w.count:])
	if exact {
		for i := range b.exact {
			scoreFloats(w, &b.exact[i], cells)
			w.store(dst[i*floatGroup*stride:], b.exact[i].count, stride)
		}
		return
	}
	for i := range b.quantised {
		scoreBytes(w, &b.quantised[i], cells)
		w.store(dst[i*byteGroup*stride:], b.quantised[i].count, stride)
	}
}

func (w *windows) store(dst []float32, filters, stride int) {
	for f := range filters {
		copy(dst[f*stride:], w.scores[f][:w.count])
	}
}

func scoreBytesGo(w *windows, g *byteFilters, cells []uint8) {
	for f := range g.count {
		for i, start := range w.starts[:w.count] {
			var sum int32
			for s, offset := range w.steps {
				weights, run := g.weights[(s*g.count+f)*byteStep:][:w.width], cells[start+int(offset):][:w.width]
				for ; len(run) >= 4 && len(weights) >= 4; weights, run = weights[4:], run[4:] {
					sum += int32(weights[0])*int32(run[0]) + int32(weights[1])*int32(run[1]) +
						int32(weights[2])*int32(run[2]) + int32(weights[3])*int32(run[3])
				}
				for j, v := range run {
					sum += int32(weights[j]) * int32(v)
				}
			}
			w.scores[f][i] = float32(sum) * g.units[f]
		}
	}
}

func scoreFloatsGo(w *windows, g *floatFilters, cells []uint8) {
	for f := range g.count {
		for i, start := range w.starts[:w.count] {
			var sum float32
			for s, offset := range w.steps {
				sum += dotBytesGo(g.weights[(s*g.count+f)*floatStep:][:w.width], cells[start+int(offset):][:w.width])
			}
			w.scores[f][i] = sum
		}
	}
}
