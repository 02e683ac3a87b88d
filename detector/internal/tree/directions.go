package tree

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// directions compares the classes' mean descriptors, less the global term.
type directions struct {
	hierprior.Directions
	units kernel.Matrix
	// global is the part of a class's true unit vector that was taken away, on average.
	global []float32
	// whole and wholeReliability are the cosines and the reliabilities with the global term left in.
	whole            kernel.Matrix
	wholeReliability []float64
}

func newDirections(summaries []Summary, dimensions float64) directions {
	n := len(summaries)
	d := directions{Directions: hierprior.Directions{Dimensions: dimensions, Cosines: make([][]float64, n), Reliability: make([]float64, n)}}

	// A class with few boxes is taken to be as distinct as the others usually are.
	noiseToSignal := []float64{}
	for _, s := range summaries {
		if signal := linear.SquaredLength(s.Mean) - s.Spread/float64(s.Count); s.Count >= tuning.boxesForSpread && signal > 0 {
			noiseToSignal = append(noiseToSignal, s.Spread/signal)
		}
	}
	usual := 1.0
	if len(noiseToSignal) > 0 {
		usual = stats.Median(noiseToSignal)
	}
	units := kernel.NewMatrix(n, len(summaries[0].Mean))
	for c, s := range summaries {
		length2 := max(linear.SquaredLength(s.Mean), 1e-9)
		kernel.Axpy(units.Row(c), float32(1/math.Sqrt(length2)), s.Mean)
		d.Reliability[c] = 1 / (1 + usual/float64(s.Count))
		if s.Count >= tuning.boxesForSpread {
			d.Reliability[c] = stats.Clamp(1-s.Spread/float64(s.Count)/length2, tuning.leastReliability, 1)
		}
	}
	d.units, d.whole, d.wholeReliability = units, linear.Product(units, units), slices.Clone(d.Reliability)
	d.global = removeCommon(units, d.Reliability)
	cosines := linear.Product(units, units)
	for c := range n {
		for k, x := range cosines.Row(c) {
			// Descriptors do not show that two shapes differ.
			apart := summaries[c].Aspect - summaries[k].Aspect
			d.Cosines[c] = append(d.Cosines[c], float64(x)*math.Exp(-apart*apart/2))
		}
	}
	return d
}

// removeCommon takes from unit vectors what the global level explains: all objects
// have an outline, and that makes no two of them siblings. It returns the mean of what
// it took, allowing for the noise.
func removeCommon(units kernel.Matrix, reliability []float64) []float32 {
	common := make([]float32, units.Cols)
	for c := range units.Rows {
		kernel.Axpy(common, 1, units.Row(c))
	}
	linear.Normalise(common)
	n := float64(units.Rows)
	most := float32(tuning.mostCommon * n / (n + tuning.commonDoubt))
	var taken, signal float64
	for c := range units.Rows {
		u := units.Row(c)
		along := min(kernel.Dot(u, common), most)
		taken, signal = taken+float64(along), signal+math.Sqrt(reliability[c])
		kernel.Axpy(u, -along, common)
		// The noise stays, and is now a larger part of what is left.
		reliability[c] = stats.Clamp(1-(1-reliability[c])/max(linear.SquaredLength(u), 1e-9), tuning.leastReliability, 1)
		linear.Normalise(u)
	}
	linear.Scale(common, float32(taken/signal))
	return common
}

// common estimates G as the cosine between classes of different groups, allowing for their noise.
func (d directions) common(groups hierprior.Tree) float64 {
	sum, weight := tuning.imaginedPairs*tuning.usualGlobal, tuning.imaginedPairs
	for c, g := range groups {
		for k, cosine := range d.whole.Row(c)[:c] {
			if reliability := d.wholeReliability[c] * d.wholeReliability[k]; groups[k] != g {
				sum, weight = sum+math.Sqrt(reliability)*float64(cosine), weight+reliability
			}
		}
	}
	return stats.Clamp(sum/weight, tuning.leastGlobal, tuning.mostCommon)
}
