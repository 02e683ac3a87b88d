package train

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// discriminant tells a group's classes apart. With Sigma their pooled
// within-class covariance, m the mean of the class means and d_c a class's mean
// less m, it holds
//
//	along_c(x) = d_c' Sigma^-1 (x - m),   length_c = d_c' Sigma^-1 d_c.
//
// Sigma comes mostly from the frequent classes: it is what they lend to the rare.
type discriminant struct {
	along  linear.Map
	length []float64
	photos []int // in which each class was seen
}

// tempering turns a discriminant into log-odds. A mean seen n times is shrunk
// towards the group's by k = n / (n + shrink), and then
//
//	log-odds_c = gain (k along_c - k^2 length_c / 2) + log(n) / 2.
type tempering struct{ gain, shrink float64 }

// coefficients returns the slope on along_c, and the constant.
func (d *discriminant) coefficients(c int, t tempering) (slope, constant float64) {
	n := float64(d.photos[c])
	if n == 0 {
		return 0, -1e4
	}
	k := n / (n + t.shrink)
	return t.gain * k, -t.gain*k*k*d.length[c]/2 + math.Log(n)/2
}

func (d *discriminant) temper(t tempering) linear.Map {
	m := linear.Zero(len(d.length), len(d.along.Row(0)))
	for c := range d.length {
		slope, constant := d.coefficients(c, t)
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

// chooseTempering minimises the trials' log loss, under a weak prior that decides
// when there are few of them.
func chooseTempering(trials []trial) tempering {
	const usualGain, usualShrink = 0.03, 1.0
	trials = atMost(trials, 3000)
	best, least := tempering{}, math.Inf(1)
	for _, shrink := range []float64{0.25, 0.5, 1, 2, 4, 8, 16, 32} {
		for gain := 0.002; gain < 2; gain *= 1.4 {
			t := tempering{gain: gain, shrink: shrink}
			loss := math.Pow(math.Log(gain/usualGain), 2) + math.Pow(math.Log(shrink/usualShrink), 2)
			for i := range trials {
				loss += trials[i].loss(t)
			}
			if loss < least {
				best, least = t, loss
			}
		}
	}
	return best
}

func (tr *trial) loss(t tempering) float64 {
	logOdds := func(c int) float64 {
		slope, constant := tr.fit.coefficients(c, t)
		return slope*tr.along[c] + constant
	}
	own, sum := logOdds(tr.class), 0.0
	for c := range tr.along {
		sum += math.Exp(min(logOdds(c)-own, 50))
	}
	return tr.weight * math.Log(sum)
}
