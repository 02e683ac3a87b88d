package imaging

// Image is an 8-bit picture with one (grey) or three (red, green, blue)
// channels, stored plane after plane: channel c of pixel (x, y) is
// Pix[(c*Height+y)*Width+x].
type Image struct {
	Width, Height, Channels int
	Pix                     []uint8
	// Lost is the part that a damaged file did not hold, or the zero Box.
	Lost Box
}

// New returns a black image.
func New(width, height, channels int) *Image {
	return &Image{Width: width, Height: height, Channels: channels, Pix: make([]uint8, width*height*channels)}
}

// Plane returns channel c, row after row. It shares the image's memory.
func (m *Image) Plane(c int) []uint8 {
	n := m.Width * m.Height
	return m.Pix[c*n : (c+1)*n]
}

// Bounds returns the box that the image covers.
func (m *Image) Bounds() Box {
	return Box{W: float64(m.Width), H: float64(m.Height)}
}
