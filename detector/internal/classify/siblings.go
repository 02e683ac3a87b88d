package classify

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// discriminant tells a group's classes apart. With Sigma their pooled
// within-class covariance, m the mean of the class means and d_c a class's
// [trueOffset] from m, it holds
//
//	along_c(x) = d_c' Sigma^-1 (x - m),   length_c = d_c' Sigma^-1 d_c.
//
// Sigma comes mostly from the frequent classes: it is what they lend to the rare.
type discriminant struct {
	along  linear.Map
	length []float64
	photos []int // in which each class was seen
	// noise is that of a [classifier.Spread].
	noise float64
}

// fit takes the offsets, one a row, and Sigma as residuals' residuals + ridge I.
func (d *discriminant) fit(residuals kernel.Matrix, ridge float32, centre []float32, offsets kernel.Matrix) error {
	weights, err := linear.Precision(residuals, ridge, offsets)
	if err != nil {
		return err
	}
	for c := range offsets.Rows {
		kernel.Axpy(d.along.Row(c), linear.Unit, weights.Row(c))
		d.along.Bias[c] = -kernel.Dot(weights.Row(c), centre)
		d.length[c] = float64(kernel.Dot(weights.Row(c), offsets.Row(c)))
	}
	return nil
}

// coefficients returns the slope on along_c, and the constant, in
//
//	log-odds_c = gain (along_c - length_c / 2 + allowance) + log(photos) / 2.
//
// The gain is far below 1, because the features are worth fewer than they are. A mean of few photos
// lies far from all boxes, its own class's too, and the allowance gives back most of what that costs.
func (d *discriminant) coefficients(c int, gain float64) (slope, constant float64) {
	if d.photos[c] == 0 {
		return 0, -1e4
	}
	n := float64(d.photos[c])
	return gain, gain*(tuning.allowance*d.noise/(n*math.Sqrt(n))-d.length[c]/2) + math.Log(n)/2
}

func (d *discriminant) temper(gain float64) linear.Map {
	m := linear.Zero(len(d.length), len(d.along.Row(0)))
	for c := range d.length {
		slope, constant := d.coefficients(c, gain)
		kernel.Axpy(m.Row(c), float32(slope), d.along.Row(c))
		m.Bias[c] = float32(slope*float64(d.along.Bias[c]) + constant)
	}
	return m
}

// trial is a positive as seen by a discriminant that was fitted without it.
type trial struct {
	fit    *discriminant
	along  []float64
	class  int // within the group
	weight float64
}

// chooseGain minimises the trials' log loss, under a weak prior that decides
// when there are few of them.
func chooseGain(trials []trial) float64 {
	trials = stats.AtMost(trials, tuning.gainTrials)
	best, least := tuning.usualGain, math.Inf(1)
	for gain := tuning.leastGain; gain < tuning.mostGain; gain *= tuning.gainStep {
		loss := math.Pow(math.Log(gain/tuning.usualGain), 2)
		for i := range trials {
			loss += trials[i].loss(gain)
		}
		if loss < least {
			best, least = gain, loss
		}
	}
	return best
}

func (tr *trial) loss(gain float64) float64 {
	logOdds := func(c int) float64 {
		slope, constant := tr.fit.coefficients(c, gain)
		return slope*tr.along[c] + constant
	}
	own, sum := logOdds(tr.class), 0.0
	for c := range tr.along {
		sum += math.Exp(min(logOdds(c)-own, 50))
	}
	return tr.weight * math.Log(sum)
}
