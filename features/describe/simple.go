package describe

import (
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// pixels is the picture at no more than 32 pixels a side, or 28 for a drawing. Dark ink counts as 1.
func (s *Describer) pixels(dst []float32) []float32 {
	d := s.descriptor
	c := s.whole(d.pixelSide(), d.channels())
	if d.recipe.Drawings && d.recipe.DarkInk {
		invert(c.pix)
	}
	return append(dst, c.pix...)
}

// centredInk also thickens the strokes, so that two drawings of one shape overlap.
func (s *Describer) centredInk(dst []float32) []float32 {
	c := s.ink(s.inkBox(), s.descriptor.pixelSide())
	for _, v := range c.pix {
		dst = append(dst, min(2*v, 1))
	}
	return dst
}

func (d *Descriptor) pixelSide() int {
	if d.recipe.Drawings {
		return min(d.recipe.Side, 28)
	}
	return min(d.recipe.Side, 32)
}

// Draw returns the picture that a vector stands for, or nil unless the only block is pixels or ink.
func (d *Descriptor) Draw(vector []float32) *imaging.Image {
	if d.String() != "pixels" && d.String() != "ink" || len(vector) != d.length {
		return nil
	}
	m := imaging.New(d.pixelSide(), d.pixelSide(), len(vector)/d.pixelSide()/d.pixelSide())
	if d.recipe.Drawings && d.recipe.DarkInk {
		vector = slices.Clone(vector)
		invert(vector)
	}
	kernel.Quantize(m.Pix, vector, 255)
	return m
}

func invert(pix []float32) {
	for i, v := range pix {
		pix[i] = 1 - v
	}
}

func (s *Describer) hog(dst []float32) []float32 {
	const grid = 4
	for _, across := range []int{grid, max(s.descriptor.recipe.Side/8, 2*grid)} {
		s.extractor.Region(&s.cells, &s.picture, s.picture.Image().Bounds(), across, across)
		cells := kernel.Matrix{Rows: across * across, Cols: kernel.HOGChannels, Stride: s.cells.Channels, Data: blank(&s.responses, len(s.cells.Data))}
		kernel.AxpyBytes(cells.Data, 1.0/255, s.cells.Data)
		dst = pool(dst, cells, across, grid)
	}
	return dst
}

func (s *Describer) colour(dst []float32) []float32 {
	const side, bands, shades, hues = 30, 3, 4, 6
	c := s.whole(side, 3)
	dst, counts := extend(dst, bands*shades*hues*hues)
	// Most colours are nearly grey, so the bins are finest there.
	spread := func(x float32) float32 { return 0.5 + 0.65*x/(max(x, -x)+0.12) }
	for i, r := range c.plane(0) {
		g, b := c.plane(1)[i], c.plane(2)[i]
		y, brighter := share((r+g+b)/3, shades)
		u, redder := share(spread(r-g), hues)
		v, yellower := share(spread((r+g)/2-b), hues)
		band := counts[i/side*bands/side*shades*hues*hues:]
		for k := range 8 {
			w := [2]float32{1 - brighter, brighter}[k&1] * [2]float32{1 - redder, redder}[k>>1&1] * [2]float32{1 - yellower, yellower}[k>>2]
			if w > 0 {
				band[((y+k&1)*hues+u+k>>1&1)*hues+v+k>>2] += w * bands / (side * side)
			}
		}
	}
	root(counts)
	return dst
}
