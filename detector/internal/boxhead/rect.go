package boxhead

import (
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

// rect is a box as the network sees it: its left, top, right and bottom sides, in cells.
// Side s lies across axis s%2, and side s+2 faces it.
type rect [4]float32

// thinnest is the least width and height of a predicted box.
const thinnest = 0.1

// outward is the direction in which each side moves when the box grows.
var outward = rect{-1, -1, 1, 1}

func boundsOf(g backbone.Grid) rect { return rect{0, 0, float32(g.Cols), float32(g.Rows)} }

// rectOf converts a box in pixels, given the region that a grid shows.
func rectOf(b, region imaging.Box, g backbone.Grid) rect {
	b.X, b.Y = b.X-region.X, b.Y-region.Y
	b = b.Scale(float64(g.Cols)/region.W, float64(g.Rows)/region.H)
	return rect{float32(b.X), float32(b.Y), float32(b.X + b.W), float32(b.Y + b.H)}
}

// box is the inverse of rectOf.
func (r rect) box(region imaging.Box, g backbone.Grid) imaging.Box {
	b := imaging.Box{X: float64(r[0]), Y: float64(r[1]), W: float64(r.size(0)), H: float64(r.size(1))}
	b = b.Scale(region.W/float64(g.Cols), region.H/float64(g.Rows))
	b.X, b.Y = b.X+region.X, b.Y+region.Y
	return b.Intersect(region)
}

func (r *rect) size(axis int) float32   { return r[axis+2] - r[axis] }
func (r *rect) middle(axis int) float32 { return (r[axis+2] + r[axis]) / 2 }
func (r *rect) area() float32           { return r.size(0) * r.size(1) }

// shared returns the area that r and o both cover.
func (r *rect) shared(o *rect) float32 {
	if r[0] >= o[2] || o[0] >= r[2] || r[1] >= o[3] || o[1] >= r[3] {
		return 0
	}
	return (min(r[2], o[2]) - max(r[0], o[0])) * (min(r[3], o[3]) - max(r[1], o[1]))
}

func (r *rect) iou(o *rect) float32 {
	both := r.shared(o)
	if both == 0 {
		return 0
	}
	return both / (r.area() + o.area() - both)
}

// within returns r moved into bounds that start at 0, and no thinner than thinnest.
func (r rect) within(bounds rect) rect {
	for axis := range 2 {
		end := bounds[axis+2]
		if !(r[axis] > 0) { // NaN too
			r[axis] = 0
		}
		if !(r[axis+2] < end) {
			r[axis+2] = end
		}
		r[axis] = min(r[axis], end-thinnest)
		r[axis+2] = max(r[axis+2], r[axis]+thinnest)
	}
	return r
}

// span returns the cells [from, to) that r touches along an axis of n cells.
func (r *rect) span(axis, n int) (from, to int) {
	return max(int(r[axis]), 0), min(int(math.Ceil(float64(r[axis+2]))), n)
}

// bell weighs a cell along an axis by its nearness to r's middle.
func (r *rect) bell(axis, cell int) float32 {
	z := (float32(cell) + 0.5 - r.middle(axis)) / (0.25*r.size(axis) + 0.2)
	return exp(-z * z / 2)
}

func exp(x float32) float32     { return float32(math.Exp(float64(x))) }
func log(x float32) float32     { return float32(math.Log(float64(x))) }
func sqrt(x float32) float32    { return float32(math.Sqrt(float64(x))) }
func abs(x float32) float32     { return max(x, -x) }
func sigmoid(x float32) float32 { return 1 / (1 + exp(min(-x, 30))) }
