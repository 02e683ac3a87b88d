package mocap

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A body is a skeleton whose root is its hips, with its parts. Most methods need a human one.
type body struct {
	Skeleton
	parts parts
	// guessed is set if the rest pose was made from the motion, for want of one that stands.
	guessed bool
}

func (b *body) human() bool { return b.parts.lacking(b.Skeleton) == nil }

func (b *body) chest() int { return b.fork(b.parts[upperArm], b.parts[perSide+upperArm]) }

// spine lists the joints from the hips to the chest.
func (b *body) spine() []int { return b.path(0, b.chest()) }

// neck lists the joints from the spine to the head, or just the hips if there is no head.
func (b *body) neck() []int { return b.path(b.fork(b.chest(), b.parts[head]), b.parts[head]) }

func (b *body) legLength() float64 {
	return max(b.length(b.parts[thigh], b.parts[foot])+b.length(b.parts[perSide+thigh], b.parts[perSide+foot]), 1e-9) / 2
}

// middle is the point between a part and its twin.
func (b *body) middle(points []r3.Vec, part int) r3.Vec {
	return r3.Scale(0.5, r3.Add(points[b.parts[part]], points[b.parts[perSide+part]]))
}

// across goes from a part on the right to its twin.
func (b *body) across(points []r3.Vec, part int) r3.Vec {
	return r3.Sub(points[b.parts[part]], points[b.parts[perSide+part]])
}

// standsOnZ reports whether in most samples the body rises along Z from feet that are near Z = 0.
func (b *body) standsOnZ(samples [][]r3.Vec) bool {
	standing := 0
	for _, points := range samples {
		feet := min(points[b.parts[foot]].Z, points[b.parts[perSide+foot]].Z)
		if r3.Unit(r3.Sub(b.middle(points, upperArm), b.middle(points, foot))).Z > 0.7 && math.Abs(feet) < 0.3*b.legLength() {
			standing++
		}
	}
	return 2*standing > len(samples)
}

// stands reports whether the rest pose is a standing one. It is not where each bone has axes of its own.
func (b *body) stands() bool {
	points := b.locate(b.rest())
	trunk, legs := r3.Sub(b.middle(points, upperArm), b.middle(points, thigh)), r3.Sub(b.middle(points, thigh), b.middle(points, foot))
	return r3.Cos(trunk, legs) > 0.8 && r3.Cos(b.across(points, thigh), b.across(points, upperArm)) > 0.8
}

// stance returns the joints' rotations in the world that make the body stand and face Z. It is the
// rest pose, turned as a whole, if that stands, and else the mean of some poses, straightened.
func (b *body) stance(poses []pose) []rotation {
	p, stands := b.rest(), b.stands()
	for j := 1; j < len(p) && !stands; j++ {
		p[j].turn = meanTurn(poses, j)
	}
	points := b.locate(p)
	if p[0].turn = squared(facing(b.across(points, thigh), r3.Sub(b.middle(points, upperArm), b.middle(points, foot)))); !stands {
		b.straighten(p)
	}
	_, turns := b.place(p)
	return turns
}

// straighten brings a pose whose hips are upright into a T. There a rig's axes lie along the world's,
// which settles each bone's twist once its direction, and that in which it bends, are roughly right.
func (b *body) straighten(p pose) {
	square := func(joint int) {
		_, turns := b.place(p)
		p.turnInWorld(joint, turns[joint], quat.Mul(squared(turns[joint]), quat.Conj(turns[joint])))
	}
	for _, joint := range slices.Concat(b.spine()[1:], b.neck()[1:]) {
		square(joint)
	}
	for n, limb := range limbs {
		upper, lower, end, along := b.parts[limb[0]], b.parts[limb[1]], b.parts[limb[2]], limbDirections[n]
		b.aim(p, upper, lower, along)
		points, turns := b.place(p)
		bone, bends := r3.Unit(r3.Sub(points[end], points[lower])), r3.Vec{Z: 1} // an elbow forwards
		if along.Y != 0 {
			bends.Z = -1
		}
		if bend := r3.Sub(bone, r3.Scale(r3.Dot(bone, along), along)); r3.Norm(bend) > 0.1 {
			p.turnInWorld(upper, turns[upper], between(bend, bends))
		}
		square(upper)
		b.aim(p, lower, end, along)
		if square(lower); along.X != 0 {
			square(end)
		}
	}
}

// limbDirections are those of the limbs in a T.
var limbDirections = [len(limbs)]r3.Vec{{Y: -1}, {Y: -1}, {X: 1}, {X: -1}}

// tPose returns the joints' rotations in the world that take a standing rest pose into a T. Rest poses
// agree on how a trunk and feet stand, so only the limbs are aimed, unless wholly is set.
func (b *body) tPose(wholly bool) []rotation {
	p := b.rest()
	aimAlong := func(chain []int, direction r3.Vec) {
		for i, joint := range chain {
			if i+1 < len(chain) {
				b.aim(p, joint, chain[i+1], direction)
			} else if joint > 0 && b.branchEnd(joint) > joint+1 {
				b.aim(p, joint, joint+1, direction)
			}
		}
	}
	if wholly && b.parts[head] > 0 {
		aimAlong(b.path(0, b.parts[head])[1:], unit(1))
	}
	for n, direction := range limbDirections {
		b.aim(p, b.parts[limbs[n][0]], b.parts[limbs[n][1]], direction)
		b.aim(p, b.parts[limbs[n][1]], b.parts[limbs[n][2]], direction)
	}
	for _, side := range bothSides {
		if wholly {
			aimAlong([]int{b.parts[side+foot]}, r3.Vec{Y: -0.3, Z: 1})
			aimAlong([]int{b.parts[side+toes]}, unit(2))
		}
	}
	_, turns := b.place(p)
	return turns
}

// aim turns a joint the shortest way, so that one which hangs from it lies in some direction.
func (s Skeleton) aim(p pose, joint, below int, direction r3.Vec) {
	points, turns := s.place(p)
	p.turnInWorld(joint, turns[joint], between(r3.Sub(points[below], points[joint]), direction))
}

// turnInWorld adds a rotation about the world's axes to a joint, given its present one in the world.
func (p pose) turnInWorld(joint int, present, q rotation) {
	p[joint].turn = quat.Mul(p[joint].turn, quat.Mul(quat.Conj(present), quat.Mul(q, present)))
}

// resembles reports whether the long bones of two bodies point alike at rest, given the joints that match.
func (b *body) resembles(other *body, ours, theirs []int) bool {
	long, within := 0.08*b.size(), math.Cos(25*degree)
	for n := 1; n < len(ours); n++ {
		if bone := b.Skeleton[ours[n]].Offset; r3.Norm(bone) > long && r3.Cos(bone, other.Skeleton[theirs[n]].Offset) < within {
			return false
		}
	}
	return true
}

// valid reports whether a stored body can be used.
func (b *body) valid() bool {
	for i, j := range b.Skeleton {
		if j.Parent >= i || j.Parent < min(i-1, 0) || i == 0 && j.End {
			return false
		}
	}
	return slices.Min(b.parts[:]) >= 0 && slices.Max(b.parts[:]) < len(b.Skeleton)
}
