// Package smalljpeg decodes a JPEG file at a half, a quarter or an eighth of its size, many times
// faster than at its full size. Each pixel is the mean of those that it stands for, which is a
// linear function of a block's coefficients; at an eighth, it is the first of them.
//
// It takes only what cameras write: baseline files of one scan, in grey or YCbCr (ITU-T T.81, JFIF).
// For anything else, and for any damage, it gives up, and leaves the file to a full decoder.
// [SplitLuma] uses the same parts to rewrite files that the full decoder refuses.
package smalljpeg

import (
	"bytes"
	"encoding/binary"
	"image"
)

const (
	markerBaseline = 0xc0
	markerHuffman  = 0xc4
	markerRestart  = 0xd0 // and the next seven
	markerEnd      = 0xd9
	markerScan     = 0xda
	markerQuantise = 0xdb
	markerInterval = 0xdd
	markerApp      = 0xe0 // and the next fifteen
	markerAdobe    = 0xee
	markerComment  = 0xfe
)

type decoder struct {
	width, height, interval int
	components              []component
	quantisers              [4][]byte
	tables                  [2][4]*huffman // for the first coefficient, and for the others
}

// Decode returns the picture reduced by a factor of 2, 4 or 8, without the pixels at the
// right and the bottom that do not fill one of its own. It returns nil if it gives up.
func Decode(data []byte, factor int) image.Image {
	var d decoder
	data, ok := bytes.CutPrefix(data, []byte{0xff, 0xd8})
	for ok && len(data) >= 4 && data[0] == 0xff {
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			return nil
		}
		body := data[4:end]
		switch data = data[end:]; marker {
		case markerBaseline:
			ok = d.readFrame(body)
		case markerHuffman:
			ok = d.readTables(body)
		case markerQuantise:
			ok = d.readQuantisers(body)
		case markerInterval:
			if ok = len(body) == 2; ok {
				d.interval = int(binary.BigEndian.Uint16(body))
			}
		case markerScan:
			if !d.readScanHeader(body) || factor != 2 && factor != 4 && factor != 8 {
				return nil
			}
			return d.readScan(data, factor)
		default: // Adobe's segment may change the meaning of the colours.
			ok = marker == markerComment || marker&0xf0 == markerApp && marker != markerAdobe
		}
	}
	return nil
}

func (d *decoder) readFrame(body []byte) bool {
	if d.components != nil || len(body) < 6 || body[0] != 8 || body[5] != 1 && body[5] != 3 || len(body) != 6+3*int(body[5]) {
		return false
	}
	d.height, d.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	for i := range int(body[5]) {
		id, sampling, quantiser := body[6+3*i], body[7+3*i], body[8+3*i]
		c := component{across: int(sampling >> 4), down: int(sampling & 15), quantiser: quantiser}
		if int(id) != i+1 || quantiser > 3 || min(c.across, c.down) < 1 || max(c.across, c.down) > 2 || i > 0 && sampling != 0x11 {
			return false
		}
		if body[5] == 1 { // a lone component has one block to a unit, whatever it says
			c.across, c.down = 1, 1
		}
		d.components = append(d.components, c)
	}
	return true
}

func (d *decoder) readQuantisers(body []byte) bool {
	for ; len(body) > blockLen && body[0] <= 3; body = body[1+blockLen:] {
		d.quantisers[body[0]] = body[1:][:blockLen]
	}
	return len(body) == 0
}

func (d *decoder) readTables(body []byte) bool {
	for len(body) > longestCode {
		class, id, counts, n := body[0]>>4, body[0]&15, body[1:][:longestCode], 0
		for _, count := range counts {
			n += int(count)
		}
		if body = body[1+longestCode:]; class > 1 || id > 3 || n > len(body) || d.tables[class][id] != nil {
			return false
		}
		if d.tables[class][id], body = newHuffman(counts, body[:n]), body[n:]; d.tables[class][id] == nil {
			return false
		}
	}
	return len(body) == 0
}

func (d *decoder) readScanHeader(body []byte) bool {
	n := len(d.components)
	if n == 0 || len(body) != 4+2*n || int(body[0]) != n {
		return false
	}
	for i := range d.components {
		c, tables := &d.components[i], body[2+2*i]
		if int(body[1+2*i]) != i+1 || tables&^0x33 != 0 {
			return false
		}
		if c.first, c.others = d.tables[0][tables>>4], d.tables[1][tables&3]; c.first == nil || c.others == nil || d.quantisers[c.quantiser] == nil {
			return false
		}
	}
	return true
}

// readScan decodes the units of blocks, each of which covers the same pixels in every component.
func (d *decoder) readScan(data []byte, factor int) image.Image {
	unitW, unitH := blockSide*d.components[0].across, blockSide*d.components[0].down
	cols, rows := (d.width+unitW-1)/unitW, (d.height+unitH-1)/unitH
	bounds, stride := image.Rect(0, 0, d.width/factor, d.height/factor), cols*unitW/factor
	// A block takes at least two bits, so no short file can ask for much memory.
	if bounds.Empty() || cols*rows*d.components[0].across*d.components[0].down > 4*len(data) {
		return nil
	}
	for i := range d.components {
		c := &d.components[i]
		c.prepare(d.quantisers[c.quantiser], unitW/factor/c.across, unitH/factor/c.down)
		c.plane = make([]uint8, stride*rows*unitH/factor)
	}
	r := reader{data: data}
	for unit := range cols * rows {
		restarts := unit > 0 && d.interval > 0 && unit%d.interval == 0
		if restarts && !r.expect(markerRestart+byte((unit/d.interval-1)%8)) {
			return nil
		}
		corner := unit/cols*unitH/factor*stride + unit%cols*unitW/factor
		for i := range d.components {
			c := &d.components[i]
			if restarts {
				c.level = 0
			}
			for b := range c.across * c.down {
				if !c.readBlock(&r, c.plane[corner+b/c.across*c.height*stride+b%c.across*c.width:], stride) {
					return nil
				}
			}
		}
	}
	switch c := d.components; {
	case !r.expect(markerEnd):
		return nil
	case len(c) == 1:
		return &image.Gray{Pix: c[0].plane, Stride: stride, Rect: bounds}
	default:
		return &image.YCbCr{Y: c[0].plane, Cb: c[1].plane, Cr: c[2].plane, YStride: stride, CStride: stride, SubsampleRatio: image.YCbCrSubsampleRatio444, Rect: bounds}
	}
}
