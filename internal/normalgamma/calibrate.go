package normalgamma

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// line maps a log-likelihood ratio to calibrated log-odds.
type line struct{ slope, middle float64 }

func (l line) at(ratio float64) float64 { return l.slope * (ratio - l.middle) }

// fitLine separates two samples by balanced logistic regression, or is the identity if
// they are too small.
func fitLine(same, other []float64) line {
	if len(same) < 5 || len(other) < 5 {
		return line{slope: 1}
	}
	centre, spread := stat.MeanStdDev(slices.Concat(same, other), nil)
	spread += 1e-9
	var slope, offset float64
	for range 30 { // Newton's steps, with a ridge against perfect separation
		const ridge = 0.002
		gs, g0, hss, hs0, h00 := ridge*slope, 0.0, ridge, 0.0, 1e-6
		for truth, sample := range [][]float64{other, same} {
			for _, x := range sample {
				x = (x - centre) / spread
				p, w := 1/(1+math.Exp(-slope*x-offset)), 1/float64(len(sample))
				miss, curve := w*(p-float64(truth)), w*p*(1-p)
				gs, g0, hss, hs0, h00 = gs+miss*x, g0+miss, hss+curve*x*x, hs0+curve*x, h00+curve
			}
		}
		det := hss*h00 - hs0*hs0
		slope, offset = slope-0.5*(h00*gs-hs0*g0)/det, offset-0.5*(hss*g0-hs0*gs)/det
	}
	slope = max(slope, 0.01)
	return line{slope / spread, centre - offset/slope*spread}
}

// trialRatios holds the ratios of items for their own and for other known classes, and
// those of pairs of items of unknown classes.
type trialRatios struct{ own, foreign, together, apart []float64 }

// add leaves out one part of the classes, and one part of each other class's items.
func (t *trialRatios) add(ctx context.Context, x kernel.Matrix, labels []int, trial, trials int, rng *rand.Rand) error {
	const mostTried = 300
	var taught, taughtLabels, tried []int
	label, seen := map[int]int{}, map[int]int{}
	for i, c := range labels {
		if seen[c]++; c%trials == trial && slices.Max(labels) >= trials || seen[c] > 1 && seen[c]%trials == trial {
			tried = append(tried, i)
			continue
		}
		if _, ok := label[c]; !ok {
			label[c] = len(label)
		}
		taught, taughtLabels = append(taught, i), append(taughtLabels, label[c])
	}
	if len(tried) == 0 {
		return nil
	}
	m, err := Learn(ctx, linear.Pick(x, taught), taughtLabels, rng, Options{})
	if err != nil {
		return err
	}
	rng.Shuffle(len(tried), func(a, b int) { tried[a], tried[b] = tried[b], tried[a] })
	tried = tried[:min(len(tried), mostTried)]
	e := newEvidence(&Sorter{Model: m, known: line{slope: 1}}, m.Apply(linear.Pick(x, tried)))
	for i, row := range tried {
		own, known := label[labels[row]]
		for c, ratio := range e.asKnown.Row(i) {
			if known && c == own {
				t.own = append(t.own, float64(ratio))
			} else if !known {
				t.foreign = append(t.foreign, float64(ratio))
			}
		}
		for j, other := range tried[:i] {
			if _, alsoKnown := label[labels[other]]; known || alsoKnown {
				continue
			}
			if ratio := e.ratio([]int{i, j}); labels[row] == labels[other] {
				t.together = append(t.together, ratio)
			} else {
				t.apart = append(t.apart, ratio)
			}
		}
	}
	return nil
}
