package imaging

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// exif returns a TIFF directory that holds only an orientation.
func exif(order binary.AppendByteOrder, orientation int) string {
	out := order.AppendUint16(nil, 42)
	out = order.AppendUint16(order.AppendUint32(out, 8), 1)
	out = order.AppendUint32(order.AppendUint16(order.AppendUint16(out, 0x112), 3), 1)
	out = append(order.AppendUint16(out, uint16(orientation)), make([]byte, 6)...)
	if order == binary.BigEndian {
		return "MM" + string(out)
	}
	return "II" + string(out)
}

// withSegments puts APP1 segments at the start of a JPEG.
func withSegments(photo []byte, segments ...string) []byte {
	out := slices.Clone(photo[:2])
	for _, s := range segments {
		out = append(binary.BigEndian.AppendUint16(append(out, 0xff, 0xe1), uint16(len(s)+2)), s...)
	}
	return append(out, photo[2:]...)
}

func TestTheEightOrientations(t *testing.T) {
	stored := &Image{Width: 3, Height: 2, Channels: 1, Pix: []uint8("abcdef")}
	for i, want := range []string{"abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead"} {
		if got := stored.orient(i + 1); string(got.Pix) != want || got.Width != 3-i/4 {
			t.Errorf("orientation %d gives %q, %d wide; want %q", i+1, got.Pix, got.Width, want)
		}
	}
}

func TestTurnsCompose(t *testing.T) {
	m := resampleNoise(rand.New(rand.NewPCG(3, 1)), 131, 70, 3)
	for _, c := range [][3]int{{6, 8, 1}, {6, 6, 3}, {2, 4, 3}, {5, 2, 6}, {7, 7, 1}} {
		if !reflect.DeepEqual(m.orient(c[0]).orient(c[1]), m.orient(c[2])) {
			t.Errorf("%d then %d is not %d", c[0], c[1], c[2])
		}
	}
}

func TestLoadObeysEXIFAndLoadStoredDoesNot(t *testing.T) {
	photo, drawing := encodeAs(t, "JPEG", ramp().ToImage()), encodeAs(t, "PNG", ramp().ToImage())
	const xmp = "http://ns.adobe.com/xap/1.0/\x00<x:xmpmeta/>"
	for orientation := range 10 {
		big, little := exif(binary.BigEndian, orientation), exif(binary.LittleEndian, orientation)
		if orientation < 1 || orientation > 8 {
			orientation = 1
		}
		for name, data := range map[string][]byte{
			"JPEG":           withSegments(photo, "Exif\x00\x00"+big),
			"JPEG after XMP": withSegments(photo, xmp, "Exif\x00\x00"+little),
			"PNG":            slices.Concat(drawing[:33], pngChunk("eXIf", []byte(little)), drawing[33:]),
		} {
			path := saved(t, "a.jpg", data)
			stored, err := LoadStored(path)
			if err != nil || stored.Width != 24 {
				t.Fatalf("%s, orientation %d: %v", name, orientation, err)
			}
			want := stored.orient(orientation)
			h, _ := LoadHeader(path)
			if got, err := Load(path); !reflect.DeepEqual(got, want) || h != (Header{Width: want.Width, Height: want.Height, Orientation: orientation}) {
				t.Errorf("%s, orientation %d: %+v, %v", name, orientation, h, err)
			}
		}
	}
}

func TestDamagedEXIFDoesNotCostThePixels(t *testing.T) {
	photo, whole := encodeAs(t, "JPEG", ramp().ToImage()), "Exif\x00\x00"+exif(binary.BigEndian, 6)
	for n := range len(whole) - 8 {
		if m, err := Decode(withSegments(photo, whole[:n])); err != nil || m.Width != 24 {
			t.Errorf("EXIF cut to %d bytes: %v", n, err)
		}
	}
}
