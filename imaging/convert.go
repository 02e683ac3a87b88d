package imaging

import (
	"image"
	"image/color"
	"image/draw"
	"math/bits"
)

// FromImage copies a picture of the standard library.
//
// Grey pictures get one channel and all others three. Transparent pixels are laid
// over white. An opaque 16-bit picture is scaled by the fewest bits, 8 or more,
// that hold its brightest sample, so 12-bit sensor data keeps its contrast.
func FromImage(src image.Image) *Image {
	b := src.Bounds()
	w, h := b.Dx(), b.Dy()
	switch s := src.(type) {
	case *image.YCbCr:
		return fromYCbCr(s)
	case *image.Gray:
		m := New(w, h, 1)
		for y := range h {
			copy(m.Pix[y*w:(y+1)*w], s.Pix[y*s.Stride:])
		}
		return m
	case *image.Gray16:
		return fromDeep(s.Pix, s.Stride, 2, New(w, h, 1))
	case *image.RGBA64:
		if s.Opaque() {
			return fromDeep(s.Pix, s.Stride, 8, New(w, h, 3))
		}
	case *image.NRGBA64:
		if s.Opaque() {
			return fromDeep(s.Pix, s.Stride, 8, New(w, h, 3))
		}
	case *image.Paletted:
		return fromPaletted(s)
	}
	// The draw package converts the rest a row at a time, with its own fast paths.
	m := New(w, h, 3)
	red, green, blue := m.Plane(0), m.Plane(1), m.Plane(2)
	row := image.NewRGBA(image.Rect(0, 0, w, 1))
	for y := range h {
		draw.Draw(row, row.Rect, src, b.Min.Add(image.Pt(0, y)), draw.Src)
		for x := range w {
			p := row.Pix[4*x : 4*x+4]
			i, white := y*w+x, 255-p[3]
			red[i], green[i], blue[i] = p[0]+white, p[1]+white, p[2]+white
		}
	}
	return m
}

func fromYCbCr(s *image.YCbCr) *Image {
	b := s.Rect
	w, h := b.Dx(), b.Dy()
	m := New(w, h, 3)
	column := make([]int32, w) // of each pixel's chroma sample
	for x := range column {
		column[x] = int32(s.COffset(b.Min.X+x, b.Min.Y))
	}
	for y := range h {
		luma := s.Y[y*s.YStride:][:w]
		at := s.COffset(b.Min.X, b.Min.Y+y)
		cbs, crs := s.Cb[at:], s.Cr[at:]
		red, green, blue := m.Pix[y*w:][:w], m.Pix[(h+y)*w:][:w], m.Pix[(2*h+y)*w:][:w]
		for x, c := range column {
			// The JFIF matrix in 16.16 fixed point.
			l, cb, cr := int32(luma[x])<<16+1<<15, int32(cbs[c])-128, int32(crs[c])-128
			red[x] = fixedToByte(l + 91881*cr)
			green[x] = fixedToByte(l - 22554*cb - 46802*cr)
			blue[x] = fixedToByte(l + 116130*cb)
		}
	}
	return m
}

func fixedToByte(v int32) uint8 {
	return uint8(min(max(v>>16, 0), 255))
}

// fromDeep fills m from big-endian 16-bit samples, step bytes to a pixel.
func fromDeep(pix []uint8, stride, step int, m *Image) *Image {
	sample := func(c, x, y int) uint16 {
		at := y*stride + x*step + 2*c
		return uint16(pix[at])<<8 | uint16(pix[at+1])
	}
	var used uint16
	for c := range m.Channels {
		for y := range m.Height {
			for x := range m.Width {
				used |= sample(c, x, y)
			}
		}
	}
	shift := max(bits.Len16(used)-8, 0)
	for c := range m.Channels {
		plane := m.Plane(c)
		for y := range m.Height {
			for x := range m.Width {
				plane[y*m.Width+x] = uint8(sample(c, x, y) >> shift)
			}
		}
	}
	return m
}

func fromPaletted(s *image.Paletted) *Image {
	var table [3][256]uint8
	channels := 1
	for i, entry := range s.Palette[:min(len(s.Palette), 256)] {
		c := color.RGBAModel.Convert(entry).(color.RGBA)
		white := 255 - c.A
		table[0][i], table[1][i], table[2][i] = c.R+white, c.G+white, c.B+white
		if c.R != c.G || c.G != c.B {
			channels = 3
		}
	}
	w, h := s.Rect.Dx(), s.Rect.Dy()
	m := New(w, h, channels)
	for c := range channels {
		plane := m.Plane(c)
		for y := range h {
			for x, index := range s.Pix[y*s.Stride:][:w] {
				plane[y*w+x] = table[c][index]
			}
		}
	}
	return m
}

// ToImage copies m into an [*image.Gray] or an opaque [*image.RGBA].
func (m *Image) ToImage() image.Image {
	if m.Channels == 1 {
		out := image.NewGray(image.Rect(0, 0, m.Width, m.Height))
		copy(out.Pix, m.Pix)
		return out
	}
	return m.toRGBA()
}

func (m *Image) toRGBA() *image.RGBA {
	out := image.NewRGBA(image.Rect(0, 0, m.Width, m.Height))
	red, green, blue := m.Plane(0), m.Plane(1%m.Channels), m.Plane(2%m.Channels)
	for i := range red {
		p := out.Pix[4*i : 4*i+4]
		p[0], p[1], p[2], p[3] = red[i], green[i], blue[i], 255
	}
	return out
}
