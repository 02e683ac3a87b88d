package synth

import "math"

// A shape gives the distance from a point to its edge, negative inside. Outlines
// and motifs span about [-1, 1], with v running down.
type shape func(u, v float64) float64

func disc(radius float64) shape {
	return func(u, v float64) float64 { return math.Sqrt(u*u+v*v) - radius }
}

// polygon is convex, with its corners given clockwise as u, v, u, v, ...
func polygon(corners ...float64) shape {
	var sides [][3]float64
	for i := 0; i < len(corners); i += 2 {
		u0, v0 := corners[i], corners[i+1]
		du, dv := corners[(i+2)%len(corners)]-u0, corners[(i+3)%len(corners)]-v0
		length := math.Hypot(du, dv)
		sides = append(sides, [3]float64{dv / length, -du / length, (du*v0 - dv*u0) / length})
	}
	return func(u, v float64) float64 {
		d := math.Inf(-1)
		for _, s := range sides {
			d = max(d, s[0]*u+s[1]*v+s[2])
		}
		return d
	}
}

func square() shape {
	return func(u, v float64) float64 { return max(math.Abs(u), math.Abs(v)) - 1 }
}

// strokes draws thick lines, each given as u0, v0, u1, v1.
func strokes(ends ...float64) shape {
	const halfWidth = 0.22
	return func(u, v float64) float64 {
		d := math.Inf(1)
		for i := 0; i < len(ends); i += 4 {
			pu, pv, du, dv := u-ends[i], v-ends[i+1], ends[i+2]-ends[i], ends[i+3]-ends[i+1]
			t := min(max((pu*du+pv*dv)/(du*du+dv*dv), 0), 1)
			d = min(d, (pu-t*du)*(pu-t*du)+(pv-t*dv)*(pv-t*dv))
		}
		return math.Sqrt(d) - halfWidth
	}
}

// rim is the band of the given width just inside s.
func (s shape) rim(width float64) shape {
	return func(u, v float64) float64 { return math.Abs(s(u, v)+width/2) - width/2 }
}

// placed is s at the given size, moved down by drop.
func (s shape) placed(size, drop float64) shape {
	return func(u, v float64) float64 { return size * s(u/size, (v-drop)/size) }
}

// A motif is what tells the classes of a family apart. Each is its own mirror image.
type motif struct {
	name  string
	shape shape
}

func motifs() []motif {
	return []motif{
		{"bar", strokes(-0.85, 0, 0.85, 0)},
		{"cross", strokes(-0.65, -0.65, 0.65, 0.65, -0.65, 0.65, 0.65, -0.65)},
		{"pole", strokes(0, -0.85, 0, 0.85)},
		{"loop", disc(0.9).rim(0.4)},
		{"vee", strokes(-0.7, -0.6, 0, 0.7, 0.7, -0.6, 0, 0.7)},
		{"plus", strokes(-0.85, 0, 0.85, 0, 0, -0.85, 0, 0.85)},
		{"rails", strokes(-0.5, -0.7, -0.5, 0.7, 0.5, -0.7, 0.5, 0.7)},
		{"dot", disc(0.6)},
		{"tee", strokes(-0.75, -0.6, 0.75, -0.6, 0, -0.6, 0, 0.8)},
	}
}

// A family is an outline and a style, shared by several classes.
type family struct {
	name             string
	outline          shape
	face, rim, motif colour
	size, drop       float64 // of the motif
}

func families() []family {
	white, black := colour{0.93, 0.92, 0.88}, colour{0.1, 0.1, 0.12}
	return []family{
		{"round", disc(1), white, colour{0.78, 0.14, 0.12}, black, 0.5, 0},
		{"triangle", polygon(0, -1, 1.12, 0.95, -1.12, 0.95), colour{0.95, 0.78, 0.18}, black, black, 0.38, 0.3},
		{"diamond", polygon(0, -1.1, 1.1, 0, 0, 1.1, -1.1, 0), colour{0.13, 0.3, 0.72}, white, white, 0.42, 0},
		{"shield", polygon(-0.85, -1, 0.85, -1, 0.85, 0.35, 0, 1.05, -0.85, 0.35), colour{0.1, 0.45, 0.25}, white, white, 0.46, -0.12},
	}
}
