package hog

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/imaging"
)

// Shape is a template layout that views share.
type Shape struct {
	// Cols and Rows count the cells of the window, context included.
	Cols, Rows int
	// Width and Height give the object, in cells, centred in the window.
	Width, Height float64
}

// NewShape returns the shape of an object of side x side cells, stretched to the
// logarithm of an aspect, with a cell of context all round.
func NewShape(side, aspect float64) Shape {
	w, h := side*math.Exp(aspect/2), side*math.Exp(-aspect/2)
	return Shape{Cols: int(math.Round(w)) + 2, Rows: int(math.Round(h)) + 2, Width: w, Height: h}
}

// Size is the size, in cells, of the shape's object.
func (s Shape) Size() float64 { return math.Sqrt(s.Width * s.Height) }

// Aspect is the logarithm of the object's width over its height.
func (s Shape) Aspect() float64 { return math.Log(s.Width / s.Height) }

// Object returns the object's box for the window whose top left corner is (x, y)
// and whose cells are pitch pixels wide.
func (s Shape) Object(x, y, pitch float64) imaging.Box {
	return imaging.Centred(x+pitch*float64(s.Cols)/2, y+pitch*float64(s.Rows)/2, pitch*s.Width, pitch*s.Height)
}

// AspectIoU is the overlap of two boxes with one centre and one area, whose
// aspects' logarithms are a and b.
func AspectIoU(a, b float64) float64 { return 1 / (2*math.Exp(math.Abs(a-b)/2) - 1) }

// LeastAspectIoU is the least at which a template still finds a box.
const LeastAspectIoU = 0.68

// Suits reports whether a template of this shape can find a box.
func (s Shape) Suits(box imaging.Box) bool {
	return AspectIoU(s.Aspect(), candidate.LogAspect(box)) >= LeastAspectIoU
}

// NearestShape returns the index of the shape whose aspect is nearest to the given one.
func NearestShape(shapes []Shape, aspect float64) int {
	best := 0
	for i, s := range shapes {
		if math.Abs(s.Aspect()-aspect) < math.Abs(shapes[best].Aspect()-aspect) {
			best = i
		}
	}
	return best
}
