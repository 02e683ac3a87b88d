package features

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// MarshalBinary returns the estimate, without the maps that it came from: the
// channels and the reach as uint32, then the mean and the covariances as float32,
// all little-endian.
func (b *Background) MarshalBinary() ([]byte, error) {
	c := b.estimate()
	if c == nil {
		return nil, errors.New("the background has seen no cells")
	}
	data := binary.LittleEndian.AppendUint32(nil, uint32(b.channels))
	data = binary.LittleEndian.AppendUint32(data, uint32(b.reach))
	return binary.Append(data, binary.LittleEndian, slices.Concat(c.mean, c.blocks.Data))
}

// UnmarshalBinary replaces b by an estimate from [Background.MarshalBinary]. Adding
// a map to it starts a new estimate.
func (b *Background) UnmarshalBinary(data []byte) error {
	const header, most = 8, 256
	malformed := errors.New("malformed background statistics")
	if len(data) < header {
		return malformed
	}
	c, r := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
	if c < 1 || c > most || r > most {
		return malformed
	}
	channels, reach := int(c), int(r)
	offsets := (2*reach + 1) * (reach + 1)
	if len(data)-header != 4*(channels+offsets*channels*channels) {
		return malformed
	}
	values := make([]float32, (len(data)-header)/4)
	if _, err := binary.Decode(data[header:], binary.LittleEndian, values); err != nil ||
		slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) < 1e6) }) {
		return malformed
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.channels, b.reach, b.tiles, b.sums, b.cells = channels, reach, nil, make([]uint64, channels), 0
	blocks := kernel.Matrix{Rows: offsets, Cols: channels * channels, Stride: channels * channels, Data: values[channels:]}
	b.covariances = &covariances{mean: values[:channels:channels], reach: reach, blocks: blocks}
	return nil
}
