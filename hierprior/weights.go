package hierprior

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/internal/kernel"
)

// Example is one labelled feature vector of a [Problem].
type Example struct {
	// Features are read as fractions of 255. All examples have equally many.
	Features []uint8
	// Path lists the terms whose sum scores the example, such as the global
	// term, a group's and a class's.
	Path     []int
	Positive bool
	// Cost weighs the example's loss, and must be positive.
	Cost float32
}

// Problem is a linear classifier whose weights are sums of terms under Gaussian
// priors. With x_i the features less their overall mean and with a constant
// appended, and y_i = +1 or -1, it minimises
//
//	sum_n |theta_n|^2 / (2 Variances[n])
//	  + sum_i Cost_i max(0, 1 - y_i sum_{n in Path_i} theta_n . x_i)^2.
type Problem struct {
	// Variances holds the prior variance of each term. Zero switches a term off.
	Variances []float64
	Examples  []Example
	// Features is the length of a term's weights if there are no examples to tell it.
	Features int
}

// Term is one summand of a classifier. It scores features x, taken as bytes, as
// Weights . x + Bias.
type Term struct {
	Weights []float32
	Bias    float32
}

// Solution is the result of [Problem.Solve].
type Solution struct {
	Terms []Term
	// Support tells for each example whether it lies within the margin. The
	// others could be dropped without changing the terms.
	Support []bool
	// Converged is false if the solver ran out of epochs first.
	Converged bool
}

const (
	byteUnit  = 1.0 / 255
	constant2 = 4.0  // square of the appended constant; a larger one frees the bias but slows the solver
	tolerance = 0.05 // largest violation of optimality, in units of the margin
	maxEpochs = 200
)

// dual holds the state of coordinate descent on the dual problem. A term is
// theta_n = Variances[n] * sum_i alpha_i y_i (x_i - mean). The mean is never
// subtracted from the bytes: each term keeps the plain sum and two scalars.
type dual struct {
	Problem
	mean     []float32 // in feature units
	meanNorm float64
	alpha    []float64
	dotMean  []float64   // x_i . mean
	curve    []float64   // second derivative along alpha_i
	sum      [][]float32 // sum_i alpha_i y_i x_i
	sumMean  []float64   // sum . mean
	mass     []float64   // sum_i alpha_i y_i
}

// Solve finds the terms. The same problem and seed give the same solution.
func (p Problem) Solve(ctx context.Context, seed uint64) (Solution, error) {
	d := newDual(p)
	rng := rand.New(rand.NewPCG(seed, 0x5f3))
	var active []int
	converged := false
	for epoch, whole := 0, true; epoch < maxEpochs && !converged; epoch++ {
		if err := ctx.Err(); err != nil {
			return Solution{}, err
		}
		if whole {
			active = active[:0]
			for i := range p.Examples {
				active = append(active, i)
			}
		}
		rng.Shuffle(len(active), func(a, b int) { active[a], active[b] = active[b], active[a] })
		worst, kept := 0.0, active[:0]
		for _, i := range active {
			violation, easy := d.step(i)
			worst = max(worst, violation)
			if !easy {
				kept = append(kept, i)
			}
		}
		active = kept
		// Easy examples are set aside, and looked at again now and then.
		converged = whole && worst < tolerance
		whole = worst < tolerance || epoch == 2
	}
	return d.solution(converged), nil
}

func newDual(p Problem) *dual {
	n, terms, dim := len(p.Examples), len(p.Variances), p.Features
	if n > 0 {
		dim = len(p.Examples[0].Features)
	}
	d := &dual{
		Problem: p, mean: make([]float32, dim),
		alpha: make([]float64, n), dotMean: make([]float64, n), curve: make([]float64, n),
		sum: make([][]float32, terms), sumMean: make([]float64, terms), mass: make([]float64, terms),
	}
	for t := range d.sum {
		d.sum[t] = make([]float32, dim)
	}
	for _, e := range p.Examples {
		kernel.AxpyBytes(d.mean, byteUnit/float32(n), e.Features)
	}
	d.meanNorm = float64(kernel.Dot(d.mean, d.mean))
	x := make([]float32, dim)
	for i, e := range p.Examples {
		clear(x)
		kernel.AxpyBytes(x, byteUnit, e.Features)
		d.dotMean[i] = float64(kernel.Dot(x, d.mean))
		norm := float64(kernel.Dot(x, x)) - 2*d.dotMean[i] + d.meanNorm + constant2
		d.curve[i] = 1 / (2 * float64(e.Cost))
		for _, t := range e.Path {
			d.curve[i] += p.Variances[t] * norm
		}
	}
	return d
}

// step minimises along alpha_i. It returns how far the example was from optimal,
// and whether it lies well outside the margin.
func (d *dual) step(i int) (violation float64, easy bool) {
	e := &d.Examples[i]
	y := -1.0
	if e.Positive {
		y = 1
	}
	score := 0.0
	for _, t := range e.Path {
		if v := d.Variances[t]; v > 0 {
			dot := float64(kernel.DotBytes(d.sum[t], e.Features)) * byteUnit
			score += v * (dot - d.sumMean[t] + d.mass[t]*(d.meanNorm-d.dotMean[i]+constant2))
		}
	}
	gradient := y*score - 1 + d.alpha[i]/(2*float64(e.Cost))
	if d.alpha[i] == 0 && gradient >= 0 {
		return 0, gradient > 0.1
	}
	change := max(-gradient/d.curve[i], -d.alpha[i])
	d.alpha[i] += change
	for _, t := range e.Path {
		if d.Variances[t] > 0 {
			kernel.AxpyBytes(d.sum[t], float32(y*change*byteUnit), e.Features)
			d.sumMean[t] += y * change * d.dotMean[i]
			d.mass[t] += y * change
		}
	}
	return math.Abs(gradient), false
}

func (d *dual) solution(converged bool) Solution {
	s := Solution{Terms: make([]Term, len(d.sum)), Support: make([]bool, len(d.alpha)), Converged: converged}
	for t, w := range d.sum {
		v := d.Variances[t]
		kernel.Axpy(w, float32(-d.mass[t]), d.mean)
		bias := v * (d.mass[t]*constant2 - float64(kernel.Dot(w, d.mean)))
		for k := range w {
			w[k] *= float32(v * byteUnit)
		}
		s.Terms[t] = Term{Weights: w, Bias: float32(bias)}
	}
	for i, a := range d.alpha {
		s.Support[i] = a > 0
	}
	return s
}

// Sum adds up the terms along a path, which must not be empty.
func (s Solution) Sum(path ...int) Term {
	total := Term{Weights: make([]float32, len(s.Terms[path[0]].Weights))}
	for _, t := range path {
		kernel.Axpy(total.Weights, 1, s.Terms[t].Weights)
		total.Bias += s.Terms[t].Bias
	}
	return total
}
