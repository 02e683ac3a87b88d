package modelfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/safetensors"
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
	var arrays []safetensors.Array
	for _, name := range slices.Sorted(maps.Keys(f.Floats)) {
		arrays = append(arrays, safetensors.Floats(name, f.Floats[name].Shape, f.Floats[name].Data))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Bytes)) {
		arrays = append(arrays, safetensors.Bytes(name, f.Bytes[name].Shape, f.Bytes[name].Data))
	}
	out, err := safetensors.Encode(meta, arrays)
	if err != nil {
		return nil, err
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
	meta := metadata{
		Checksum: blankChecksum(), Format: formatName, Kind: f.Kind, Version: f.Version,
		Classes: string(classes), Groups: string(groups), Settings: string(settings),
	}
	if f.InParts {
		parts, err := json.Marshal(f.partSums(meta))
		if err != nil {
			return nil, err
		}
		meta.Parts = string(parts)
	}
	return json.Marshal(meta)
}
