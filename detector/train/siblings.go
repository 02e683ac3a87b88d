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
//	log-odds_c = gain (k along_c - k^2 length_c / 2) + prior log n.
type tempering struct{ gain, shrink, prior float64 }

// coefficients returns the slope on along_c, and the constant.
func (d *discriminant) coefficients(c int, t tempering) (slope, constant float64) {
	n := float64(d.photos[c])
	if n == 0 {
		return 0, -1e4
	}
	k := n / (n + t.shrink)
	return t.gain * k, -t.gain*k*k*d.length[c]/2 + t.prior*math.Log(n)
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

// isAligned reports whether a positive sits well enough on its object to show
// what the class looks like.
func isAligned(s *sample) bool {
	c := s.correction
	return max(abs(c[0]), abs(c[1])) < 0.1 && max(abs(c[2]), abs(c[3])) < 0.2
}

func abs(x float32) float32 { return max(x, -x) }

// fitDiscriminant takes the aligned positives of each of a group's classes.
func fitDiscriminant(byClass [][]*sample, dim int) (*discriminant, error) {
	const maxRows = 2000
	d := &discriminant{along: linear.Zero(len(byClass), dim), length: make([]float64, len(byClass)), photos: make([]int, len(byClass))}
	means, centre := kernel.NewMatrix(len(byClass), dim), make([]float32, dim)
	type row struct {
		class int
		crop  []uint8
	}
	var rows []row
	present := 0
	for c, samples := range byClass {
		for i, s := range samples {
			kernel.AxpyBytes(means.Row(c), linear.Unit/float32(len(samples)), s.crop)
			rows = append(rows, row{c, s.crop})
			if i == 0 || s.photo != samples[i-1].photo {
				d.photos[c]++
			}
		}
		if len(samples) > 0 {
			present++
		}
	}
	if present == 0 {
		return d, nil
	}
	rows = atMost(rows, maxRows)
	residuals := kernel.NewMatrix(len(rows), dim)
	scale, trace := float32(1/math.Sqrt(float64(len(rows)))), 0.0
	for i, r := range rows {
		kernel.AxpyBytes(residuals.Row(i), scale*linear.Unit, r.crop)
		kernel.Axpy(residuals.Row(i), -scale, means.Row(r.class))
		trace += norm2(residuals.Row(i))
	}
	for c := range byClass {
		kernel.Axpy(centre, 1/float32(present), means.Row(c))
	}
	for c := range byClass {
		kernel.Axpy(means.Row(c), -1, centre)
	}
	ridge := 0.5 * max(trace/float64(dim), 1e-3)
	weights, err := linear.Precision(residuals, float32(ridge), means)
	if err != nil {
		return nil, err
	}
	for c := range byClass {
		kernel.Axpy(d.along.Row(c), linear.Unit, weights.Row(c))
		d.along.Bias[c] = -kernel.Dot(weights.Row(c), centre)
		d.length[c] = float64(kernel.Dot(weights.Row(c), means.Row(c)))
	}
	return d, nil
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
			t := tempering{gain: gain, shrink: shrink, prior: 0.5}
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
