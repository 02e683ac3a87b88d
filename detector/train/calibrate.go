package train

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
)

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

// calibrate fits the logistic curves that turn the last judge's scores into
// probabilities, from whether the verdicts that survive suppression were right.
func (t *trainer) calibrate(verdicts [][]roots.Verdict) {
	views := t.Model.Judges[t.lastJudge()].Views
	prior, precisions := make([]float64, firstView+len(views)), slices.Repeat([]float64{4}, firstView+len(views))
	prior[slopeBase], prior[interceptBase] = usualSlope, 0.5
	copy(precisions, slices.Repeat([]float64{1}, firstView))
	z := func(v int) float64 { return math.Log(float64(t.ViewBoxes[v])/30) / 2 }
	apply := func(p []float64) {
		for v := range views {
			views[v].Slope = max(p[slopeBase]+p[slopeGrowth]*z(v), 0.5)
			views[v].Intercept = p[interceptBase] + p[interceptGrowth]*z(v) + p[firstView+v]
		}
	}
	apply(prior)

	var cases []logisticCase
	var decider roots.Decider
	for i := range verdicts {
		p := &t.Photos[i]
		var claimed []object
		for _, v := range decider.Survivors(t.Model, verdicts[i]) {
			o, iou := t.closest(p, t.Model.Views[v.View].Group, v.Box)
			hit := iou >= 0.5 && !slices.Contains(claimed, o)
			if hit {
				claimed = append(claimed, o)
			} else if isIgnored(p, v.Box) {
				continue
			}
			cases = append(cases, logisticCase{hit: hit, terms: []logisticTerm{
				{slopeBase, v.Presence}, {slopeGrowth, v.Presence * z(v.View)},
				{interceptBase, 1}, {interceptGrowth, z(v.View)}, {firstView + v.View, 1},
			}})
		}
	}
	apply(fitLogistic(cases, prior, precisions))
}
