package oneshot

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/mocap"
)

// A route wanders through the windows of a clip for ever. It goes on to a window that begins
// as the last one ended, and looks ahead so that it neither runs into the clip's end nor comes to
// rest in a pause.
type route struct {
	// costs has a row for each frame at which a past may begin, and a column for each window. It
	// includes the discounted cost of all that must follow.
	costs kernel.Matrix
	at    int
	rng   *rand.Rand
}

// shapes describes each past of a clip by its joints' positions, and returns how far they go in each window.
func shapes(c *mocap.Clip) (pasts kernel.Matrix, pace []float32) {
	points, width := make([][]r3.Vec, c.Frames()), 3*len(c.Skeleton)
	var postures []float32
	for frame := range points {
		points[frame] = c.Positions(frame)
	}
	for _, posture := range c.Postures() {
		for _, p := range posture {
			postures = append(postures, float32(p.X), float32(p.Y), float32(p.Z))
		}
	}
	pace = make([]float32, c.Frames()-mocap.WindowFrames+1)
	for i := range pace {
		for j, to := range points[i+mocap.WindowFrames-1] {
			pace[i] += float32(r3.Norm(r3.Sub(to, points[i][j])))
		}
	}
	return linear.FromList(overlapping(postures, width, pastFrames).List(), width*pastFrames), pace
}

// newRoute starts at the last of a clip's pasts.
func newRoute(c *mocap.Clip, rng *rand.Rand) *route {
	const (
		discount, rounds = 0.9, 40
		shortestLoop     = mocap.WindowFPS * 2 / 3 // a shorter one would be a stutter
		idleness, barred = 1, 100
	)
	pasts, pace := shapes(c)
	costs := linear.SquaredDistances(pasts, pasts.Slice(0, len(pace), 0, pasts.Cols))
	linear.Scale(costs.Data, 1/max(median(costs.Data), 1e-9))
	usual := max(median(pace), 1e-9)
	for from, row := range costs.List() {
		for to := range row {
			if row[to] += idleness * max(0.8-pace[to]/usual, 0); to != from && to > from-shortestLoop && to < from+shortestLoop/2 {
				row[to] += barred
			}
		}
	}
	ahead := make([]float32, costs.Rows)
	for range rounds {
		for from := costs.Rows - 1; from >= 0; from-- {
			least := float32(math.Inf(1))
			for to, cost := range costs.Row(from) {
				least = min(least, cost+discount*ahead[to+newFrames])
			}
			ahead[from] = least
		}
	}
	for _, row := range costs.List() {
		kernel.Axpy(row, discount, ahead[newFrames:])
	}
	return &route{costs, costs.Rows - 1, rng}
}

func median(x []float32) float32 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// next draws a window, by the Gumbel-max trick.
func (r *route) next() (window int) {
	const temperature = 0.04
	least := math.Inf(1)
	for to, cost := range r.costs.Row(r.at) {
		if drawn := float64(cost) + temperature*math.Log(r.rng.ExpFloat64()); drawn < least {
			window, least = to, drawn
		}
	}
	r.at = window + newFrames
	return window
}
