package features

import (
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/imaging"
)

// scene paints overlapping rectangles, whose edges give exactly vertical and
// horizontal gradients, and adds noise to half of them.
func scene(r *rand.Rand, width, height, channels int) *imaging.Image {
	m := imaging.New(width, height, channels)
	for range 5 + width*height/200 {
		x0, y0, w, h, noise := r.IntN(width+10)-10, r.IntN(height+10)-10, 3+r.IntN(40), 3+r.IntN(40), 1+40*r.IntN(2)
		for c := range channels {
			level := r.IntN(215)
			for y := max(y0, 0); y < min(y0+h, height); y++ {
				for x := max(x0, 0); x < min(x0+w, width); x++ {
					m.Plane(c)[y*width+x] = uint8(level + r.IntN(noise))
				}
			}
		}
	}
	return m
}

// reference computes the features of Level slowly, from the package's description.
type reference struct {
	m                *imaging.Image
	cell, cols, rows int
	histograms       [][18]float64
}

func referenceLevel(spec Spec, m *imaging.Image) (values []float64) {
	r := reference{m: m, cell: spec.Cell, cols: (m.Width + spec.Cell/2) / spec.Cell, rows: (m.Height + spec.Cell/2) / spec.Cell}
	r.histograms = make([][18]float64, r.cols*r.rows)
	for y := 1; y < r.rows*r.cell-1; y++ {
		for x := 1; x < r.cols*r.cell-1; x++ {
			r.vote(x, y)
		}
	}
	for y := 1; y < r.rows-1; y++ {
		for x := 1; x < r.cols-1; x++ {
			values = append(values, r.hog(x, y)...)
			if spec.Colour {
				values = append(values, r.colour(x, y)...)
			}
		}
	}
	return values
}

func (r *reference) pixel(c, x, y int) float64 {
	return float64(r.m.Plane(min(c, r.m.Channels-1))[min(y, r.m.Height-1)*r.m.Width+min(x, r.m.Width-1)])
}

func (r *reference) vote(x, y int) {
	var dx, dy float64
	for c := range 3 {
		u, v := min(x, r.m.Width-2), min(y, r.m.Height-2)
		if gx, gy := r.pixel(c, u+1, v)-r.pixel(c, u-1, v), r.pixel(c, u, v+1)-r.pixel(c, u, v-1); gx*gx+gy*gy > dx*dx+dy*dy {
			dx, dy = gx, gy
		}
	}
	// Half of the vote is nudged each way, which matters only in a tie.
	for _, nudge := range []float64{-1e-9, 1e-9} {
		bin := (int(math.Round(math.Atan2(dy, dx)*9/math.Pi+nudge)) + 18) % 18
		share := func(pixel, cell int) float64 {
			return max(0, 1-math.Abs((float64(pixel)+0.5)/float64(r.cell)-0.5-float64(cell)))
		}
		for j := max(0, y/r.cell-1); j < min(r.rows, y/r.cell+2); j++ {
			for i := max(0, x/r.cell-1); i < min(r.cols, x/r.cell+2); i++ {
				r.histograms[j*r.cols+i][bin] += share(x, i) * share(y, j) * math.Hypot(dx, dy) / 2
			}
		}
	}
}

func (r *reference) hog(x, y int) []float64 {
	out, h := make([]float64, 32), r.histograms[y*r.cols+x]
	for k, towards := range [4][2]int{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
		energy := 0.0001
		for corner := range 4 {
			other := r.histograms[(y+corner/2*towards[1])*r.cols+x+corner%2*towards[0]]
			for o := range 9 {
				energy += (other[o] + other[o+9]) * (other[o] + other[o+9])
			}
		}
		n := 1 / math.Sqrt(energy)
		for o := range 18 {
			out[o] += 0.5 * min(n*h[o], 0.2)
			out[27+k] += 0.2357 * min(n*h[o], 0.2)
		}
		for o := range 9 {
			out[18+o] += 0.5 * min(n*(h[o]+h[o+9]), 0.2)
		}
	}
	return out
}

func (r *reference) mean(c, x, y int) (mean float64) {
	for i := range r.cell * r.cell {
		mean += r.pixel(c, x*r.cell+i%r.cell, y*r.cell+i/r.cell) / float64(r.cell*r.cell)
	}
	return mean
}

func (r *reference) colour(x, y int) []float64 {
	out := make([]float64, 8)
	red, green, blue := r.mean(0, x, y), r.mean(1, x, y), r.mean(2, x, y)
	top := max(red, green, blue)
	if chroma := top - min(red, green, blue); chroma > 0 {
		hue := 4 + (red-green)/chroma
		switch top {
		case red:
			hue = 6 + (green-blue)/chroma
		case green:
			hue = 2 + (blue-red)/chroma
		}
		strength, part := 0.4*math.Sqrt(chroma/(top+24)), hue-math.Floor(hue)
		out[int(hue)%6], out[int(hue+1)%6] = strength*(1-part), strength*part
	}
	own, around := (red+green+blue)/3, 0.0
	for i := range 27 {
		around += r.mean(i/9, x+i%3-1, y+i/3%3-1) / 27
	}
	out[6], out[7] = 0.4*own/255, min(0.4, 0.2+0.2*(own-around)/(around+24))
	return out
}
