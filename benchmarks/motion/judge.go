package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/mocap"
)

// A judge names a walk's style by the votes of its windows' nearest neighbours. It sees
// joint positions, which the models never do, in frames that no model or example holds.
type judge struct {
	clips   []*mocap.Clip
	windows kernel.Matrix
	styles  []string // of each window
}

func newJudge(trials []*trial) *judge {
	j := &judge{}
	var parts []kernel.Matrix
	for _, t := range trials {
		for _, c := range t.taught {
			x := postures(c)
			j.clips, parts, j.styles = append(j.clips, c), append(parts, x), append(j.styles, slices.Repeat([]string{t.style}, x.Rows)...)
		}
	}
	j.windows = linear.Stack(parts)
	return j
}

func (j *judge) name(c *mocap.Clip) (style string, share float64) {
	distances, votes := linear.SquaredDistances(postures(c), j.windows), map[string]int{}
	for _, row := range distances.List() {
		vote := j.styles[slices.Index(row, slices.Min(row))]
		if votes[vote]++; votes[vote] > votes[style] {
			style = vote
		}
	}
	return style, float64(votes[style]) / float64(distances.Rows)
}

// postures returns windows of the joints' positions, from the ground under the root and facing as the hips do.
func postures(c *mocap.Clip) kernel.Matrix {
	var all []float32
	for frame := range c.Frames() {
		points := c.Positions(frame)
		across := r3.Sub(points[joint(c, "lfemur")], points[joint(c, "rfemur")])
		turn := r3.NewRotation(math.Atan2(across.Z, across.X), r3.Vec{Y: 1})
		for _, p := range points {
			p = turn.Rotate(r3.Sub(p, r3.Vec{X: points[0].X, Z: points[0].Z}))
			all = append(all, float32(p.X), float32(p.Y), float32(p.Z))
		}
	}
	return windows(all, 3*len(c.Skeleton))
}

func windows(frames []float32, width int) kernel.Matrix {
	var rows [][]float32
	for ; len(frames) >= mocap.WindowFrames*width; frames = frames[width:] {
		rows = append(rows, frames[:mocap.WindowFrames*width])
	}
	return linear.FromList(rows, mocap.WindowFrames*width)
}

// meanDistance is from each row of x to the nearest of some others.
func meanDistance(x, others kernel.Matrix) (mean float64) {
	for _, row := range linear.SquaredDistances(x, others).List() {
		mean += math.Sqrt(float64(max(slices.Min(row), 0))) / float64(x.Rows)
	}
	return mean
}
