package imaging

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"io"
	"math"
	"slices"

	"golang.org/x/image/webp"
)

// riffChunk returns the content of a WebP file's first chunk of a name, or nil.
func riffChunk(r source, name string) *io.SectionReader {
	var head [8]byte
	for at := int64(12); ; {
		if n, _ := r.ReadAt(head[:], at); n < len(head) {
			return nil
		}
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		if string(head[:4]) == name {
			return io.NewSectionReader(r, at+8, size)
		}
		at += 8 + size + size&1
	}
}

// decodeWebP gives the first frame of an animation.
func decodeWebP(whole io.Reader, r source) (image.Image, error) {
	chunk := riffChunk(r, "ANMF")
	if chunk == nil {
		return decodeStillWebP(whole)
	}
	config, err := webp.DecodeConfig(whole)
	if err != nil {
		return nil, err
	}
	frame, err := io.ReadAll(chunk)
	if err != nil || len(frame) < 24 {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	// A frame starts with half its x and y, its width and height less 1, its duration and its flags.
	number := func(i int) int { return int(binary.LittleEndian.Uint32(frame[3*i:]) & 0xffffff) }
	canvas, place := image.Rect(0, 0, config.Width, config.Height), image.Rect(0, 0, number(2)+1, number(3)+1).Add(image.Pt(2*number(0), 2*number(1)))
	if !place.In(canvas) {
		return nil, errors.New("a frame of the animation lies outside it")
	}
	flags := byte(0)
	if bytes.HasPrefix(frame[16:], []byte("ALPH")) {
		flags = 1 << 4
	}
	body := slices.Concat([]byte("WEBPVP8X\x0a\x00\x00\x00"), []byte{flags, 0, 0, 0}, frame[6:12], frame[16:])
	still, err := decodeStillWebP(bytes.NewReader(append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body))), body...)))
	if err != nil {
		return nil, err
	}
	screen := image.NewRGBA(canvas)
	draw.Draw(screen, place, still, image.Point{}, draw.Src)
	return screen, nil
}

// decodeStillWebP stretches the samples of a lossy file, which keep to BT.601's narrow ranges, to those of JPEG.
func decodeStillWebP(r io.Reader) (image.Image, error) {
	m, err := webp.Decode(r)
	planes, lossy := m.(*image.YCbCr)
	if withAlpha, ok := m.(*image.NYCbCrA); ok {
		planes, lossy = &withAlpha.YCbCr, true
	}
	if err == nil && lossy {
		stretch(planes.Y, 16, 0, 219)
		stretch(planes.Cb, 128, 128, 224)
		stretch(planes.Cr, 128, 128, 224)
	}
	return m, err
}

// stretch moves the level from to the level to, and widens span levels to 255.
func stretch(plane []uint8, from, to, span float64) {
	var table [256]uint8
	for i := range table {
		table[i] = uint8(min(max(math.Round(to+(float64(i)-from)*255/span), 0), 255))
	}
	for i, p := range plane {
		plane[i] = table[p]
	}
}
