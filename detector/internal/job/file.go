package job

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/tensors"
)

// A checkpoint is a model container whose one tensor is the CBOR of a wire value. Its
// keys come from the fields' json tags.
const (
	Kind    = "training-checkpoint"
	Version = 2

	valueTensor = "cbor"
)

// buffers spare each of a pass's many files the fresh memory, whose first touch costs more than the file.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Save writes a wire value as a checkpoint.
func Save[T any](path string, value T) error {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if err := cbor.MarshalToBuffer(value, buffer); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	w := tensors.NewWriter(Kind, Version, struct{}{})
	w.ByteArray(valueTensor, buffer.Bytes(), buffer.Len())
	return w.Save(path)
}

// Load reads what Save wrote. A missing file is no error, but gives false.
func Load[T any](path string) (value T, found bool, _ error) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	f, err := modelfile.ReadInto(path, buffer)
	if errors.Is(err, fs.ErrNotExist) {
		return value, false, nil
	}
	if err == nil {
		err = f.Expect(Kind, Version)
	}
	if err == nil {
		if err = decode(f.Bytes[valueTensor].Data, &value); err != nil {
			err = fmt.Errorf("%s: damaged %s file: %w", path, Kind, err)
		}
	}
	if err != nil {
		return value, false, fmt.Errorf("%w (delete it to redo its work)", err)
	}
	return value, true, nil
}

// decode takes lists of any length, and file names in any encoding.
func decode[T any](data []byte, value *T) error {
	mode, err := cbor.DecOptions{MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	if err != nil {
		return err
	}
	return mode.Unmarshal(data, value)
}
