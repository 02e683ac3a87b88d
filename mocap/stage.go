package mocap

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"golang.org/x/image/vector"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/spatial/r3"
)

// The greys of the scene.
const sky, ground, gridLines, shadow = 255, 236, 205, 175

// limbColours are for the middle of the body and for its two sides.
func limbColours() [3]color.RGBA {
	return [3]color.RGBA{{40, 40, 48, 255}, {0, 114, 178, 255}, {213, 94, 0, 255}}
}

// stage draws a clip's poses over a ground plane, through a camera that follows the body.
type stage struct {
	*figure
	// floor and height are the lowest point of the clip, and the body's usual size.
	floor, height float64
	// sides picks each joint's colour.
	sides []int
	// view turns the world into the camera's frame, and target is the point at its centre.
	view   rotation
	target r3.Vec
	canvas *image.RGBA
	pen    vector.Rasterizer
}

func newStage(c *Clip, width, height int) *stage {
	s := &stage{figure: c.figure(), floor: math.Inf(1), height: 1e-9, canvas: image.NewRGBA(image.Rect(0, 0, width, height))}
	samples := min(c.frames, 200)
	for i := range samples {
		box := bounds(s.points(float64(i*c.frames/samples) / c.FPS))
		s.floor, s.height = min(s.floor, box.Min.Y), max(s.height, box.Size().Y, 0.8*box.Size().X, 0.8*box.Size().Z)
	}
	rest := s.locate(s.rest())
	aside := 0.025 * s.size()
	for _, p := range rest {
		side := 0
		if x := p.X - rest[0].X; x > aside {
			side = 1
		} else if x < -aside {
			side = 2
		}
		s.sides = append(s.sides, side)
	}
	return s
}

func (s *stage) points(time float64) []r3.Vec { return s.locate(s.poseAt(time)) }

// project returns a point's pixel. The camera is four heights away.
func (s *stage) project(p r3.Vec) r2.Vec {
	const distance, fill = 4, 0.72
	v, size := r3.Scale(1/s.height, rotate(s.view, r3.Sub(p, s.target))), s.canvas.Rect.Size()
	scale := fill * float64(size.Y) * distance / max(distance-v.Z, 0.5)
	return r2.Vec{X: float64(size.X)/2 + scale*v.X, Y: float64(size.Y)/2 - scale*v.Y}
}

func (s *stage) polygon(corners ...r2.Vec) {
	const far = 1e4 // keeps the rasteriser's work bounded
	for i, c := range corners {
		if x, y := float32(min(max(c.X, -far), far)), float32(min(max(c.Y, -far), far)); i == 0 {
			s.pen.MoveTo(x, y)
		} else {
			s.pen.LineTo(x, y)
		}
	}
	s.pen.ClosePath()
}

// line adds a stroke whose width is a share of the picture's height.
func (s *stage) line(from, to r3.Vec, width float64) {
	a, b := s.project(from), s.project(to)
	length := r2.Norm(r2.Sub(b, a))
	if !(length > 1e-3) {
		return
	}
	along := r2.Scale(max(width*float64(s.canvas.Rect.Dy()), 1)/2/length, r2.Sub(b, a))
	across := r2.Vec{X: -along.Y, Y: along.X}
	s.polygon(r2.Sub(a, along), r2.Add(a, across), r2.Add(b, across), r2.Add(b, along), r2.Sub(b, across), r2.Sub(a, across))
}

// paint fills in one colour all that shapes adds.
func (s *stage) paint(c color.Color, shapes func()) {
	s.pen.Reset(s.canvas.Rect.Dx(), s.canvas.Rect.Dy())
	shapes()
	s.pen.Draw(s.canvas, s.canvas.Rect, image.NewUniform(c), image.Point{})
}

// draw shows the pose at a time, from a compass direction. The picture is valid until the next call.
func (s *stage) draw(time, direction float64) *image.RGBA {
	const tilt, thick = 15 * degree, 0.014
	points := s.points(time)
	// The camera rises only when the body would leave the picture.
	base := max(s.floor, bounds(points).Max.Y-1.1*s.height)
	s.view = quat.Mul(about(0, tilt), about(1, -direction))
	s.target = r3.Vec{}
	for _, p := range points {
		s.target = r3.Add(s.target, r3.Scale(1/float64(len(points)), p))
	}
	s.target.Y = base + 0.48*s.height
	draw.Draw(s.canvas, s.canvas.Rect, image.NewUniform(color.Gray{sky}), image.Point{}, draw.Src)
	s.drawGround()
	s.paint(color.Gray{shadow}, func() {
		for i, j := range s.Skeleton[1:] {
			a, b := points[j.Parent], points[i+1]
			a.Y, b.Y = s.floor, s.floor
			s.line(a, b, thick)
		}
	})
	var depths [3]float64
	for i, p := range points {
		depths[s.sides[i]] += rotate(s.view, r3.Sub(p, points[0])).Z
	}
	order := []int{1, 0, 2}
	if depths[1] > depths[2] {
		slices.Reverse(order)
	}
	for _, side := range order {
		s.paint(limbColours()[side], func() {
			for i, j := range s.Skeleton[1:] {
				if s.sides[i+1] == side {
					s.line(points[j.Parent], points[i+1], thick)
				}
			}
		})
	}
	return s.canvas
}

// drawGround draws a disc under the target, with a grid that is fixed to the world.
func (s *stage) drawGround() {
	const corners, cells = 48, 5
	radius := 1.5 * s.height
	on := func(x, z float64) r3.Vec { return r3.Vec{X: s.target.X + x, Y: s.floor, Z: s.target.Z + z} }
	s.paint(color.Gray{ground}, func() {
		rim := make([]r2.Vec, corners)
		for i := range rim {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / corners)
			rim[i] = s.project(on(radius*cos, radius*sin))
		}
		s.polygon(rim...)
	})
	s.paint(color.Gray{gridLines}, func() {
		cell := radius / cells
		half := func(at float64) float64 { return math.Sqrt(max(radius*radius-at*at, 0)) }
		for i := -cells; i <= cells; i++ {
			x, z := float64(i)*cell-math.Mod(s.target.X, cell), float64(i)*cell-math.Mod(s.target.Z, cell)
			s.line(on(x, -half(x)), on(x, half(x)), 0)
			s.line(on(-half(z), z), on(half(z), z), 0)
		}
	})
}
