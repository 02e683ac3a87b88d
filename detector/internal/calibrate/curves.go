// Package calibrate is the last stage of training. From what trial fits make of photos that
// they did not see, it turns scores into probabilities, tries rescoring by context, measures
// the held-out AP, suggests a threshold, and warns of what was not learned.
package calibrate

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/suppress"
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
	trust
	support
	firstView
)

// UsualSlope is the log-odds for a unit of presence, before any evidence.
const UsualSlope = 4.0

// Scores are those of the candidates in some photos, each by a fit that left the photo out.
type Scores struct {
	Photos []int
	Scored [][]classifier.Scored
}

// Detections is what is left of Scores after calibration and suppression.
type Detections struct {
	Photos []int
	Found  [][]suppress.Found
}

// Curves returns the model with the logistic curves that turn its last stage's scores into
// probabilities, fitted to whether the candidates that survive suppression were right. A first
// stage also gets its floors. viewBoxes counts the training boxes of each view.
func Curves(set *photos.Set, viewBoxes []int, m *classifier.Model, s Scores) (*classifier.Model, Detections) {
	m = m.Clone()
	stage, n := &m.Stages[m.Last()], firstView+len(m.Views)
	z := make([]float64, len(viewBoxes))
	for v, boxes := range viewBoxes {
		z[v] = math.Log(float64(boxes)/tuning.usualBoxes) / 2
	}
	prior, precisions := slices.Repeat([]float64{0}, n), slices.Repeat([]float64{tuning.viewPrecision}, n)
	prior[slopeBase], prior[interceptBase], prior[trust] = UsualSlope, tuning.usualIntercept, stage.Layout.Trust
	copy(precisions, slices.Repeat([]float64{tuning.sharedPrecision}, firstView))
	if stage.Layout.Soft > 0 { // its weight follows the views' own terms
		prior, precisions = append(prior, stage.Layout.Soft), append(precisions, tuning.sharedPrecision)
	}
	apply := func(p []float64) {
		if len(p) > n {
			stage.Soft = p[n]
		}
		stage.Trust, stage.Support = p[trust], p[support]
		for v, view := range m.Views {
			if !view.Reflected {
				stage.Views[v].Slope = max(p[slopeBase]+p[slopeGrowth]*z[v], tuning.leastSlope)
				stage.Views[v].Intercept = p[interceptBase] + p[interceptGrowth]*z[v] + p[firstView+v]
			}
		}
	}
	apply(prior)
	for range tuning.rounds {
		apply(fitLogistic(survivors(set, z, m, s), prior, precisions))
	}
	if m.Last() == 0 {
		chooseFloors(m, s)
	}
	d := Detections{Photos: s.Photos}
	var suppressor suppress.Suppressor
	for _, scored := range s.Scored {
		d.Found = append(d.Found, suppressor.Detect(nil, m, scored, tuning.weakScore))
	}
	return m, d
}

// survivors returns a case for each candidate that suppression leaves.
func survivors(set *photos.Set, z []float64, m *classifier.Model, s Scores) (cases []logisticCase) {
	var suppressor suppress.Suppressor
	for k, i := range s.Photos {
		p := &set.Photos[i]
		var claimed []photos.Object
		for _, v := range suppressor.Survivors(m, s.Scored[k]) {
			o, iou := set.Closest(p, m.Views[v.View].Group, v.Box)
			hit := iou >= tuning.hitIoU && !slices.Contains(claimed, o)
			if hit {
				claimed = append(claimed, o)
			} else if p.Ignores(v.Box) || !set.GivesNegatives(p, m.Views[v.View].Group) {
				continue
			}
			terms := []logisticTerm{
				{slopeBase, v.Presence}, {slopeGrowth, v.Presence * z[v.View]},
				{interceptBase, 1}, {interceptGrowth, z[v.View]}, {firstView + m.Views.Original(v.View), 1},
				{trust, v.Earlier}, {support, v.Support},
			}
			if v.Penalty != 0 {
				terms = append(terms, logisticTerm{firstView + len(m.Views), v.Penalty})
			}
			cases = append(cases, logisticCase{hit: hit, terms: terms})
		}
	}
	return cases
}

// chooseFloors lets through to a second stage the likeliest of the candidates, by the
// first stage's calibrated odds.
func chooseFloors(m *classifier.Model, s Scores) {
	var logOdds []float64
	withCandidates := 0
	for _, ofPhoto := range s.Scored {
		withCandidates += min(len(ofPhoto), 1)
		for i := range ofPhoto {
			logOdds = append(logOdds, m.LogOdds(&ofPhoto[i]))
		}
	}
	floor := tuning.untriedFloor
	if n := float64(len(logOdds)); n > 0 {
		passed := max(tuning.passedShare, tuning.passedPerPhoto*float64(withCandidates)/n)
		floor = min(stats.Quantile(logOdds, max(0, 1-passed)), tuning.highestFloor)
	}
	for v, view := range m.Views {
		if w := &m.Stages[0].Views[v]; !view.Reflected {
			w.Floor = (floor - w.Intercept) / w.Slope
		}
	}
}
