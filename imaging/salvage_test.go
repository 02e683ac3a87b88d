package imaging

import (
	"bytes"
	"encoding/binary"
	"image/jpeg"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(width, height, channels int) *Image {
	m, rng := New(width, height, channels), rand.New(rand.NewPCG(1, 2))
	for i := range m.Pix {
		m.Pix[i] = uint8(rng.IntN(256))
	}
	return m
}

// withRestarts joins strips of 16 rows, each coded by itself, into one file with restart markers.
func withRestarts(t *testing.T, m *Image) []byte {
	var file []byte
	whole := m.toRGBA()
	for n := range m.Height / 16 {
		r := whole.Rect
		r.Min.Y, r.Max.Y = 16*n, 16*n+16
		var strip bytes.Buffer
		if err := jpeg.Encode(&strip, whole.SubImage(r), nil); err != nil {
			t.Fatal(err)
		}
		data := strip.Bytes()[:strip.Len()-2]
		if n == 0 {
			binary.BigEndian.PutUint16(data[bytes.Index(data, []byte{0xff, 0xc0})+5:], uint16(m.Height))
			file = slices.Concat(data[:2], []byte{0xff, markerInterval, 0, 4, 0, byte(m.Width / 16)}, data[2:])
		} else {
			file = slices.Concat(file, []byte{0xff, markerRestart + byte(n-1)%8}, data[outlineJPEG(data).scanStart:])
		}
	}
	return append(file, 0xff, markerEnd)
}

func TestACutJPEGKeepsItsUpperRows(t *testing.T) {
	for name, file := range map[string][]byte{
		"colour": encodeAs(t, "JPEG", noise(48, 160, 3).ToImage()), "grey": encodeAs(t, "JPEG", noise(48, 160, 1).ToImage()),
		"restarts": withRestarts(t, noise(48, 160, 3)),
	} {
		whole, err := Decode(file)
		if err != nil {
			t.Fatal(name, err)
		}
		start := outlineJPEG(file).scanStart
		for end := start + (len(file)-start)/5; end < len(file)-8; end += 211 {
			m, err := Decode(append(slices.Clone(file[:end]), make([]byte, end%2*100)...))
			if err != nil {
				t.Fatalf("%s cut at %d: %v", name, end, err)
			}
			kept, due := int(m.Lost.Y), 160*(end-start)/(len(file)-start)
			if m.Lost != (Box{Y: m.Lost.Y, W: 48, H: 160 - m.Lost.Y}) || kept < due-20 || !bytes.Equal(m.Pix[:48*kept], whole.Pix[:48*kept]) {
				t.Fatalf("%s cut at row %d lost %v, or kept wrong rows", name, due, m.Lost)
			}
		}
		if m, err := Decode(file[:len(file)-2]); err != nil || m.Lost != (Box{}) || !bytes.Equal(m.Pix, whole.Pix) {
			t.Errorf("%s without its end marker was changed (%v)", name, err)
		}
	}
}

func TestACutProgressiveJPEGKeepsItsWholeScans(t *testing.T) {
	segment := func(marker byte, body ...byte) []byte {
		return append([]byte{0xff, marker, 0, byte(len(body) + 2)}, body...)
	}
	oneCode := func(class, symbol byte) []byte {
		return segment(0xc4, slices.Concat([]byte{class, 1}, make([]byte, 15), []byte{symbol})...)
	}
	// Eight blocks in a row, each one step brighter than the last, and then the start of a scan of detail.
	file := slices.Concat([]byte{0xff, 0xd8}, segment(0xdb, append([]byte{0}, bytes.Repeat([]byte{8}, 64)...)...),
		segment(markerProgressive, 8, 0, 8, 0, 64, 1, 1, 0x11, 0), oneCode(0, 1), segment(markerScan, 1, 1, 0, 0, 0, 0), []byte{0x55, 0x55},
		oneCode(0x10, 1), segment(markerScan, 1, 1, 0, 1, 63, 0), []byte{0x55})
	if m, err := Decode(file); err != nil || m.Lost != (Box{}) || m.Pix[0] != 129 || m.Pix[63] != 136 {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestTheLostPartTurnsWithThePicture(t *testing.T) {
	file := encodeAs(t, "JPEG", noise(32, 64, 1).ToImage())
	for orientation := range 8 {
		turned := withSegments(file, "Exif\x00\x00"+exif(binary.BigEndian, orientation+1))
		path := saved(t, "a.jpg", turned[:len(turned)-300])
		m, err := Load(path)
		if h, _ := LoadHeader(path); err != nil || m.Lost.Area() == 0 || !h.CutShort {
			t.Fatalf("orientation %d: %+v, %v", orientation+1, h, err)
		}
		for i, v := range m.Pix {
			if m.Lost.Intersect(Box{X: float64(i % m.Width), Y: float64(i / m.Width), W: 1, H: 1}).Area() > 0 && v != 127 {
				t.Fatalf("orientation %d: %v is not the grey part", orientation+1, m.Lost)
			}
		}
	}
	if h, err := LoadHeader(saved(t, "a.jpg", append(file, "a phone's trailer"...))); err != nil || h.CutShort {
		t.Errorf("a whole file with a trailer gave %+v, %v", h, err)
	}
}
