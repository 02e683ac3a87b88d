package describe

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// MarshalBinary returns the length of a JSON object as uint32, that object, and the
// patch filters as float32, all little-endian.
func (d *Descriptor) MarshalBinary() ([]byte, error) {
	text, err := json.Marshal(wireRecipe(d.recipe))
	if err != nil {
		return nil, err
	}
	data := append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...)
	return binary.Append(data, binary.LittleEndian, d.dictionary.Data)
}

// UnmarshalBinary replaces d by a descriptor from [Descriptor.MarshalBinary].
func (d *Descriptor) UnmarshalBinary(data []byte) error {
	malformed := errors.New("malformed descriptor")
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return malformed
	}
	end, stored := 4+int(binary.LittleEndian.Uint32(data)), wireRecipe{}
	if json.Unmarshal(data[4:end], &stored) != nil {
		return malformed
	}
	read := Descriptor{recipe: recipe(stored)}
	if err := read.recipe.check(); err != nil {
		return err
	}
	rest, width := data[end:], read.patchLen()
	if len(rest)%(4*width) != 0 || (len(rest) > 0) != slices.Contains(read.recipe.Blocks, "patches") {
		return malformed
	}
	read.dictionary = kernel.NewMatrix(len(rest)/(4*width), width)
	if _, err := binary.Decode(rest, binary.LittleEndian, read.dictionary.Data); err != nil ||
		slices.ContainsFunc(read.dictionary.Data, func(x float32) bool { return !(math.Abs(float64(x)) < 1e6) }) {
		return malformed
	}
	read.measure()
	*d = read
	return nil
}
