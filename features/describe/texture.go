package describe

import "github.com/hierdet/hdet/internal/kernel"

// textureFilters are a blur, and edges and bars at four angles.
var textureFilters = kernel.Matrix{Rows: 9, Cols: 9, Stride: 9, Data: []float32{
	.25, .5, .25, .5, 1, .5, .25, .5, .25,
	-1, 0, 1, -2, 0, 2, -1, 0, 1,
	-1, -2, -1, 0, 0, 0, 1, 2, 1,
	-2, -1, 0, -1, 0, 1, 0, 1, 2,
	0, -1, -2, 1, 0, -1, 2, 1, 0,
	-1, 2, -1, -1, 2, -1, -1, 2, -1,
	-1, -1, -1, 2, 2, 2, -1, -1, -1,
	2, -1, -1, -1, 2, -1, -1, -1, 2,
	-1, -1, 2, -1, 2, -1, 2, -1, -1,
}}

// texture has, for each colour and each path of three filters, the mean of the last response.
func (s *Describer) texture(dst []float32) []float32 {
	const side, levels = 46, 3
	c := s.whole(side, s.descriptor.channels())
	for p := range c.channels {
		dst = s.descend(dst, canvas{side, 1, c.plane(p)}, levels)
	}
	return dst
}

func (s *Describer) descend(dst []float32, c canvas, levels int) []float32 {
	windows, across := s.cut(c, 3, 1)
	responses, half := s.respond(windows, textureFilters), across/2
	if levels == 1 {
		half = 1
	}
	next := canvas{half, responses.Cols, make([]float32, responses.Cols*half*half)}
	weight := float32(half*half) / float32(across*across) / 4
	for i := range responses.Rows {
		at := i/across*half/across*half + i%across*half/across
		for f, v := range responses.Row(i) {
			next.pix[f*half*half+at] += weight * max(v, -v)
		}
	}
	if levels == 1 {
		root(next.pix)
		return append(dst, next.pix...)
	}
	for f := range next.channels {
		dst = s.descend(dst, canvas{half, 1, next.plane(f)}, levels-1)
	}
	return dst
}
