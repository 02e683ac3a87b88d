package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/hierdet/hdet/detector/internal/roots"
)

// outcome is whether a verdict that survived suppression was right.
type outcome struct {
	view     int
	presence float64
	hit      bool
}

// The calibration's parameters. A view with n boxes has
//
//	slope     = p[slopeBase] + p[slopeGrowth] z
//	intercept = p[interceptBase] + p[interceptGrowth] z + p[firstView + view]
//
// where z grows with log n, so that views too rare to be tried follow the trend.
const (
	slopeBase = iota
	slopeGrowth
	interceptBase
	interceptGrowth
	firstView
)

// usualSlope is what the slope is taken to be before any evidence.
const usualSlope = 4.0

// calibrate fits the logistic curves that turn presence scores into probabilities.
func (t *trainer) calibrate(verdicts [][]roots.Verdict) {
	views := t.model.Views
	prior := make([]float64, firstView+len(views))
	prior[slopeBase], prior[interceptBase] = usualSlope, 0.5
	z := make([]float64, len(views))
	for v := range z {
		z[v] = math.Log(float64(t.viewBoxes[v])/30) / 2
	}
	curve := func(p []float64, v int) (slope, intercept float64) {
		return p[slopeBase] + p[slopeGrowth]*z[v], p[interceptBase] + p[interceptGrowth]*z[v] + p[firstView+v]
	}
	apply := func(p []float64) {
		for v := range views {
			slope, intercept := curve(p, v)
			views[v].Slope, views[v].Intercept = max(slope, 0.5), intercept
		}
	}
	apply(prior)
	outcomes := t.outcomes(verdicts)

	// Logistic loss, with independent Gaussian priors on the parameters.
	loss := func(gradient, p []float64) float64 {
		total := 0.0
		for i := range p {
			precision := 1.0
			if i >= firstView {
				precision = 4
			}
			total += precision * (p[i] - prior[i]) * (p[i] - prior[i]) / 2
			gradient[i] = precision * (p[i] - prior[i])
		}
		for _, o := range outcomes {
			slope, intercept := curve(p, o.view)
			logOdds := slope*o.presence + intercept
			total += max(logOdds, 0) + math.Log1p(math.Exp(-math.Abs(logOdds)))
			miss := 1 / (1 + math.Exp(-logOdds))
			if o.hit {
				total -= logOdds
				miss--
			}
			gradient[slopeBase] += miss * o.presence
			gradient[slopeGrowth] += miss * o.presence * z[o.view]
			gradient[interceptBase] += miss
			gradient[interceptGrowth] += miss * z[o.view]
			gradient[firstView+o.view] += miss
		}
		return total
	}
	scratch := make([]float64, len(prior))
	// The loss is convex, so a line search can fail only from rounding, near the
	// optimum; the best point reached is then as good.
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(p []float64) float64 { return loss(scratch, p) },
		Grad: func(gradient, p []float64) { loss(gradient, p) },
	}, slices.Clone(prior), &optimize.Settings{MajorIterations: 100, GradientThreshold: 1e-2}, &optimize.LBFGS{})
	if result != nil {
		apply(result.X)
	}
}

func (t *trainer) outcomes(verdicts [][]roots.Verdict) []outcome {
	var outcomes []outcome
	var decider roots.Decider
	for i := range verdicts {
		p := &t.photos[i]
		var claimed []object
		for _, v := range decider.Survivors(t.model, verdicts[i]) {
			o, iou := t.closest(p, t.model.Views[v.View].Group, v.Box)
			hit := iou >= 0.5 && !slices.Contains(claimed, o)
			if hit {
				claimed = append(claimed, o)
			} else if isIgnored(p, v.Box) {
				continue
			}
			outcomes = append(outcomes, outcome{v.View, v.Presence, hit})
		}
	}
	return outcomes
}
