package imaging

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

type filterShape int

const (
	triangleFilter filterShape = iota // falls to zero one step from the output's centre
	areaFilter                        // the part of each input that the output covers
)

// axis describes resampling in one direction: outputs pixels evenly cover
// [origin, origin+length) of a line of inputs pixels.
type axis struct {
	shape           filterShape
	origin, length  float64
	inputs, outputs int
	unit            int // the sum of each output's integer weights
}

// axisFilter holds the weights for an axis. They count inputs from first, and
// use span of them.
type axisFilter struct {
	axis        axis
	taps        kernel.Taps
	first, span int
	sums        []float64
}

// plan computes the weights for a, and reports whether they differ from the last.
func (f *axisFilter) plan(a axis) bool {
	if f.axis == a {
		return false
	}
	f.axis = a
	step := a.length / float64(a.outputs)
	if !(step > 0) {
		step = 0
	}
	// A filter much wider than the image sees little but its edges, however wide it is.
	radius, peak := min(max(step, 1), 4*float64(a.inputs)), math.Inf(1)
	if a.shape == areaFilter {
		radius, peak = (step+1)/2, 1
	}
	reach := int(math.Ceil(2*radius - 1e-6))
	count := min(reach, a.inputs)
	starts := slices.Grow(f.taps.Starts[:0], a.outputs)[:a.outputs]
	weights := slices.Grow(f.taps.Weights[:0], a.outputs*count)[:a.outputs*count]
	f.sums = slices.Grow(f.sums[:0], count)[:count]
	sums, last := f.sums, a.inputs-1
	for i := range starts {
		centre := a.origin + (float64(i)+0.5)*step - 0.5 // as an index
		if !(centre > -radius) {
			centre = -radius
		} else if limit := float64(last) + radius; centre > limit {
			centre = limit
		}
		from := int(math.Floor(centre-radius)) + 1
		start := max(0, min(from, a.inputs-count))
		if i == 0 {
			f.first = start
		}
		starts[i] = int32(start - f.first)

		// Rounding running sums, not weights, makes the weights add up exactly.
		total := 0.0
		for j := from; j < from+reach; j++ {
			if w := radius - math.Abs(float64(j)-centre); w > peak {
				total += peak
			} else if w > 0 {
				total += w
			}
			sums[max(0, min(j, last))-start] = total
		}
		out := weights[i*count:][:count]
		clear(out)
		scale, before := float64(a.unit)/total, int16(0)
		for k := max(0, min(from, last)) - start; k <= max(0, min(from+reach-1, last))-start; k++ {
			// Slightly more than a half, so that exact ties do not hang on rounding errors.
			upTo := int16(sums[k]*scale + 0.50001)
			out[k], before = upTo-before, upTo
		}
	}
	f.taps = kernel.Taps{Count: count, Starts: starts, Weights: weights}
	f.span = int(starts[a.outputs-1]) + count
	return true
}
