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
	pieces, err := f.encode()
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		for _, piece := range pieces {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// Encode returns the bytes that [Write] stores.
func Encode(f *File) ([]byte, error) {
	pieces, err := f.encode()
	return slices.Concat(pieces...), err
}

func (f *File) encode() ([][]byte, error) {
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
	out, err := safetensors.Pieces(meta, arrays)
	if err != nil {
		return nil, err
	}
	copy(out[0][checksumStart:], checksum(out[0], out[1:]...))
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
