package imaging

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"
	"maps"
	"slices"

	"golang.org/x/image/tiff"
)

// The tags of TIFF 6.0 that say how samples are laid out.
const (
	tagBits, tagPhotometric, tagSamples, tagPlanar = 258, 262, 277, 284
	tagStrips, tagStripSizes                       = 273, 279
	tagTiles, tagTileSizes                         = 324, 325
	tagExtraSamples, tagSampleFormat               = 338, 339
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// tiffDirectory holds the 12 bytes of each entry of a file's first picture.
type tiffDirectory struct {
	file    source
	order   byteOrder
	entries map[uint16][]byte
}

func readAt(r source, at, n int64) []byte {
	data, _ := io.ReadAll(io.NewSectionReader(r, at, n)) // callers mind a short result
	return data
}

func readTIFFDirectory(r source) tiffDirectory {
	d, head := tiffDirectory{r, binary.LittleEndian, map[uint16][]byte{}}, readAt(r, 0, 8)
	if len(head) < 8 {
		return d
	} else if head[0] == 'M' {
		d.order = binary.BigEndian
	}
	at := int64(d.order.Uint32(head[4:]))
	if count := readAt(r, at, 2); len(count) == 2 {
		for entry := range slices.Chunk(readAt(r, at+2, 12*int64(d.order.Uint16(count))), 12) {
			if len(entry) == 12 {
				d.entries[d.order.Uint16(entry)] = entry
			}
		}
	}
	return d
}

// values returns a tag's numbers, if they are of 16 or 32 bits.
func (d tiffDirectory) values(tag uint16) (values []uint32) {
	entry := d.entries[tag]
	if entry == nil {
		return nil
	}
	size := map[uint16]int64{3: 2, 4: 4}[d.order.Uint16(entry[2:])]
	length := size * int64(d.order.Uint32(entry[4:]))
	data := entry[8:][:min(length, 4)]
	if length > 4 {
		data = readAt(d.file, int64(d.order.Uint32(entry[8:])), length)
	}
	for ; size > 0 && int64(len(data)) >= size; data = data[size:] {
		if size == 2 {
			values = append(values, uint32(d.order.Uint16(data)))
		} else {
			values = append(values, d.order.Uint32(data))
		}
	}
	return values
}

// decodeTIFF also reads RGB files that keep each colour in a plane of its own, which package tiff
// takes for interleaved. Further planes, such as alpha, are passed over.
func decodeTIFF(whole io.Reader, r source) (image.Image, error) {
	d := readTIFFDirectory(r)
	samples := append(d.values(tagSamples), 1)[0]
	if !slices.Equal(d.values(tagPlanar), []uint32{2}) || samples == 1 {
		return tiff.Decode(whole)
	} else if !slices.Equal(d.values(tagPhotometric), []uint32{2}) || samples < 3 {
		return nil, tiff.UnsupportedError("planes that are not RGB")
	}
	var planes [3][]uint8
	var bounds image.Rectangle
	for c := range planes {
		m, err := tiff.Decode(bytes.NewReader(d.planeAsFile(c, int(samples))))
		if err != nil {
			return nil, err
		}
		switch m := m.(type) {
		case *image.Gray:
			planes[c], bounds = m.Pix, m.Rect
		case *image.Gray16:
			planes[c], bounds = m.Pix, m.Rect
		}
	}
	pixels := bounds.Dx() * bounds.Dy()
	size := len(planes[0]) / pixels
	pix := bytes.Repeat([]byte{0xff}, 4*size*pixels)
	for c, plane := range planes {
		for i, p := range plane {
			pix[(i/size*4+c)*size+i%size] = p
		}
	}
	if size == 2 {
		return &image.RGBA64{Pix: pix, Stride: 8 * bounds.Dx(), Rect: bounds}, nil
	}
	return &image.RGBA{Pix: pix, Stride: 4 * bounds.Dx(), Rect: bounds}, nil
}

// planeAsFile returns the file with a new directory at its end, in which one plane is a grey picture.
func (d tiffDirectory) planeAsFile(plane, planes int) []byte {
	file, entries := readAt(d.file, 0, d.file.Size()), maps.Clone(d.entries)
	set := func(tag uint16, values ...uint32) {
		if delete(entries, tag); len(values) == 0 {
			return
		}
		value := values[0]
		if len(values) > 1 {
			value = uint32(len(file))
			for _, v := range values {
				file = d.order.AppendUint32(file, v)
			}
		}
		entries[tag] = d.order.AppendUint32(d.order.AppendUint32(d.order.AppendUint16(d.order.AppendUint16(nil, tag), 4), uint32(len(values))), value)
	}
	for _, tag := range []uint16{tagStrips, tagStripSizes, tagTiles, tagTileSizes} {
		all := d.values(tag)
		set(tag, all[plane*(len(all)/planes):][:len(all)/planes]...)
	}
	set(tagBits, append(d.values(tagBits), 1)[0])
	set(tagSampleFormat, append(d.values(tagSampleFormat), 1)[0])
	set(tagPhotometric, 1)
	set(tagSamples, 1)
	set(tagPlanar, 1)
	set(tagExtraSamples)
	d.order.PutUint32(file[4:], uint32(len(file)))
	file = d.order.AppendUint16(file, uint16(len(entries)))
	for _, tag := range slices.Sorted(maps.Keys(entries)) {
		file = append(file, entries[tag]...)
	}
	return d.order.AppendUint32(file, 0)
}
