// Package reduced decodes a large photo at no more than the size that is needed.
package reduced

import "github.com/hierdet/hdet/imaging"

// Factor returns the greatest power of two, up to 8, that can divide a photo's sides and leave it so many pixels.
func Factor(width, height int, pixels float64) int {
	const most = 8
	factor := 1
	for factor < most && float64(width)*float64(height) >= float64(4*factor*factor)*pixels {
		factor *= 2
	}
	return factor
}

// Quickly returns a photo with at least so many pixels, and the whole one's bounds, if that saves time. Otherwise it returns nil.
func Quickly(path string, pixels float64) (_ *imaging.Image, whole imaging.Box) {
	header, err := imaging.LoadHeader(path)
	factor := Factor(header.Width, header.Height, pixels)
	if err != nil || factor == 1 {
		return nil, whole
	}
	return imaging.LoadReduced(path, factor), imaging.Box{W: float64(header.Width), H: float64(header.Height)}
}

// Load is [Quickly], but falls back on the whole photo.
func Load(path string, pixels float64) (_ *imaging.Image, whole imaging.Box, _ error) {
	if m, whole := Quickly(path, pixels); m != nil {
		return m, whole, nil
	}
	m, err := imaging.Load(path)
	if err != nil {
		return nil, whole, err
	}
	return m, m.Bounds(), nil
}
