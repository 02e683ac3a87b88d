package describe

import "github.com/hierdet/hdet/internal/kernel"

// pixels is the picture at no more than 32 pixels a side. Dark ink counts as 1.
func (s *Describer) pixels(dst []float32) []float32 {
	d := s.descriptor
	c := s.whole(min(d.Side, 32), d.channels())
	if d.Grey && d.DarkInk {
		invert(c.pix)
	}
	return append(dst, c.pix...)
}

func invert(pix []float32) {
	for i, v := range pix {
		pix[i] = 1 - v
	}
}

func (s *Describer) hog(dst []float32) []float32 {
	const grid = 4
	for _, across := range []int{grid, max(s.descriptor.Side/8, 2*grid)} {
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
