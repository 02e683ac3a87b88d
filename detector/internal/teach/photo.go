package teach

import (
	"encoding/binary"
	"math"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/kernel"
)

// photo is all that is kept of a prepared one. Nothing changes it.
//
// In the cache it is, little-endian: the numbers of boxes and of detections, as uint32; a record for
// each of either; and each box's descriptor, as bytes around 128.
type photo struct {
	file teaching.File
	// boxes are the head's, and found the base model's detections.
	boxes, found records
	descriptors  []uint8
	channels     int
}

// records holds six float32 for each box: its place in the whole photo, and then either the logarithm of
// its objectness and its support, or its score and its class.
type records []byte

const recordSize, headerSize = 6 * 4, 8

func (r records) len() int { return len(r) / recordSize }

func (r records) at(i, field int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(r[i*recordSize+4*field:]))
}

func (r records) box(i int) imaging.Box {
	return imaging.Box{X: float64(r.at(i, 0)), Y: float64(r.at(i, 1)), W: float64(r.at(i, 2)), H: float64(r.at(i, 3))}
}

func (r records) rating(i int) float32 { return r.at(i, 4) }
func (r records) number(i int) int     { return int(r.at(i, 5)) }

func appendRecord(dst []byte, b imaging.Box, rating float32, number int) []byte {
	for _, v := range [...]float32{float32(b.X), float32(b.Y), float32(b.W), float32(b.H), rating, float32(number)} {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(v))
	}
	return dst
}

// encode scales the boxes by across and down.
func encode(proposals []boxhead.Proposal, descriptors kernel.Matrix, found []suppress.Found, across, down float64) []byte {
	content := make([]byte, headerSize, headerSize+(len(proposals)+len(found))*recordSize+len(proposals)*descriptors.Cols)
	binary.LittleEndian.PutUint32(content, uint32(len(proposals)))
	binary.LittleEndian.PutUint32(content[4:], uint32(len(found)))
	for _, p := range proposals {
		content = appendRecord(content, p.Box.Scale(across, down), network.LogObjectness(p), p.Support)
	}
	for _, f := range found {
		content = appendRecord(content, f.Box.Scale(across, down), float32(f.Score), f.Class)
	}
	scale := network.ByteScale(descriptors.Cols)
	for i := range proposals {
		for _, x := range descriptors.Row(i) {
			content = append(content, uint8(stats.Clamp(128.5+scale*x, 0, 255)))
		}
	}
	return content
}

// decode returns nil for content that is not a photo's.
func decode(content []byte, channels, classes int) *photo {
	if len(content) < headerSize {
		return nil
	}
	boxes, found := int64(binary.LittleEndian.Uint32(content)), int64(binary.LittleEndian.Uint32(content[4:]))
	if content = content[headerSize:]; int64(len(content)) != (boxes+found)*recordSize+boxes*int64(channels) {
		return nil
	}
	middle, end := boxes*recordSize, (boxes+found)*recordSize
	p := &photo{boxes: content[:middle], found: content[middle:end], descriptors: content[end:], channels: channels}
	for i := range p.found.len() {
		if c := p.found.number(i); c < 0 || c >= classes {
			return nil
		}
	}
	return p
}

func (p *photo) proposal(i int) boxhead.Proposal {
	return boxhead.Proposal{Box: p.boxes.box(i), Objectness: float32(math.Exp(float64(p.boxes.rating(i)))), Support: p.boxes.number(i)}
}

func (p *photo) bytes(i int) []uint8 { return p.descriptors[i*p.channels:][:p.channels] }

// descriptor sets dst to that of a box, and returns it.
func (p *photo) descriptor(dst []float32, i int) []float32 {
	step := 1 / network.ByteScale(p.channels)
	for k := range dst {
		dst[k] = -128 * step
	}
	kernel.AxpyBytes(dst, step, p.bytes(i))
	return dst
}

// unpack returns its boxes as the matcher takes them.
func (p *photo) unpack() ([]boxhead.Proposal, kernel.Matrix) {
	proposals, descriptors := make([]boxhead.Proposal, p.boxes.len()), kernel.NewMatrix(p.boxes.len(), p.channels)
	for i := range proposals {
		proposals[i] = p.proposal(i)
		p.descriptor(descriptors.Row(i), i)
	}
	return proposals, descriptors
}

// nearest returns the box that overlaps another most, and their IoU.
func (p *photo) nearest(box imaging.Box) (row int, iou float64) {
	for i := range p.boxes.len() {
		if own := p.boxes.box(i).IoU(box); own > iou {
			row, iou = i, own
		}
	}
	return row, iou
}
