package embedding

import (
	"encoding/binary"
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/transductive"
)

// A Record holds a photo's regions. Numbers are little-endian. It starts with the photo's width
// and height, as uint32. Each region then has:
//
//	192 bytes  its vector: dimension i in the low half of byte i, and 192+i in the high half; h stands for h-7.5
//	uint16     the inverse of that vector's length, in units of gainStep
//	uint16     its share of the photo's area, in 65,535ths
//	4 bytes    its left, top, right and bottom sides, in 255ths of the photo's
type Record []byte

const (
	clusters = 12
	// RegionCount is the number of regions in a record.
	RegionCount = 2*clusters - 1
	// RecordLen is a record's size in bytes.
	RecordLen = headLen + RegionCount*regionLen

	headLen, regionLen       = 8, Len/2 + 8
	gainAt, shareAt, sidesAt = Len / 2, Len/2 + 2, Len/2 + 4
	gainStep, middle         = 1.0 / (1 << 20), 7.5
	// levelsPerDeviation rounds Gaussian numbers to 16 levels with the least error.
	levelsPerDeviation = 3
)

// NewRecord finds the regions of a photo of that size, and keeps their vectors in a space.
func NewRecord(c *backbone.Cells, width, height int, space transductive.Space) Record {
	regions := Regions(c, clusters)
	x := kernel.NewMatrix(len(regions), Len)
	for i, region := range regions {
		copy(x.Row(i), region.Mean)
	}
	linear.UnitRows(x)
	z, order := space.Apply(x), binary.LittleEndian
	r := order.AppendUint32(order.AppendUint32(make([]byte, 0, RecordLen), uint32(width)), uint32(height))
	for i := range RegionCount {
		i = min(i, len(regions)-1)
		squares := 0.0
		round := func(x float32) byte {
			level := min(max(math.Round(float64(x)*math.Sqrt(Len)*levelsPerDeviation+middle), 0), 15)
			squares += (level - middle) * (level - middle)
			return byte(level)
		}
		for d := range Len / 2 {
			r = append(r, round(z.Row(i)[d])|round(z.Row(i)[Len/2+d])<<4)
		}
		r = order.AppendUint16(r, uint16(min(1/math.Sqrt(squares)/gainStep, math.MaxUint16)))
		r = order.AppendUint16(r, uint16(math.MaxUint16*regions[i].Cells/(c.Rows*c.Cols)))
		b := regions[i].Bounds
		r = append(r, byte(255*b.Min.X/c.Cols), byte(255*b.Min.Y/c.Rows), byte((255*b.Max.X+c.Cols-1)/c.Cols), byte((255*b.Max.Y+c.Rows-1)/c.Rows))
	}
	return r
}

func (r Record) region(i int) []byte { return r[headLen+i*regionLen:][:regionLen] }

func (r Record) gain(i int) float32 {
	return gainStep * float32(binary.LittleEndian.Uint16(r.region(i)[gainAt:]))
}

// Share returns the part of the photo that region i covers.
func (r Record) Share(i int) float64 {
	return float64(binary.LittleEndian.Uint16(r.region(i)[shareAt:])) / math.MaxUint16
}

// Box returns the bounds of region i, in whole pixels.
func (r Record) Box(i int) imaging.Box {
	var sides [4]float64
	for s, v := range r.region(i)[sidesAt:] {
		sides[s] = math.Round(float64(v) / 255 * float64(binary.LittleEndian.Uint32(r[4*(s%2):])))
	}
	return imaging.Box{X: sides[0], Y: sides[1], W: max(sides[2]-sides[0], 1), H: max(sides[3]-sides[1], 1)}
}

// unpack gives each level of region i a byte.
func (r Record) unpack(levels *[Len]byte, i int) {
	const halves = 0x0f0f0f0f0f0f0f0f
	packed := (*[Len / 2]byte)(r.region(i))
	for at := 0; at <= Len/2-8; at += 8 {
		word := binary.LittleEndian.Uint64(packed[at:])
		binary.LittleEndian.PutUint64(levels[at:], word&halves)
		binary.LittleEndian.PutUint64(levels[Len/2+at:], word>>4&halves)
	}
}

// Vector returns that of region i, which has unit length.
func (r Record) Vector(i int) []float32 {
	var levels [Len]byte
	r.unpack(&levels, i)
	v := make([]float32, Len)
	for d, level := range levels {
		v[d] = (float32(level) - middle) * r.gain(i)
	}
	return v
}

// Probe compares regions with one unit vector. It is for one goroutine at a time.
type Probe struct {
	vector []float32
	offset float32
	levels [Len]byte
}

// NewProbe returns the probe of a vector in the records' space.
func NewProbe(vector []float32) *Probe {
	p := &Probe{vector: vector}
	for _, x := range vector {
		p.offset += middle * x
	}
	return p
}

// Cosines returns that of each region.
func (p *Probe) Cosines(r Record) (cosines [RegionCount]float32) {
	for i := range cosines {
		r.unpack(&p.levels, i)
		cosines[i] = (kernel.DotBytes(p.vector, p.levels[:]) - p.offset) * r.gain(i)
	}
	return cosines
}
