package mocap

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Clip is a skeleton in motion, of at least one frame. No method changes it, so goroutines may share it.
type Clip struct {
	Skeleton Skeleton
	// FPS is the number of frames in a second.
	FPS float64
	// Unit is the length of the clip's unit in metres, or 0 if that is unknown.
	Unit float64
	// Source is set by [Load].
	Source Source

	frames int
	values []float32 // frame after frame
	rig    *rig      // found by Load
}

// Frames returns the number of frames.
func (c *Clip) Frames() int { return c.frames }

// Seconds returns how long the clip plays.
func (c *Clip) Seconds() float64 { return float64(c.frames) / c.FPS }

func (c *Clip) row(frame int) []float32 {
	width := len(c.values) / c.frames
	return c.values[frame*width:][:width]
}

func (c *Clip) pose(frame int) pose {
	p, row := c.Skeleton.rest(), c.row(frame)
	for i, j := range c.Skeleton {
		for n, ch := range j.channels {
			if ch.turns() {
				p[i].turn = quat.Mul(p[i].turn, about(ch.axis(), float64(row[n])*degree))
			} else {
				*component(&p[i].at, ch.axis()) = float64(row[n])
			}
		}
		if row = row[len(j.channels):]; j.axes != (rotation{}) {
			p[i].turn = quat.Mul(quat.Mul(j.axes, p[i].turn), quat.Conj(j.axes))
		}
	}
	return p
}

// Positions returns where each joint of the skeleton is in a frame, counted from 0.
func (c *Clip) Positions(frame int) []r3.Vec { return c.Skeleton.locate(c.pose(frame)) }

// reposed returns a clip of the same body in other poses, which it asks for in order.
func (c *Clip) reposed(frames int, fps float64, poseAt func(frame int) pose) *Clip {
	made := &Clip{Skeleton: c.Skeleton.general(), FPS: fps, Unit: c.Unit, frames: frames, rig: c.rig}
	made.values = make([]float32, 0, frames*made.Skeleton.channels())
	angles := make([][3]float64, len(c.Skeleton))
	for frame := range frames {
		for i, p := range poseAt(frame) {
			channels := made.Skeleton[i].channels
			if len(channels) == 6 {
				made.values, channels = append(made.values, float32(p.at.X), float32(p.at.Y), float32(p.at.Z)), channels[3:]
			}
			if len(channels) == 3 {
				angles[i] = toEuler(p.turn, [3]int{channels[0].axis(), channels[1].axis(), channels[2].axis()}, angles[i])
				made.values = append(made.values, float32(angles[i][0]), float32(angles[i][1]), float32(angles[i][2]))
			}
		}
	}
	return made
}

// poseAt interpolates the pose at a time in seconds.
func (c *Clip) poseAt(time float64) pose {
	at := min(time*c.FPS, float64(c.frames-1))
	if math.Abs(at-math.Round(at)) < 1e-4 {
		return c.pose(int(math.Round(at)))
	}
	p, share := c.pose(int(at)), at-math.Floor(at)
	for i, next := range c.pose(int(at) + 1) {
		p[i] = placement{r3.Add(p[i].at, r3.Scale(share, r3.Sub(next.at, p[i].at))), slerp(p[i].turn, next.turn, share)}
	}
	return p
}

// framesAt counts the frames at another rate, from the first frame's time up to the last one's.
func (c *Clip) framesAt(fps float64) int { return int(float64(c.frames-1)*fps/c.FPS+1e-4) + 1 }

func checkRate(fps float64) error {
	if !(fps >= 0.5 && fps <= 10000) {
		return fmt.Errorf("a rate of %g frames a second is outside the range of 0.5 to 10,000", fps)
	}
	return nil
}

// Resample returns the same motion at another rate. Rotations are interpolated along the shortest arc.
func (c *Clip) Resample(fps float64) (*Clip, error) {
	if err := checkRate(fps); err != nil {
		return nil, err
	}
	return c.reposed(c.framesAt(fps), fps, func(frame int) pose { return c.poseAt(float64(frame) / fps) }), nil
}

// Cut returns the frames from one time in seconds up to another, or up to the end if that comes first.
func (c *Clip) Cut(from, to float64) (*Clip, error) {
	first, end := math.Round(from*c.FPS), min(math.Round(to*c.FPS), float64(c.frames))
	if !(first >= 0 && first < end) {
		return nil, fmt.Errorf("there is no frame from %.4g to %.4g s in a clip of %.4g s", from, to, c.Seconds())
	}
	part, width := *c, len(c.row(0))
	part.frames, part.values = int(end-first), c.values[int(first)*width:int(end)*width]
	return &part, nil
}

// Scale returns the clip with all lengths multiplied by a positive factor.
func (c *Clip) Scale(factor float64) *Clip {
	scaled := *c
	scaled.Skeleton, scaled.values, scaled.Unit = slices.Clone(c.Skeleton), slices.Clone(c.values), c.Unit/factor
	column, width := 0, len(c.row(0))
	for i, j := range c.Skeleton {
		scaled.Skeleton[i].Offset = r3.Scale(factor, j.Offset)
		for _, ch := range j.channels {
			for at := column; at < len(c.values) && !ch.turns(); at += width {
				scaled.values[at] *= float32(factor)
			}
			column++
		}
	}
	return &scaled
}

// turned turns a whole pose about the origin, in place.
func (p pose) turned(q rotation) pose {
	p[0] = placement{rotate(q, p[0].at), quat.Mul(q, p[0].turn)}
	return p
}
