package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// logisticCase has the log-odds offset + sum of value * p[parameter] over its terms.
type logisticCase struct {
	hit    bool
	offset float64
	terms  []logisticTerm
}

type logisticTerm struct {
	parameter int
	value     float64
}

// fitLogistic minimises the cases' log loss under independent Gaussian priors.
func fitLogistic(cases []logisticCase, means, precisions []float64) []float64 {
	loss := func(gradient, p []float64) float64 {
		total := 0.0
		for i := range p {
			gradient[i] = precisions[i] * (p[i] - means[i])
			total += gradient[i] * (p[i] - means[i]) / 2
		}
		for _, c := range cases {
			logOdds := c.offset
			for _, term := range c.terms {
				logOdds += term.value * p[term.parameter]
			}
			total += max(logOdds, 0) + math.Log1p(math.Exp(-math.Abs(logOdds)))
			miss := 1 / (1 + math.Exp(-logOdds))
			if c.hit {
				total -= logOdds
				miss--
			}
			for _, term := range c.terms {
				gradient[term.parameter] += miss * term.value
			}
		}
		return total
	}
	scratch := make([]float64, len(means))
	// The loss is convex, so a line search can fail only from rounding, near the
	// optimum; the best point reached is then as good.
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(p []float64) float64 { return loss(scratch, p) },
		Grad: func(gradient, p []float64) { loss(gradient, p) },
	}, slices.Clone(means), &optimize.Settings{MajorIterations: 100, GradientThreshold: 1e-2}, &optimize.LBFGS{})
	if result == nil {
		return means
	}
	return result.X
}
