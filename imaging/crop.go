package imaging

import "math"

// Crop returns the part of m in box, enlarged or shrunk so that its longer side has the
// given number of pixels. Where box leaves the picture, the edge pixels are repeated.
func (m *Image) Crop(box Box, side int) *Image {
	longer := max(box.W, box.H)
	if !(min(box.W, box.H) > 0) || side < 1 {
		return New(1, 1, m.Channels)
	}
	pixels := func(length float64) int { return max(int(math.Round(length/longer*float64(side))), 1) }
	var crop Image
	new(Resampler).Sample(&crop, NewMipmap(m), box, pixels(box.W), pixels(box.H))
	return &crop
}
