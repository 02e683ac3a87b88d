package mocap

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// doubt returns how far off, in radians, a retargeted number may be.
func (l *layout) doubt(r *reading, number int) float64 {
	const matched, guessed, guessedHand, unknown = 2 * degree, 4 * degree, 10 * degree, 30 * degree
	n := number / perJoint
	switch {
	case n == 0 || n == len(r.order):
		return 0
	case r.lacks(number):
		return 1
	case !r.guessed && !l.Body.guessed:
		return matched
	}
	switch slices.Index(l.Body.parts[:], r.order[n]) % perSide {
	case collar: // its mean in the clip was taken for its rest
		return unknown
	case hand:
		return guessedHand
	}
	return guessed
}

// roundTrip returns what retargeting onto a clip's skeleton and back makes of a standardised frame x, as origin + slopes x.
func (l *layout) roundTrip(r *reading) (origin []float64, slopes *mat.Dense) {
	n, away, frame := len(l.Kept), newRetargeting(r.onto.to, r.onto.from), make([]float64, l.width())
	for joint, turn := range l.Near {
		copy(frame[joint*perJoint:], []float64{turn.X, turn.Y, turn.Z})
	}
	x := make([]float64, n)
	trip := func() []float64 {
		p := r.onto.apply(away.apply(r.poseOf(l.restore(frame, x))))
		return l.standardise(r, r.frameOf(p, frame[len(frame)-1], l.Near))
	}
	origin, slopes = trip(), mat.NewDense(n, n, nil)
	for i := range x {
		x[i] = 1
		slopes.SetCol(i, floats.SubTo(make([]float64, n), trip(), origin))
		x[i] = 0
	}
	return origin, slopes
}

// estimator returns what takes a retargeted, standardised frame y to the posterior mean of the
// coder's own frame: C A' (A C A' + D)^-1 (y - origin), with C the covariance of those, A the slopes of
// the round trip, and D the squared doubts. That fills in the joints which the clip lacks.
func (l *layout) estimator(r *reading) func(y []float64) []float64 {
	const ridge = 0.05 // room for styles that the coder has not met
	unchanged := func(y []float64) []float64 { return y }
	if r.onto == nil || len(l.Covariance) == 0 {
		return unchanged
	}
	n := len(l.Kept)
	prior := mat.NewDense(n, n, slices.Clone(l.Covariance))
	for i, number := range l.Kept {
		if slices.Contains(steps(l.width()), number) { // a single frame has none
			prior.SetRow(i, make([]float64, n))
			prior.SetCol(i, make([]float64, n))
		}
		prior.Set(i, i, prior.At(i, i)+ridge)
	}
	origin, slopes := l.roundTrip(r)
	var cross, seen, gain mat.Dense
	cross.Mul(slopes, prior)
	seen.Mul(&cross, slopes.T())
	for i, number := range l.Kept {
		seen.Set(i, i, seen.At(i, i)+min(math.Pow(l.doubt(r, number)/l.Spread[i], 2), 1e6))
	}
	if gain.Solve(&seen, &cross) != nil {
		return unchanged
	}
	matrix := mat.DenseCopyOf(gain.T()).RawMatrix().Data
	return func(y []float64) []float64 { return mixed(matrix, floats.SubTo(y, y, origin)) }
}
