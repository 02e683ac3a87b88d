package teaching

import "github.com/hierdet/hdet/imaging"

// Load decodes a photo with at least so many pixels, if it has them, and far faster if it has many
// more. It also returns the whole photo's bounds.
func Load(path string, pixels float64) (_ *imaging.Image, whole imaging.Box, _ error) {
	const mostFactor = 8
	header, err := imaging.LoadHeader(path)
	if err != nil {
		return nil, whole, err
	}
	whole = imaging.Box{W: float64(header.Width), H: float64(header.Height)}
	factor := 1
	for factor < mostFactor && whole.Area() >= float64(4*factor*factor)*pixels {
		factor *= 2
	}
	if factor > 1 {
		if m := imaging.LoadReduced(path, factor); m != nil {
			return m, whole, nil
		}
	}
	m, err := imaging.Load(path)
	return m, whole, err
}
