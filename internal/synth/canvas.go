package synth

import (
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/imaging"
)

// colour is red, green and blue from 0 to 1.
type colour [3]float64

func (c colour) mix(o colour, t float64) colour {
	return colour{c[0] + t*(o[0]-c[0]), c[1] + t*(o[1]-c[1]), c[2] + t*(o[2]-c[2])}
}

func (c colour) times(k float64) colour {
	return colour{k * c[0], k * c[1], k * c[2]}
}

// A pose carries a shape's plane into the picture: stretched, turned, then moved.
type pose struct {
	x, y, scaleX, scaleY, angle float64
}

// canvas is a scene being painted.
type canvas struct {
	pix [Width * Height]colour
}

// paint lays a shape, which must fit in a circle of radius 1.6, over the canvas and
// returns the box of the pixels that it covers. ink is given the shape's coordinates.
func (c *canvas) paint(s shape, p pose, opacity float64, ink func(u, v float64) colour) imaging.Box {
	sin, cos := math.Sincos(p.angle)
	reachX := 1.6*math.Hypot(p.scaleX*cos, p.scaleY*sin) + 1
	reachY := 1.6*math.Hypot(p.scaleX*sin, p.scaleY*cos) + 1
	sharpness := min(p.scaleX, p.scaleY) // the edge fades over about a pixel
	x0, y0, x1, y1 := Width, Height, 0, 0
	for y := max(int(p.y-reachY), 0); y < min(int(p.y+reachY)+1, Height); y++ {
		for x := max(int(p.x-reachX), 0); x < min(int(p.x+reachX)+1, Width); x++ {
			dx, dy := float64(x)+0.5-p.x, float64(y)+0.5-p.y
			u, v := (cos*dx+sin*dy)/p.scaleX, (cos*dy-sin*dx)/p.scaleY
			cover := min(0.5-s(u, v)*sharpness, 1)
			if cover <= 0 {
				continue
			}
			c.pix[y*Width+x] = c.pix[y*Width+x].mix(ink(u, v), cover*opacity)
			if cover >= 0.5 {
				x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x+1), max(y1, y+1)
			}
		}
	}
	return imaging.Box{X: float64(x0), Y: float64(y0), W: float64(max(x1-x0, 0)), H: float64(max(y1-y0, 0))}
}

func flat(c colour) func(u, v float64) colour {
	return func(_, _ float64) colour { return c }
}

// blur applies a Gaussian of up to about one pixel.
func (c *canvas) blur(sigma float64) {
	var weights [5]float64
	total := 0.0
	for i := range weights {
		weights[i] = math.Exp(-float64((i-2)*(i-2)) / (2 * sigma * sigma))
		total += weights[i]
	}
	before := new(canvas)
	for _, step := range [][2]int{{1, 0}, {0, 1}} {
		*before = *c
		for y := range Height {
			for x := range Width {
				var sum colour
				for i, w := range weights {
					from := &before.pix[min(max(y+(i-2)*step[1], 0), Height-1)*Width+min(max(x+(i-2)*step[0], 0), Width-1)]
					sum[0], sum[1], sum[2] = sum[0]+w*from[0], sum[1]+w*from[1], sum[2]+w*from[2]
				}
				c.pix[y*Width+x] = sum.times(1 / total)
			}
		}
	}
}

// photograph adds uneven light, blur and sensor noise, and rounds to 8 bits.
func (c *canvas) photograph(rng *rand.Rand) *imaging.Image {
	c.blur(between(rng, 0.4, 1.1))
	gain, noise := between(rng, 0.7, 1.1), between(rng, 0.01, 0.04)
	slopeX, slopeY := between(rng, -0.4, 0.4)/Width, between(rng, -0.4, 0.4)/Height
	m := imaging.New(Width, Height, 3)
	for i, p := range &c.pix {
		light := gain + slopeX*float64(i%Width-Width/2) + slopeY*float64(i/Width-Height/2)
		grain := noise * rng.NormFloat64()
		for channel, v := range p {
			m.Pix[channel*Width*Height+i] = uint8(255*min(max(v*light+grain, 0), 1) + 0.5)
		}
	}
	return m
}

func between(rng *rand.Rand, low, high float64) float64 {
	return low + (high-low)*rng.Float64()
}
