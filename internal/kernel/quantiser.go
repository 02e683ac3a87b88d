package kernel

import "math"

// The assembly behind Correlate keeps byteStep/2 sums of 16 bits, each fed by two
// adjacent bytes of every step, and moves them into 32 bits after each period of
// steps. A longer period is faster but leaves room only for smaller, and so
// coarser, weights. Periods are powers of two: weights that are safe for one are
// safe for all shorter ones, so filters can be grouped freely.
const (
	longestPeriod  = 64
	shortestPeriod = 4

	// fineEnough is the root mean square of the integer weights at which a period
	// is accepted. Rounding noise is then about 1.5% of a typical weight.
	fineEnough = 24
)

// quantiser rounds filters of one shape to int8.
type quantiser struct {
	layout  []int32
	bounds  []float32 // the largest byte that each entry of layout can meet
	carry   []float64
	rounded []float32
	weights []int8
}

func newQuantiser(layout []int32, limits []uint8) *quantiser {
	q := &quantiser{layout: layout, bounds: make([]float32, len(layout)), carry: make([]float64, len(limits))}
	size := 0
	for i, from := range layout {
		if from >= 0 {
			q.bounds[i] = float32(limits[int(from)%len(limits)])
			size++
		}
	}
	q.rounded, q.weights = make([]float32, size), make([]int8, size)
	return q
}

// quantise returns integer weights (valid until the next call), the value of a
// weight of 1, and a period over which no 16-bit sum can overflow.
func (q *quantiser) quantise(filter []float32) (weights []int8, unit float32, period int) {
	var peak, squares float64
	for _, w := range filter {
		peak = max(peak, math.Abs(float64(w)))
		squares += float64(float64(w) * float64(w))
	}
	if !(peak > 0 && peak <= math.MaxFloat32) {
		clear(q.weights)
		return q.weights, float32(peak), longestPeriod // all scores are 0, or NaN if a weight is not finite
	}
	// Diffusion can add a half to a weight before it is rounded.
	largest := (math.MaxInt8 - 0.5) / peak
	wanted := min(0.9*largest, fineEnough/math.Sqrt(squares/float64(len(filter))))
	var scale float64
	for period = longestPeriod; ; period /= 2 {
		scale = min(largest, 0.99*math.MaxInt16/q.worstSum(filter, period))
		if scale >= wanted || period == shortestPeriod {
			break
		}
	}
	for q.round(filter, scale); q.worstSum(q.rounded, period) > math.MaxInt16; q.round(filter, scale) {
		scale *= 0.98
	}
	return q.weights, float32(1 / scale), period
}

// worstSum returns the largest magnitude that any 16-bit sum can reach.
func (q *quantiser) worstSum(filter []float32, period int) float64 {
	worst := 0.0
	for first := 0; first < len(q.layout); first += period * byteStep {
		var net, gross [byteStep / 2]float64
		for i := first; i < min(first+period*byteStep, len(q.layout)); i++ {
			if from := q.layout[i]; from >= 0 {
				term := float64(float64(filter[from]) * float64(q.bounds[i]))
				net[uint(i)%byteStep/2] += term
				gross[uint(i)%byteStep/2] += math.Abs(term)
			}
		}
		for lane := range net {
			// The greater of the sum of the positive terms and that of the negative ones.
			worst = max(worst, (gross[lane]+math.Abs(net[lane]))/2)
		}
	}
	return worst
}

// round passes each weight's rounding error on to the same channel of the next
// cell. Features are positive and alike in nearby cells, so the errors then cancel.
func (q *quantiser) round(filter []float32, scale float64) {
	clear(q.carry)
	for cell := 0; cell < len(filter); cell += len(q.carry) {
		for c, carry := range q.carry {
			want := float64(float64(filter[cell+c])*scale) + carry
			got := max(-math.MaxInt8, min(math.MaxInt8, math.RoundToEven(want)))
			q.carry[c], q.rounded[cell+c], q.weights[cell+c] = want-got, float32(got), int8(got)
		}
	}
}
