package imaging

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"slices"
	"testing"
)

// layouts are files of [ramp] in forms that Go's decoders refuse or misread, with the error that each may have.
var layouts = map[string]int{"progressive-restarts.jpg": 6, "planar.tif": 0, "lossy.webp": 6, "animated.webp": 0}

func TestLessUsualLayoutsGiveThePicture(t *testing.T) {
	check := func(name string, data []byte, tolerance int) {
		if m, err := Decode(data); err != nil || m.Width != 24 || m.Height != 16 {
			t.Errorf("%s: got %v", name, err)
		} else if gap := largestGap(m.Pix, ramp().Pix); gap > tolerance {
			t.Errorf("%s is off by %d", name, gap)
		}
	}
	for name, tolerance := range layouts {
		check(name, fixture(t, name), tolerance)
	}
	check("a Motion JPEG frame", bytes.Replace(encodeAs(t, "JPEG", ramp().ToImage()), usualHuffmanTables(), nil, 1), 4)
}

func TestOrientationIsFoundBehindPadding(t *testing.T) {
	block := exifHeader + exif(binary.BigEndian, 6)
	photo := withSegments(encodeAs(t, "JPEG", ramp().ToImage()), block)
	body := slices.Concat([]byte("WEBPVP8X\x0a\x00\x00\x00\x08\x00\x00\x00\x17\x00\x00\x0f\x00\x00"), flatWebP(24, 16, color.NRGBA{A: 255})[12:],
		binary.LittleEndian.AppendUint32([]byte("EXIF"), uint32(len(block))), []byte(block))
	for _, data := range [][]byte{slices.Insert(photo, 2, 0xff, 0xff), append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body))), body...)} {
		if m, err := Decode(data); err != nil || m.Width != 16 {
			t.Errorf("%.4q was not turned: %v", data, err)
		}
	}
}

// FuzzLayouts calls the decoders without the guard that turns a panic into an error.
func FuzzLayouts(f *testing.F) {
	for name := range layouts {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := bytes.NewReader(data)
		c, h, err := readHeader(r)
		if err != nil || h.Width*h.Height > 1<<18 {
			t.Skip("no picture, or too large to decode quickly")
		}
		if m, err := c.decode(c.reader(r)); err == nil && FromImage(m).Width != m.Bounds().Dx() {
			t.Fatalf("got %v", m.Bounds())
		}
	})
}
