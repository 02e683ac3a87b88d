package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Point is a point of a [Curve].
type Point struct{ X, Y float64 }

// Curve is a line through points in order of X. Several may have one X.
type Curve []Point

// ROC returns the rate of true positives (Y) against that of false positives (X) as the
// threshold falls, from (0, 0) to (1, 1). Higher scores mean positive, and infinite ones are
// allowed. Equal scores make one slanted step. There must be items of both kinds.
func ROC(scores []float64, positive []bool) (Curve, error) {
	if len(scores) != len(positive) {
		return nil, fmt.Errorf("there are %d scores for %d items", len(scores), len(positive))
	}
	if slices.ContainsFunc(scores, math.IsNaN) {
		return nil, errors.New("a score is not a number")
	}
	if !slices.Contains(positive, true) || !slices.Contains(positive, false) {
		return nil, errors.New("an ROC curve needs both positive and negative items")
	}
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	curve, at := Curve{{}}, Point{}
	for n, i := range order {
		if positive[i] {
			at.Y++
		} else {
			at.X++
		}
		if n+1 < len(order) && scores[order[n+1]] == scores[i] {
			continue
		}
		// A straight stretch needs only its ends.
		if k := len(curve); k > 1 && (curve[k-2].X == at.X || curve[k-2].Y == at.Y) {
			curve = curve[:k-1]
		}
		curve = append(curve, at)
	}
	for i, p := range curve {
		curve[i] = Point{p.X / at.X, p.Y / at.Y}
	}
	return curve, nil
}

// AUROC returns the area under [ROC]: the chance that a positive item scores above a negative
// one, ties counting half.
func AUROC(scores []float64, positive []bool) (float64, error) {
	curve, err := ROC(scores, positive)
	return curve.Area(), err
}

// Area returns the area under the curve.
func (c Curve) Area() (area float64) {
	for i := 1; i < len(c); i++ {
		area += (c[i].X - c[i-1].X) * (c[i].Y + c[i-1].Y) / 2
	}
	return area
}

// At returns the curve's height at x: the highest of its points there, and past either end that of the end.
func (c Curve) At(x float64) float64 {
	i, exact := slices.BinarySearchFunc(c, x, func(p Point, x float64) int { return cmp.Compare(p.X, x) })
	switch {
	case len(c) == 0:
		return 0
	case exact:
		y := c[i].Y
		for ; i < len(c) && c[i].X == x; i++ {
			y = max(y, c[i].Y)
		}
		return y
	case i == 0:
		return c[0].Y
	case i == len(c):
		return c[i-1].Y
	}
	return c[i-1].Y + (c[i].Y-c[i-1].Y)*(x-c[i-1].X)/(c[i].X-c[i-1].X)
}

// MeanCurve returns the mean height of curves at steps+1 even places from X = 0 to 1, or nil for no curves.
func MeanCurve(curves []Curve, steps int) (mean Curve) {
	for step := 0; step <= steps && len(curves) > 0; step++ {
		p := Point{X: float64(step) / float64(max(steps, 1))}
		for _, c := range curves {
			p.Y += c.At(p.X)
		}
		mean = append(mean, Point{p.X, p.Y / float64(len(curves))})
	}
	return mean
}
