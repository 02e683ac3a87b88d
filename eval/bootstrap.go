package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// CompareOptions says how to resample results. The zero value is ready for use.
type CompareOptions struct {
	// Classes names the classes to average; empty means all.
	Classes []string
	// Samples is the number of resamplings, 2,000 by default.
	Samples int
	Seed    uint64
}

// Interval holds the middle 95% of a figure's resamplings.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// String returns the two ends, or "" for nil.
func (i *Interval) String() string {
	if i == nil {
		return ""
	}
	return fmt.Sprintf("%.3f to %.3f", i.Low, i.High)
}

// Difference is a gain in mean AP, with its 95% interval.
type Difference struct {
	Gain float64 `json:"gain"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// String returns the gain with its interval in brackets.
func (d Difference) String() string {
	return fmt.Sprintf("%+.3f (%+.3f to %+.3f)", d.Gain, d.Low, d.High)
}

func (d *Difference) text() string {
	if d == nil {
		return ""
	}
	return d.String()
}

// Uncertainty is what resampling says of an AP or of a mean AP.
type Uncertainty struct {
	Interval *Interval `json:"interval,omitempty"`
	// Gain is over the first of the results that were resampled together, and nil for that one.
	Gain *Difference `json:"gain,omitempty"`
}

// Resampling is a paired percentile bootstrap: pictures are drawn with replacement, and
// every result is scored on the same draws, over the classes that have a box in each.
//
// The percentiles are moved so that the median draw falls on the observed figure. A draw holds
// fewer different pictures than the set, which raises the AP of every rare class; unmoved, the
// interval of a mean over many such classes can lie wholly above that mean.
//
// It covers the luck of the test pictures, not that of training. It can only redraw what
// it has seen, so it is too narrow for a class of very few boxes: one box that was found is found in every draw.
type Resampling struct {
	results []*Result
	samples int
	aps     [][][]float64 // by result, class and draw; NaN where the class has no box
}

// Resample draws pictures for one or more results of [Score] on the same set with the same options.
func Resample(ctx context.Context, opts CompareOptions, results ...*Result) (*Resampling, error) {
	if len(results) == 0 {
		return nil, errors.New("there is no result to resample")
	}
	if opts.Samples < 0 {
		return nil, fmt.Errorf("cannot draw %d samples", opts.Samples)
	}
	first, wanted := results[0], nameSet(opts.Classes)
	s := &Resampling{results: results, samples: cmp.Or(opts.Samples, 2000), aps: make([][][]float64, len(results))}
	for i, r := range results {
		if r.Label() != first.Label() || r.items != first.items || len(r.tallies) != len(r.Classes) || !slices.Equal(r.names(), first.names()) ||
			!slices.EqualFunc(r.tallies, first.tallies, func(x, y tally) bool { return slices.Equal(x.boxes, y.boxes) }) {
			return nil, errors.New("only results scored on the same set with the same options can be compared")
		}
		s.aps[i] = make([][]float64, len(r.Classes))
	}
	var c curve
	rng, copies := rand.New(rand.NewPCG(opts.Seed, 0)), make([]int32, first.items)
	for range s.samples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		clear(copies)
		for range copies {
			copies[rng.IntN(len(copies))]++
		}
		for i, r := range results {
			for class := range r.tallies {
				if len(wanted) > 0 && !wanted[r.Classes[class].Name] {
					continue
				}
				ap, _, ok := c.measure(&r.tallies[class], copies, r.Protocol)
				if !ok {
					ap = math.NaN()
				}
				s.aps[i][class] = append(s.aps[i][class], ap)
			}
		}
	}
	return s, nil
}

// Of returns the uncertainty of a result's mean AP over the named classes, or over all if
// none is named. result is its position among those given to [Resample]. If no such class
// has a box, all of the answer is nil.
func (s *Resampling) Of(result int, classes ...string) Uncertainty {
	wanted := nameSet(classes)
	var chosen []int
	for class, c := range s.results[result].Classes {
		if s.aps[result][class] != nil && (len(wanted) == 0 || wanted[c.Name]) {
			chosen = append(chosen, class)
		}
	}
	return s.of(result, chosen)
}

func (s *Resampling) of(result int, classes []int) (u Uncertainty) {
	var means, gains []float64
	for draw := range s.samples {
		sum, gain, n := 0.0, 0.0, 0.0
		for _, class := range classes {
			if ap := s.aps[result][class][draw]; !math.IsNaN(ap) {
				sum, gain, n = sum+ap, gain+(ap-s.aps[0][class][draw]), n+1
			}
		}
		if n > 0 {
			means, gains = append(means, sum/n), append(gains, gain/n)
		}
	}
	if len(means) == 0 {
		return u
	}
	var mean, gain float64
	for _, class := range classes {
		ap := s.results[result].Classes[class].AP
		mean, gain = mean+ap, gain+(ap-s.results[0].Classes[class].AP)
	}
	mean, gain = mean/float64(len(classes)), gain/float64(len(classes))
	if u.Interval = around(mean, means, 0); result > 0 {
		spread := around(gain, gains, -1)
		u.Gain = &Difference{gain, spread.Low, spread.High}
	}
	return u
}

// around returns the middle 95% of draws, moved so that their median is the observed figure, and kept within [least, 1].
func around(observed float64, draws []float64, least float64) *Interval {
	slices.Sort(draws)
	n := len(draws)
	median, tail := (draws[(n-1)/2]+draws[n/2])/2, n/40
	return &Interval{max(observed+(draws[tail]-median), least), min(observed+(draws[n-1-tail]-median), 1)}
}

// Annotate sets the Uncertainty of every result that was resampled, and of each of its classes.
func (s *Resampling) Annotate() {
	for i, r := range s.results {
		r.Uncertainty = s.Of(i)
		for class := range r.Classes {
			if s.aps[i][class] != nil {
				r.Classes[class].Uncertainty = s.of(i, []int{class})
			}
		}
	}
}

// Compare returns the mean AP of a less that of b, with the interval of a [Resampling].
func Compare(a, b *Result, opts CompareOptions) (Difference, error) {
	s, err := Resample(context.Background(), opts, b, a)
	if err != nil {
		return Difference{}, err
	}
	gain := s.Of(1).Gain
	if gain == nil {
		return Difference{}, errors.New("none of the classes to compare has a box")
	}
	return *gain, nil
}
