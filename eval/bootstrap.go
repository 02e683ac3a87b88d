package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// CompareOptions says how to compare two results. The zero value is ready for use.
type CompareOptions struct {
	// Classes names the classes to average; empty means all.
	Classes []string
	// Samples is the number of resamplings, 2,000 by default.
	Samples int
	Seed    uint64
}

// Difference is a gain in mean AP, with its 95% interval.
type Difference struct {
	Gain float64 `json:"gain"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Compare returns the mean AP of a less that of b. Both must come from [Score], on
// the same set and with the same options.
//
// The interval is a paired percentile bootstrap: pictures are drawn with
// replacement, and both results are scored on the same draw, over the classes that
// have a box in it. It covers the luck of the test pictures, not that of training.
func Compare(a, b *Result, opts CompareOptions) (Difference, error) {
	sameBoxes := func(x, y matches) bool { return slices.Equal(x.boxes, y.boxes) }
	if a.Protocol != b.Protocol || a.items != b.items || len(a.matches) != len(a.Classes) ||
		!slices.Equal(a.names(), b.names()) || !slices.EqualFunc(a.matches, b.matches, sameBoxes) {
		return Difference{}, errors.New("only results scored on the same set with the same options can be compared")
	}
	if opts.Samples < 0 {
		return Difference{}, fmt.Errorf("cannot draw %d samples", opts.Samples)
	}
	wanted := nameSet(opts.Classes)
	var classes []int
	for i, class := range a.Classes {
		if len(wanted) == 0 || wanted[class.Name] {
			classes = append(classes, i)
		}
	}
	if len(classes) == 0 {
		return Difference{}, errors.New("none of the classes to compare has a box")
	}

	var c curve
	gain := func(copies []int) (float64, bool) {
		sum, n := 0.0, 0
		for _, class := range classes {
			if c.trace(&a.matches[class], copies); c.boxes == 0 {
				continue
			}
			first := c.ap(a.Protocol)
			c.trace(&b.matches[class], copies)
			sum += first - c.ap(b.Protocol)
			n++
		}
		return sum / float64(max(n, 1)), n > 0
	}
	copies := slices.Repeat([]int{1}, a.items)
	observed, _ := gain(copies)

	rng := rand.New(rand.NewPCG(opts.Seed, 0))
	samples := cmp.Or(opts.Samples, 2000)
	gains := make([]float64, 0, samples)
	for len(gains) < samples {
		clear(copies)
		for range copies {
			copies[rng.IntN(len(copies))]++
		}
		// A draw misses a given picture less than 1/e of the time, so this ends.
		if g, ok := gain(copies); ok {
			gains = append(gains, g)
		}
	}
	slices.Sort(gains)
	tail := int(math.Floor(0.025 * float64(samples)))
	return Difference{Gain: observed, Low: gains[tail], High: gains[samples-1-tail]}, nil
}
