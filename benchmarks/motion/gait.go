package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/mocap"
)

// gait sums a walk up, in centimetres, seconds and degrees.
type gait struct {
	// lean is the largest angle of the trunk from the vertical, and hips the root's least height.
	lean, meanLean, hips float64
	// speed is the root's mean over the ground, and slowest that of the slowest two seconds.
	speed, slowest float64
	// jump is the furthest that any joint goes from one frame to the next.
	jump float64
	// sliding is the mean speed over the ground of the stillest of the ankles, balls and toes.
	sliding float64
}

func joint(c *mocap.Clip, name string) int {
	return slices.IndexFunc(c.Skeleton, func(j mocap.Joint) bool { return j.Name == name })
}

func overGround(from, to r3.Vec) float64 { return math.Hypot(to.X-from.X, to.Z-from.Z) }

// speeds returns the root's speed over the ground in each third of a second.
func speeds(c *mocap.Clip) (all []float64) {
	const third = mocap.WindowFPS / 3
	for frame := third; frame < c.Frames(); frame += third {
		all = append(all, 3*100*c.Unit*overGround(c.Positions(frame - third)[0], c.Positions(frame)[0]))
	}
	return all
}

func largestJump(c *mocap.Clip) (jump float64) {
	before := c.Positions(0)
	for frame := 1; frame < c.Frames(); frame++ {
		now := c.Positions(frame)
		for j := range now {
			jump = max(jump, r3.Norm(r3.Sub(now[j], before[j])))
		}
		before = now
	}
	return jump
}

func measure(c *mocap.Clip) gait {
	cm, all := 100*c.Unit, speeds(c)
	g := gait{jump: cm * largestJump(c), hips: math.Inf(1), speed: floats.Sum(all) / float64(len(all)), slowest: math.Inf(1)}
	for i := 6; i <= len(all); i++ {
		g.slowest = min(g.slowest, floats.Sum(all[i-6:i])/6)
	}
	before := c.Positions(0)
	for frame := 1; frame < c.Frames(); frame++ {
		now, stillest := c.Positions(frame), math.Inf(1)
		trunk := r3.Unit(r3.Sub(now[joint(c, "lowerneck")], now[0]))
		lean := math.Acos(trunk.Y) * 180 / math.Pi
		g.lean, g.meanLean, g.hips = max(g.lean, lean), g.meanLean+lean/float64(c.Frames()-1), min(g.hips, cm*now[0].Y)
		for _, name := range []string{"lfoot", "ltoes", "ltoes_end", "rfoot", "rtoes", "rtoes_end"} {
			stillest = min(stillest, overGround(before[joint(c, name)], now[joint(c, name)]))
		}
		g.sliding, before = g.sliding+cm*c.FPS*stillest/float64(c.Frames()-1), now
	}
	return g
}
