package vit

import "math"

// Products in this package are converted to their own type where they meet a sum, which
// forbids the compiler to fuse the two on some processors and not on others.

// levels gives the normalised value of each byte of red, green and blue.
var levels = func() (table [3][256]float32) {
	means, deviations := [3]float32{0.485, 0.456, 0.406}, [3]float32{0.229, 0.224, 0.225}
	for c := range table {
		for v := range table[c] {
			table[c][v] = (float32(v)/255 - means[c]) / deviations[c]
		}
	}
	return table
}()

// pixels writes a token's normalised pixels step apart. Tokens that are not cells have zeros.
func (in *input) pixels(dst []float32, step, token int) {
	if token >= in.cells {
		for k := range patchValues {
			dst[k*step] = 0
		}
		return
	}
	m, at := in.picture, 0
	cols := m.Width / Patch
	corner := token/cols*Patch*m.Width + token%cols*Patch
	for c := range levels {
		plane, level := m.Plane(c%m.Channels), &levels[c]
		for y := range Patch {
			for _, v := range plane[corner+y*m.Width:][:Patch] {
				dst[at] = level[v]
				at += step
			}
		}
	}
}

// startTables keeps the tokens' starting values for the last few grids, since photos come in few shapes.
type startTables struct {
	tables [4]struct {
		rows, cols int
		values     []float32
	}
	next   int
	across []float32
	taps   []tap
}

// get returns a row for each token: for a cell, its position's embedding and the patches' bias.
func (s *startTables) get(m *Model, rows, cols int) []float32 {
	for _, t := range s.tables {
		if t.rows == rows && t.cols == cols {
			return t.values
		}
	}
	c, side, t := m.Channels, m.side(), &s.tables[s.next]
	s.next = (s.next + 1) % len(s.tables)
	t.rows, t.cols, t.values = rows, cols, grown(t.values, m.Tokens(rows*cols)*c)

	s.across = grown(s.across, side*cols*c)
	clear(s.across)
	for x := range cols {
		s.taps = bicubic(s.taps[:0], x, cols, side, m.Kind == registersKind)
		for y := range side {
			blend(s.across[(y*cols+x)*c:][:c], m.positions[(1+y*side)*c:], s.taps)
		}
	}
	for cell := range rows * cols {
		copy(t.values[cell*c:], m.patches.bias)
	}
	for y := range rows {
		s.taps = bicubic(s.taps[:0], y, rows, side, m.Kind == registersKind)
		blend(t.values[y*cols*c:][:cols*c], s.across, s.taps)
	}
	rest := t.values[rows*cols*c:]
	for i, v := range m.class {
		rest[i] = v + m.positions[i]
	}
	copy(rest[c:], m.registers)
	return t.values
}

// tap is a source's share in a resized value.
type tap struct {
	index  int
	weight float64
}

// blend adds to dst the weighted rows of src, which are as long as dst.
func blend(dst, src []float32, taps []tap) {
	for _, t := range taps {
		weight := float32(t.weight)
		for i, v := range src[t.index*len(dst):][:len(dst)] {
			dst[i] += float32(weight * v)
		}
	}
}

// bicubic appends the taps of output i of n, resized from size values, as PyTorch's interpolate
// takes them without align_corners. Plainly, Keys's kernel has a = -0.75 and the edge is repeated.
// Antialiased, it has a = -0.5, widens when shrinking, and is cut off at the edge.
func bicubic(taps []tap, i, n, size int, antialias bool) []tap {
	step := float64(size) / float64(n)
	centre := float64((float64(i)+0.5)*step) - 0.5
	if !antialias {
		first := int(math.Floor(centre)) - 1
		for j := first; j < first+4; j++ {
			taps = append(taps, tap{min(max(j, 0), size-1), keys(float64(j)-centre, -0.75)})
		}
		return taps
	}
	total := 0.0
	for j := range size {
		if weight := keys((float64(j)-centre)/max(step, 1), -0.5); weight != 0 {
			taps, total = append(taps, tap{j, weight}), total+weight
		}
	}
	for j := range taps {
		taps[j].weight /= total
	}
	return taps
}

func keys(x, a float64) float64 {
	switch x = math.Abs(x); {
	case x < 1:
		return math.FMA(math.FMA(a+2, x, -a-3), x*x, 1)
	case x < 2:
		return float64(a * math.FMA(math.FMA(x-5, x, 8), x, -4))
	}
	return 0
}
