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

// expMapNear returns whichever exponential map of q lies nearer to another: the short way round, or the long.
func expMapNear(q rotation, near r3.Vec) r3.Vec {
	short := toExpMap(q)
	if long := r3.Scale(1-2*math.Pi/r3.Norm(short), short); r3.Norm2(r3.Sub(long, near)) < r3.Norm2(r3.Sub(short, near)) {
		return long
	}
	return short
}

// meanTurn is the normalised sum of a joint's rotations in some poses, each with the sign that agrees with those before.
func meanTurn(poses []pose, joint int) (sum rotation) {
	for _, p := range poses {
		sum = quat.Add(sum, quat.Scale(math.Copysign(1, quat.Mul(quat.Conj(sum), p[joint].turn).Real), p[joint].turn))
	}
	return quat.Scale(1/quat.Abs(sum), sum)
}

// between returns the shortest rotation from one direction to another, or none if that is not defined.
func between(from, to r3.Vec) rotation {
	axis := r3.Cross(from, to)
	if r3.Norm(axis) == 0 {
		return identity()
	}
	return fromExpMap(r3.Scale(math.Atan2(r3.Norm(axis), r3.Dot(from, to)), r3.Unit(axis)))
}

// facing returns the rotation that takes left to X, and up as near to Y as it then can.
func facing(left, up r3.Vec) rotation {
	q := identity()
	if left.X < 0 {
		q = about(1, math.Pi)
	}
	q = quat.Mul(between(rotate(q, left), unit(0)), q)
	up = rotate(q, up)
	return quat.Mul(about(0, -math.Atan2(up.Z, up.Y)), q)
}

// squared returns the nearest rotation that is made of right angles.
func squared(q rotation) (nearest rotation) {
	closeness := 0.0
	for turns := range 4 * 4 * 4 {
		square := identity()
		for axis := range 3 {
			square = quat.Mul(square, about(axis, float64(turns>>(2*axis)&3)*math.Pi/2))
		}
		if c := math.Abs(quat.Mul(quat.Conj(square), q).Real); c > closeness+1e-9 {
			nearest, closeness = square, c
		}
	}
	return nearest
}
