package boxhead

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/boxhead/tape"
	"github.com/hierdet/hdet/internal/kernel"
)

const (
	across, along = 6, 5 // the lattice of points on each side of a box
	pointWidth    = 32
	shapeWidth    = 8

	qualityAt, objectnessAt = 0, 1
)

// refined is the second stage's outputs, with a row for each box.
type refined struct {
	shifts tape.Node // of the four sides, outwards, in their steps
	logits tape.Node
}

// step returns the distance between a side's points, across it.
func (r *rect) step(side int) float32 { return 0.25 + r.size(side%2)/14 }

// moved returns box i with its sides shifted, and the derivative of each by its output.
func (r refined) moved(i int, box rect) (moved, slope rect) {
	for s, shift := range r.shifts.V.Row(i) {
		slope[s] = outward[s] * box.step(s)
		moved[s] = box[s] + slope[s]*shift
	}
	return moved, slope
}

// refine looks along the sides of some boxes, at least one. The four sides share their layers.
func (p *pass) refine(boxes []guess) refined {
	context := p.ReLU(p.Linear(p.describe(boxes), p.context))
	gates := p.Linear(context, p.gates).Reshape(pointWidth)
	points := p.Linear(p.Gate(p.sample(boxes), gates), p.point)
	profiles := p.MaxPool(points, along).Reshape(across * pointWidth)
	sides := p.Linear(profiles, p.sideHidden)
	p.AddLinear(sides, gates, p.sideOwn)
	p.ReLU(sides)
	whole := p.Linear(sides.Reshape(4*width), p.boxHidden)
	p.AddLinear(whole, context, p.boxOwn)
	return refined{p.Linear(sides, p.shift).Reshape(4), p.Linear(p.ReLU(whole), p.boxOut)}
}

// describe returns each box's mean features, weighted towards its middle, and its shape.
func (p *pass) describe(boxes []guess) tape.Node {
	g, bounds := p.grid, boundsOf(p.grid)
	y, weights, bells := p.New(len(boxes), width+shapeWidth), p.Zeros(len(boxes), g.Rows*g.Cols), p.Scratch(2, max(g.Rows, g.Cols))
	for i := range boxes {
		b, shape := &boxes[i], y.V.Row(i)[width:]
		var from, to [2]int
		total := float32(1)
		for axis, n := range [2]int{g.Cols, g.Rows} {
			from[axis], to[axis] = b.span(axis, n)
			sum := float32(0)
			for c := from[axis]; c < to[axis]; c++ {
				bells.Row(axis)[c] = b.bell(axis, c)
				sum += bells.Row(axis)[c]
			}
			total *= sum
			shape[axis], shape[2+axis] = log(b.size(axis)/4), 2*b.size(axis)/bounds.size(axis)
		}
		for row := from[1]; row < to[1]; row++ {
			kernel.Axpy(weights.Row(i)[row*g.Cols:][from[0]:to[0]], bells.Row(1)[row]/total, bells.Row(0)[from[0]:])
		}
		for s := range 4 {
			shape[4+s] = 2 * exp(-min(abs(b.rect[s]-bounds[s]), 10))
		}
	}
	p.Mix(y.Columns(0, width), weights, p.features)
	return y
}

// sample returns each side's own map at its points: by box, side, place across and place along.
func (p *pass) sample(boxes []guess) tape.Node {
	y := p.New(len(boxes)*4*across*along, pointWidth)
	clear(y.V.Data)
	p.interpolate(boxes, y.V.Data, p.sides.V.Data, false)
	if p.Recording() {
		p.Record(func() { p.interpolate(boxes, y.G.Data, p.sides.G.Data, true) })
	}
	return y
}

// interpolate adds the maps' bilinear samples to points, with zeros off the grid; or the reverse.
func (p *pass) interpolate(boxes []guess, points, maps []float32, reverse bool) {
	sizes, strides := [2]int{p.grid.Cols, p.grid.Rows}, [2]int{4 * pointWidth, 4 * pointWidth * p.grid.Cols}
	for i := range boxes {
		b := &boxes[i]
		for s := range 4 {
			axis, other := s%2, 1-s%2
			var lengthwise [along][2]tap
			for k := range lengthwise {
				lengthwise[k] = taps(b.rect[other]+b.size(other)*(float32(k)+0.5)/along, sizes[other], strides[other])
			}
			for j := range across {
				crosswise := taps(b.rect[s]+outward[s]*b.step(s)*(float32(j)-(across-1)/2.0), sizes[axis], strides[axis])
				for k := range lengthwise {
					point := points[:pointWidth]
					points = points[pointWidth:]
					for _, u := range crosswise {
						for _, v := range lengthwise[k] {
							cell := maps[u.at+v.at+s*pointWidth:][:pointWidth]
							if reverse {
								kernel.Axpy(cell, u.weight*v.weight, point)
							} else {
								kernel.Axpy(point, u.weight*v.weight, cell)
							}
						}
					}
				}
			}
		}
	}
}

type tap struct {
	at     int
	weight float32
}

// taps returns the two cells about a position on an axis of n.
func taps(position float32, n, stride int) (t [2]tap) {
	first := int(math.Floor(float64(position - 0.5)))
	for k := range t {
		if c := first + k; c >= 0 && c < n {
			t[k] = tap{c * stride, 1 - abs(position-0.5-float32(c))}
		}
	}
	return t
}
