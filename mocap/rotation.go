package mocap

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A rotation is a unit quaternion.
type rotation = quat.Number

const degree = math.Pi / 180

func identity() rotation { return rotation{Real: 1} }

// component returns the place of a vector's part along axis 0, 1 or 2.
func component(v *r3.Vec, axis int) *float64 { return [3]*float64{&v.X, &v.Y, &v.Z}[axis] }

func unit(axis int) (v r3.Vec) {
	*component(&v, axis) = 1
	return v
}

// about turns by some radians about an axis.
func about(axis int, angle float64) rotation {
	sin, cos := math.Sincos(angle / 2)
	v := r3.Scale(sin, unit(axis))
	return rotation{Real: cos, Imag: v.X, Jmag: v.Y, Kmag: v.Z}
}

func rotate(q rotation, v r3.Vec) r3.Vec { return r3.Rotation(q).Rotate(v) }

// toExpMap returns the axis times the angle, which is at most half a turn.
func toExpMap(q rotation) r3.Vec {
	v := r3.Vec{X: q.Imag, Y: q.Jmag, Z: q.Kmag}
	sin := r3.Norm(v)
	if sin == 0 {
		return v
	}
	return r3.Scale(math.Copysign(2*math.Atan2(sin, math.Abs(q.Real))/sin, q.Real), v)
}

func fromExpMap(v r3.Vec) rotation {
	return quat.Exp(rotation{Imag: v.X / 2, Jmag: v.Y / 2, Kmag: v.Z / 2})
}

// slerp goes a share of the short way from a to b.
func slerp(a, b rotation, share float64) rotation {
	return quat.Mul(a, fromExpMap(r3.Scale(share, toExpMap(quat.Mul(quat.Conj(a), b)))))
}

// toEuler returns the degrees about three different axes whose product, in that order, is q.
// Of all such angles it takes those nearest to some others, so that curves stay continuous.
func toEuler(q rotation, axes [3]int, near [3]float64) [3]float64 {
	i, j, k := axes[0], axes[1], axes[2]
	sign := 1.0
	if j != (i+1)%3 {
		sign = -1
	}
	last := rotate(q, unit(k))
	along, across := *component(&last, k), -sign**component(&last, j)
	first, reach := math.Atan2(across, along), math.Hypot(across, along)
	if reach < 1e-7 { // gimbal lock: any first angle will do
		first = near[0] * degree
	}
	second := math.Atan2(sign**component(&last, i), reach)
	rest := toExpMap(quat.Mul(quat.Conj(quat.Mul(about(i, first), about(j, second))), q))
	a := [3]float64{first / degree, second / degree, *component(&rest, k) / degree}
	b := [3]float64{a[0] + 180, 180 - a[1], a[2] + 180}
	excess := 0.0
	for n, to := range near {
		a[n], b[n] = to+math.Remainder(a[n]-to, 360), to+math.Remainder(b[n]-to, 360)
		excess += math.Abs(a[n]-to) - math.Abs(b[n]-to)
	}
	if excess > 0 {
		return b
	}
	return a
}
