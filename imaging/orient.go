package imaging

import (
	"encoding/binary"
	"io"

	"github.com/bep/imagemeta"
)

// readOrientation returns a file's EXIF orientation, or 1 if it has none.
func readOrientation(r source, format imagemeta.ImageFormat) int {
	orientation := 1
	if format == 0 {
		return orientation
	}
	if block := exifBlock(r, format); block != nil {
		r, format = block, imagemeta.TIFF
	}
	// Damaged metadata is no reason to refuse the pixels, and viewers ignore it too.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           rewound(r),
		ImageFormat: format,
		Sources:     imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool {
			return tag.Tag == "Orientation" && tag.Namespace == "IFD0"
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			value := 0
			switch v := tag.Value.(type) {
			case uint16:
				value = int(v)
			case uint32:
				value = int(v)
			}
			if value >= 1 && value <= 8 {
				orientation = value
			}
			return imagemeta.ErrStopWalking
		},
	})
	return orientation
}

const exifHeader = "Exif\x00\x00"

// exifBlock returns the TIFF structure that holds a JPEG or WebP file's EXIF, or nil. Package imagemeta
// misses it after JPEG's fill bytes, and where a WebP writer has left JPEG's header in front of it.
func exifBlock(r source, format imagemeta.ImageFormat) source {
	if format == imagemeta.WebP {
		if chunk := riffChunk(r, "EXIF"); chunk != nil && string(readAt(chunk, 0, 6)) == exifHeader {
			return io.NewSectionReader(chunk, 6, chunk.Size()-6)
		}
	}
	var head [4 + len(exifHeader)]byte
	for at := int64(2); format == imagemeta.JPEG; {
		n, _ := r.ReadAt(head[:], at)
		switch length := int64(binary.BigEndian.Uint16(head[2:])); {
		case n < len(head) || head[0] != 0xff || head[1] == markerScan:
			return nil
		case head[1] == 0xff:
			at++
		case head[1] == 0xe1 && string(head[4:]) == exifHeader && length > 8:
			return io.NewSectionReader(r, at+10, length-8)
		default:
			at += 2 + length
		}
	}
	return nil
}

// orient returns the upright picture, given the stored one and its orientation.
func (m *Image) orient(orientation int) *Image {
	w, h := m.Width, m.Height
	// Upright pixel (x, y) is stored at origin + x*right + y*down.
	var origin, right, down int
	switch orientation {
	case 2:
		origin, right, down = w-1, -1, w
	case 3:
		origin, right, down = w*h-1, -1, -w
	case 4:
		origin, right, down = w*(h-1), 1, -w
	case 5:
		origin, right, down = 0, w, 1
	case 6:
		origin, right, down = w*(h-1), -w, 1
	case 7:
		origin, right, down = w*h-1, -w, -1
	case 8:
		origin, right, down = w-1, w, -1
	default:
		return m
	}
	if orientation >= 5 {
		w, h = h, w
	}
	out := New(w, h, m.Channels)
	if lost := m.Lost; lost.Area() > 0 {
		if orientation >= 5 {
			lost = Box{X: lost.Y, Y: lost.X, W: lost.H, H: lost.W}
		}
		if right < 0 {
			lost.X = float64(w) - lost.X - lost.W
		}
		if down < 0 {
			lost.Y = float64(h) - lost.Y - lost.H
		}
		out.Lost = lost
	}
	const strip = 64 // columns at a time, so that a quarter turn stays in the cache
	for c := range m.Channels {
		src, dst := m.Plane(c), out.Plane(c)
		for x0 := 0; x0 < w; x0 += strip {
			for y := range h {
				row := dst[y*w+x0 : y*w+min(x0+strip, w)]
				at := origin + x0*right + y*down
				for x := range row {
					row[x] = src[at]
					at += right
				}
			}
		}
	}
	return out
}
