package mocap

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Steady cleans up a clip whose frames are variations of an example's, of the same skeleton and
// rate; sources holds the example's frame for each. The root is moved so that the body touches the
// ground as the example does, and its planted joints stay put. The clip is then slowed down wherever a
// joint would go further in one frame than any does in the example, so it may gain frames.
func (c *Clip) Steady(example *Clip, sources []int) (*Clip, error) {
	if len(sources) != c.frames || len(c.Skeleton) != len(example.Skeleton) || slices.Min(sources) < 0 || slices.Max(sources) >= example.frames {
		return nil, errors.New("each frame needs one of an example with the same skeleton")
	}
	up := example.upright()
	theirs := example.track(up)
	shifts, shift := footing(c.track(up), theirs, sources, c.Skeleton.size(), c.FPS), r3.Vec{}
	planted := c.reposed(c.frames, c.FPS, func(frame int) pose {
		p := c.pose(frame)
		shift = r3.Vec{X: shift.X + shifts[frame].X, Y: shifts[frame].Y, Z: shift.Z + shifts[frame].Z}
		p[0].at = r3.Add(p[0].at, rotate(quat.Conj(up), shift))
		return p
	})
	limit := 0.0
	for frame := 1; frame < len(theirs); frame++ {
		limit = max(limit, furthest(theirs[frame-1], theirs[frame]))
	}
	return planted.slowed(limit), nil
}

// track returns the joints' positions in all frames, after a rotation.
func (c *Clip) track(q rotation) [][]r3.Vec {
	points := make([][]r3.Vec, c.frames)
	for frame := range points {
		points[frame] = c.Skeleton.locate(c.pose(frame).turned(q))
	}
	return points
}

func furthest(from, to []r3.Vec) (distance float64) {
	for j, p := range to {
		distance = max(distance, r3.Norm(r3.Sub(p, from[j])))
	}
	return distance
}

// footing returns, for each frame, the step over the ground that cancels the slip of the joints
// which are low and still in the example, and the lift that gives it the example's lowest point.
func footing(ours, theirs [][]r3.Vec, sources []int, size, fps float64) []r3.Vec {
	const low, still, nearby = 0.05, 0.15, 2 // sizes, sizes a second, frames
	raw := make([]r3.Vec, len(ours))
	for frame, source := range sources {
		floor, weights := bounds(theirs[source]).Min.Y, 0.0
		later := min(max(source, 1), len(theirs)-1)
		for j, p := range theirs[later] {
			height, speed := (p.Y-floor)/size/low, r3.Norm(r3.Sub(p, theirs[max(later-1, 0)][j]))*fps/size/still
			weight := math.Exp(-height*height - speed*speed)
			raw[frame], weights = r3.Add(raw[frame], r3.Scale(weight, r3.Sub(ours[max(frame-1, 0)][j], ours[frame][j]))), weights+weight
		}
		raw[frame] = r3.Scale(1/(weights+0.02), raw[frame]) // in flight nothing has weight
		raw[frame].Y = floor - bounds(ours[frame]).Min.Y
	}
	smooth := make([]r3.Vec, len(raw))
	for frame := range smooth {
		for d := -nearby; d <= nearby; d++ {
			weight := float64(nearby+1-max(d, -d)) / (nearby + 1) / (nearby + 1)
			smooth[frame] = r3.Add(smooth[frame], r3.Scale(weight, raw[min(max(frame+d, 0), len(raw)-1)]))
		}
	}
	return smooth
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
