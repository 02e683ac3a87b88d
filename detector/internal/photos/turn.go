package photos

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
)

// Rotation maps a picture onto its turned copy, about their centres.
type Rotation struct {
	from, to imaging.Box
	sin, cos float64
}

// NewRotation turns a picture with the given bounds clockwise.
func NewRotation(from imaging.Box, degrees int) Rotation {
	r := Rotation{from: from, to: from}
	r.sin, r.cos = math.Sincos(float64(degrees) * math.Pi / 180)
	if r.sideways() {
		r.to.W, r.to.H = from.H, from.W
	}
	return r
}

func (r Rotation) sideways() bool { return math.Abs(r.sin) > math.Abs(r.cos) }

// Bounds returns those of the turned copy.
func (r Rotation) Bounds() imaging.Box { return r.to }

// Box moves a box with its centre, and swaps its sides for a quarter turn.
func (r Rotation) Box(b imaging.Box) imaging.Box {
	x, y := b.Centre()
	x, y = x-r.from.W/2, y-r.from.H/2
	if r.sideways() {
		b.W, b.H = b.H, b.W
	}
	return imaging.Centred(r.cos*x-r.sin*y+r.to.W/2, r.sin*x+r.cos*y+r.to.H/2, b.W, b.H)
}

// TurnImage returns a turned copy, whose corners repeat the picture's edge.
func TurnImage(m *imaging.Image, degrees int) *imaging.Image {
	if degrees == 0 {
		return m
	}
	r := NewRotation(m.Bounds(), degrees)
	out := imaging.New(int(r.to.W), int(r.to.H), m.Channels)
	for i := range out.Width * out.Height {
		u, v := float64(i%out.Width)+0.5-r.to.W/2, float64(i/out.Width)+0.5-r.to.H/2
		x := stats.Clamp(r.cos*u+r.sin*v+r.from.W/2-0.5, 0, r.from.W-1)
		y := stats.Clamp(r.cos*v-r.sin*u+r.from.H/2-0.5, 0, r.from.H-1)
		x0, y0 := int(x), int(y)
		x1, y1, fx, fy := min(x0+1, m.Width-1), min(y0+1, m.Height-1), x-float64(x0), y-float64(y0)
		for c := range m.Channels {
			above, below := m.Pix[(c*m.Height+y0)*m.Width:], m.Pix[(c*m.Height+y1)*m.Width:]
			top := float64(above[x0])*(1-fx) + float64(above[x1])*fx
			bottom := float64(below[x0])*(1-fx) + float64(below[x1])*fx
			out.Pix[c*out.Width*out.Height+i] = uint8(top*(1-fy) + bottom*fy + 0.5)
		}
	}
	return out
}
