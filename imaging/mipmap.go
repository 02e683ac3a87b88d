package imaging

// Mipmap is an image with its successive halvings, from which a [Resampler] draws
// any part at any scale in time proportional to the output. Each halving covers
// the whole image, with odd sizes rounded up, and averages the area under its
// pixels. Between calls to Reset it is read-only, so goroutines may share it.
type Mipmap struct {
	image     *Image
	halvings  []Image
	resampler Resampler
}

// NewMipmap returns the mipmap of m, which must not change while it is in use.
func NewMipmap(m *Image) *Mipmap {
	p := new(Mipmap)
	p.Reset(m)
	return p
}

// Reset makes p the mipmap of m, reusing its memory.
func (p *Mipmap) Reset(m *Image) {
	p.image, p.halvings = m, p.halvings[:0]
	for len(m.Pix) > 0 && (m.Width > 1 || m.Height > 1) {
		n := len(p.halvings)
		if n < cap(p.halvings) {
			p.halvings = p.halvings[:n+1]
		} else {
			p.halvings = append(p.halvings, Image{})
		}
		next := &p.halvings[n]
		next.reshape((m.Width+1)/2, (m.Height+1)/2, m.Channels)
		p.resampler.filter(next, m, m.Bounds(), areaFilter)
		m = next
	}
}

// Image returns the picture at its full size.
func (p *Mipmap) Image() *Image {
	return p.image
}

// octave returns the smallest picture that still has a pixel for each output,
// when outputs are stepX and stepY pixels of the full picture apart.
func (p *Mipmap) octave(stepX, stepY float64) *Image {
	// The slack makes parts of one grid agree although their steps differ by rounding.
	const slack = 1e-6
	best := p.image
	for i := range p.halvings {
		m := &p.halvings[i]
		if stepX*float64(m.Width)/float64(p.image.Width) < 1-slack || stepY*float64(m.Height)/float64(p.image.Height) < 1-slack {
			break
		}
		best = m
	}
	return best
}

// reshape gives m a new size and undefined pixels, reusing its memory.
func (m *Image) reshape(width, height, channels int) {
	n := width * height * channels
	if cap(m.Pix) < n {
		m.Pix = make([]uint8, n)
	}
	m.Width, m.Height, m.Channels, m.Pix = width, height, channels, m.Pix[:n]
}
