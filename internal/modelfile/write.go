package modelfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/atomicfile"
)

// Write stores f at path, which is never left half written.
func Write(path string, f *File) error {
	data, err := Encode(f)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Encode returns the bytes that [Write] stores.
func Encode(f *File) ([]byte, error) {
	meta, err := f.encodeMetadata()
	if err != nil {
		return nil, err
	}
	header := append([]byte(`{"`+metadataKey+`":`), meta...)
	size := 0
	describe := func(name, dtype string, shape []int, n, width int) error {
		if name == metadataKey {
			return fmt.Errorf("a tensor cannot be called %q", name)
		}
		if !holds(shape, n) {
			return fmt.Errorf("tensor %q has shape %v but %d values", name, shape, n)
		}
		member, err := json.Marshal(map[string]entry{name: {dtype, append([]int{}, shape...), [2]int{size, size + n*width}}})
		if err != nil {
			return err
		}
		header = append(append(header, ','), member[1:len(member)-1]...)
		size += n * width
		return nil
	}
	floatNames, byteNames := slices.Sorted(maps.Keys(f.Floats)), slices.Sorted(maps.Keys(f.Bytes))
	for _, name := range floatNames {
		if err := describe(name, "F32", f.Floats[name].Shape, len(f.Floats[name].Data), 4); err != nil {
			return nil, err
		}
	}
	for _, name := range byteNames {
		if _, twice := f.Floats[name]; twice {
			return nil, fmt.Errorf("two tensors are called %q", name)
		}
		if err := describe(name, "U8", f.Bytes[name].Shape, len(f.Bytes[name].Data), 1); err != nil {
			return nil, err
		}
	}
	header = append(header, '}')
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	if len(header) > maxHeader {
		return nil, errors.New("the header is over the limit of 100 MB")
	}

	out := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+len(header)+size), uint64(len(header)))
	out = append(out, header...)
	for _, name := range floatNames {
		for _, v := range f.Floats[name].Data {
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(v))
		}
	}
	for _, name := range byteNames {
		out = append(out, f.Bytes[name].Data...)
	}
	copy(out[checksumStart:], checksum(out))
	return out, nil
}

func (f *File) encodeMetadata() ([]byte, error) {
	if f.Kind == "" || f.Version < 1 {
		return nil, errors.New("a stored file needs a kind and a version")
	}
	if len(f.Classes) > maxClasses {
		return nil, fmt.Errorf("%d classes is over the limit of 20,000", len(f.Classes))
	}
	classes, err := json.Marshal(append([]string{}, f.Classes...))
	if err != nil {
		return nil, err
	}
	groups, err := json.Marshal(append([][]string{}, f.Groups...))
	if err != nil {
		return nil, err
	}
	settings := []byte("{}")
	if len(f.Settings) > 0 {
		if settings, err = json.Marshal(f.Settings); err != nil {
			return nil, fmt.Errorf("settings: %w", err)
		}
	}
	return json.Marshal(metadata{
		Checksum: blankChecksum(), Format: formatName, Kind: f.Kind, Version: f.Version,
		Classes: string(classes), Groups: string(groups), Settings: string(settings),
	})
}
