package imaging

// Box is the half-open rectangle [X, X+W) x [Y, Y+H).
type Box struct {
	X, Y, W, H float64
}

// Centred returns the w by h box whose centre is (x, y).
func Centred(x, y, w, h float64) Box {
	return Box{X: x - w/2, Y: y - h/2, W: w, H: h}
}

// Centre returns the middle of the box.
func (b Box) Centre() (x, y float64) {
	return b.X + b.W/2, b.Y + b.H/2
}

// Area returns W times H.
func (b Box) Area() float64 {
	return b.W * b.H
}

// Intersect returns what b and o both cover, or the zero Box if that is nothing.
func (b Box) Intersect(o Box) Box {
	x0, x1 := max(b.X, o.X), min(b.X+b.W, o.X+o.W)
	if x1 <= x0 {
		return Box{}
	}
	y0, y1 := max(b.Y, o.Y), min(b.Y+b.H, o.Y+o.H)
	if y1 <= y0 {
		return Box{}
	}
	return Box{X: x0, Y: y0, W: x1 - x0, H: y1 - y0}
}

// IoU returns the area of the intersection over the area of the union, from 0 to 1.
func (b Box) IoU(o Box) float64 {
	both := b.Intersect(o).Area()
	if both == 0 {
		return 0
	}
	return min(both/(b.Area()+o.Area()-both), 1) // rounding can put equal boxes above 1
}

// Scale multiplies all x coordinates by sx and all y coordinates by sy.
func (b Box) Scale(sx, sy float64) Box {
	return Box{X: b.X * sx, Y: b.Y * sy, W: b.W * sx, H: b.H * sy}
}
