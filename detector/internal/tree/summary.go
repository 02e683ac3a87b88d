package tree

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// MostDescriptors is as many of a class as are worth summing up.
const MostDescriptors = 200

// Summary sums up the whitened descriptors of a class's boxes.
type Summary struct {
	Count int
	Mean  []float32
	// Aspect is the logarithm of the median box's width over its height.
	Aspect float64
	// Spread is the mean squared distance of a descriptor from the true mean, and
	// Handed tells whether the descriptors differ from those of the mirror images all in
	// one way. Both need two boxes.
	Spread float64
	Handed bool
}

// Summarise takes a descriptor a row. It leaves Handed to a proposer that can tell.
func Summarise(x kernel.Matrix, boxes []imaging.Box) Summary {
	aspects := make([]float64, len(boxes))
	for i, box := range boxes {
		aspects[i] = candidate.LogAspect(box)
	}
	s, squares := Summary{Count: x.Rows, Aspect: stats.Median(aspects), Mean: linear.MeanRow(x)}, 0.0
	for i := range x.Rows {
		squares += linear.SquaredLength(x.Row(i))
	}
	if n := float64(x.Rows); n > 1 {
		s.Spread = (squares - n*linear.SquaredLength(s.Mean)) / (n - 1)
	}
	return s
}

// Directions compares the classes' mean descriptors.
func Directions(summaries []Summary) hierprior.Directions {
	n := len(summaries)
	d := hierprior.Directions{Shared: tuning.shared, Dimensions: tuning.dimensions, Cosines: make([][]float64, n), Reliability: make([]float64, n)}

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
	removeCommon(units, d.Reliability)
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
// have an outline, and that makes no two of them siblings.
func removeCommon(units kernel.Matrix, reliability []float64) {
	common := make([]float32, units.Cols)
	for c := range units.Rows {
		kernel.Axpy(common, 1, units.Row(c))
	}
	linear.Normalise(common)
	n := float64(units.Rows)
	most := float32(tuning.mostCommon * n / (n + tuning.commonDoubt))
	for c := range units.Rows {
		u := units.Row(c)
		kernel.Axpy(u, -min(kernel.Dot(u, common), most), common)
		// The noise stays, and is now a larger part of what is left.
		reliability[c] = stats.Clamp(1-(1-reliability[c])/max(linear.SquaredLength(u), 1e-9), tuning.leastReliability, 1)
		linear.Normalise(u)
	}
}
