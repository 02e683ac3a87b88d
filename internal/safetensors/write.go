package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
)

// Array is a tensor to be written.
type Array struct {
	name, kind string
	shape      []int
	floats     []float32
	bytes      []byte
}

// Floats returns an array of type F32.
func Floats(name string, shape []int, values []float32) Array {
	return Array{name: name, kind: "F32", shape: shape, floats: values}
}

// Bytes returns an array of type U8.
func Bytes(name string, shape []int, values []byte) Array {
	return Array{name: name, kind: "U8", shape: shape, bytes: values}
}

// Encode returns a file whose header starts with the metadata, a JSON object of strings, and
// goes on with the arrays in the order given. The data start at a multiple of 8.
func Encode(metadata json.RawMessage, arrays []Array) ([]byte, error) {
	pieces, err := Pieces(metadata, arrays)
	return slices.Concat(pieces...), err
}

// Pieces is [Encode] without a copy of the arrays of bytes. The first piece is the header.
func Pieces(metadata json.RawMessage, arrays []Array) ([][]byte, error) {
	header := append([]byte(`{"`+MetadataKey+`":`), metadata...)
	size, seen := int64(0), map[string]bool{}
	for _, a := range arrays {
		n := int64(len(a.floats) + len(a.bytes))
		switch {
		case a.name == MetadataKey:
			return nil, fmt.Errorf("a tensor cannot be called %q", a.name)
		case seen[a.name]:
			return nil, fmt.Errorf("two tensors are called %q", a.name)
		case !holds(a.shape, n):
			return nil, fmt.Errorf("tensor %q has shape %v but %d values", a.name, a.shape, n)
		}
		t := Tensor{Type: a.kind, Shape: append([]int{}, a.shape...), Offsets: [2]int64{size, size + n*widths[a.kind]}}
		member, err := json.Marshal(map[string]Tensor{a.name: t})
		if err != nil {
			return nil, err
		}
		header = append(append(header, ','), member[1:len(member)-1]...)
		size, seen[a.name] = t.Offsets[1], true
	}
	header = append(header, '}')
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	if len(header) > maxHeader {
		return nil, errLong
	}
	out := [][]byte{append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)}
	for _, a := range arrays {
		piece := slices.Grow(a.bytes, 4*len(a.floats))
		for _, v := range a.floats {
			piece = binary.LittleEndian.AppendUint32(piece, math.Float32bits(v))
		}
		out = append(out, piece)
	}
	return out, nil
}
