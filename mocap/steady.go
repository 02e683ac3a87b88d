package mocap

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Steady cleans up a clip whose frames are variations of an example's, of the same skeleton and
// rate; sources holds the example's frame for each. A human trunk is held to within a few degrees of
// the example's lean. The hips are moved so that the body touches the ground as the example does, and
// its planted joints stay put, and each human leg takes up what slip is left. The clip is then slowed down wherever a
// joint would go further in one frame than any does in the example, so it may gain frames.
func (c *Clip) Steady(example *Clip, sources []int) (*Clip, error) {
	if len(sources) != c.frames || len(c.Skeleton) != len(example.Skeleton) || slices.Min(sources) < 0 || slices.Max(sources) >= example.frames {
		return nil, errors.New("each frame needs one of an example with the same skeleton")
	}
	f := example.figure()
	poses, theirs := make([]pose, c.frames), make([][]r3.Vec, example.frames)
	for frame := range poses {
		poses[frame] = f.fromFile(c.pose(frame))
	}
	limit := 0.0
	for frame := range theirs {
		theirs[frame] = f.locate(f.pose(frame))
		limit = max(limit, furthest(theirs[max(frame-1, 0)], theirs[frame]))
	}
	if f.human() {
		f.holdLean(poses, theirs, sources)
	}
	planted, shift := contacts(theirs, f.size(), c.FPS), r3.Vec{}
	for frame, step := range footing(f.track(poses), theirs, planted, sources) {
		shift = r3.Vec{X: shift.X + step.X, Y: step.Y, Z: shift.Z + step.Z}
		poses[frame][0].at = r3.Add(poses[frame][0].at, shift)
	}
	if f.human() {
		for _, side := range bothSides {
			f.plant(poses, f.parts[side+thigh], f.parts[side+foot], planted, sources)
		}
	}
	return c.reposed(c.frames, c.FPS, func(frame int) pose { return f.toFile(poses[frame], c.pose(frame)) }).slowed(limit), nil
}

// track returns the joints' positions in some poses.
func (s Skeleton) track(poses []pose) [][]r3.Vec {
	points := make([][]r3.Vec, len(poses))
	for frame, p := range poses {
		points[frame] = s.locate(p)
	}
	return points
}

// smoothed averages over a triangle that reaches so many frames each way.
func smoothed(raw []r3.Vec, reach int) []r3.Vec {
	smooth := make([]r3.Vec, len(raw))
	for frame := range smooth {
		for d := -reach; d <= reach; d++ {
			weight := float64(reach+1-max(d, -d)) / float64((reach+1)*(reach+1))
			smooth[frame] = r3.Add(smooth[frame], r3.Scale(weight, raw[min(max(frame+d, 0), len(raw)-1)]))
		}
	}
	return smooth
}

// holdLean tilts the hips, and not the legs, so that the line from the hips to the shoulders leans
// from the vertical by about as much as the example's. It may lean in another direction.
func (b *body) holdLean(poses []pose, theirs [][]r3.Vec, sources []int) {
	const leeway, reach = 4 * degree, 6
	lean := func(points []r3.Vec) r3.Vec {
		return toExpMap(between(unit(1), r3.Sub(b.middle(points, upperArm), points[0])))
	}
	tilts := make([]r3.Vec, len(poses))
	for frame, p := range poses {
		ours := lean(b.locate(p))
		// One that is too upright has no sure direction to be tilted in, so it takes the example's.
		wanted := lean(theirs[sources[frame]])
		excess, direction := r3.Norm(ours)-r3.Norm(wanted), ours
		if excess < 0 {
			direction = rotate(about(1, b.bearing(b.locate(p))-b.bearing(theirs[sources[frame]])), wanted)
		}
		tilts[frame] = r3.Scale((leeway*math.Tanh(excess/leeway)-excess)/max(r3.Norm(direction), 1e-9), direction)
	}
	for frame, tilt := range smoothed(tilts, reach) {
		p, q := poses[frame], fromExpMap(tilt)
		p[0].turn = quat.Mul(q, p[0].turn)
		_, turns := b.place(p)
		for _, side := range bothSides {
			p.turnInWorld(b.parts[side+thigh], turns[b.parts[side+thigh]], quat.Conj(q))
		}
	}
}

// bearing is the angle about the vertical by which the hips are turned.
func (b *body) bearing(points []r3.Vec) float64 {
	left := b.across(points, thigh)
	return math.Atan2(-left.Z, left.X)
}

func furthest(from, to []r3.Vec) (distance float64) {
	for j, p := range to {
		distance = max(distance, r3.Norm(r3.Sub(p, from[j])))
	}
	return distance
}

// contacts returns, for each frame and joint, a weight that is 1 for one that is low and still.
func contacts(track [][]r3.Vec, size, fps float64) [][]float64 {
	const low, still = 0.05, 0.15 // sizes, and sizes a second
	weights := make([][]float64, len(track))
	for frame := range track {
		floor, later := bounds(track[frame]).Min.Y, min(max(frame, 1), len(track)-1)
		for j, p := range track[later] {
			height, speed := (p.Y-floor)/size/low, r3.Norm(r3.Sub(p, track[max(later-1, 0)][j]))*fps/size/still
			weights[frame] = append(weights[frame], math.Exp(-height*height-speed*speed))
		}
	}
	return weights
}

// footing returns, for each frame, the step over the ground that cancels the slip of the joints
// which are planted in the example, and the lift that gives it the example's lowest point.
func footing(ours, theirs [][]r3.Vec, planted [][]float64, sources []int) []r3.Vec {
	const reach = 2
	raw := make([]r3.Vec, len(ours))
	for frame, source := range sources {
		for j, weight := range planted[source] {
			raw[frame] = r3.Add(raw[frame], r3.Scale(weight, r3.Sub(ours[max(frame-1, 0)][j], ours[frame][j])))
		}
		raw[frame] = r3.Scale(1/(floats.Sum(planted[source])+0.02), raw[frame]) // in flight nothing has weight
		raw[frame].Y = bounds(theirs[source]).Min.Y - bounds(ours[frame]).Min.Y
	}
	return smoothed(raw, reach)
}

// plant swings a leg from its hip, so that its foot's firmest point keeps its place on the ground.
// The foot keeps its rotation in the world, and drifts back to its own course once it is lifted.
func (b *body) plant(poses []pose, hip, ankle int, planted [][]float64, sources []int) {
	const grip, release, reach = 1.5, 0.15, 0.15 // the last in lengths of a leg
	track, end, held := b.track(poses), b.branchEnd(ankle), r3.Vec{}
	for frame := 1; frame < len(poses); frame++ {
		weights := planted[sources[frame]]
		firmest := ankle + floats.MaxIdx(weights[ankle:end])
		firm, slip := min(grip*weights[firmest], 1), r3.Sub(track[frame][firmest], track[frame-1][firmest])
		held = r3.Sub(r3.Scale(1-release*(1-firm), held), r3.Scale(firm, r3.Vec{X: slip.X, Z: slip.Z}))
		held = r3.Scale(min(reach*b.legLength()/r3.Norm(held), 1), held)
		leg := r3.Sub(track[frame][ankle], track[frame][hip])
		wanted := r3.Add(leg, held)
		wanted.Y = math.Copysign(math.Sqrt(max(r3.Norm2(leg)-wanted.X*wanted.X-wanted.Z*wanted.Z, 0)), leg.Y)
		swing := between(leg, wanted)
		_, turns := b.place(poses[frame])
		poses[frame].turnInWorld(hip, turns[hip], swing)
		poses[frame].turnInWorld(ankle, quat.Mul(swing, turns[ankle]), quat.Conj(swing))
	}
}

// slowed plays the clip at down to a quarter of its speed, wherever a joint would go further than limit in a frame.
func (c *Clip) slowed(limit float64) *Clip {
	const slowest, braking = 0.25, 0.97
	times, before := []float64{0}, c.Positions(0)
	for at := 0.0; at < float64(c.frames-1); times = append(times, at) {
		step, now := 1.0, c.Skeleton.locate(c.poseAt((at+1)/c.FPS))
		for step > slowest && furthest(before, now) > 0.999*limit { // the margin is for rounding
			step *= braking
			now = c.Skeleton.locate(c.poseAt((at + step) / c.FPS))
		}
		at, before = at+step, now
	}
	return c.reposed(len(times), c.FPS, func(frame int) pose { return c.poseAt(times[frame] / c.FPS) })
}
