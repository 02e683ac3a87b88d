package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/hierdet/hdet/internal/safetensors"
)

var (
	errForeign = errors.New("not a file written by hdet")
	errNewer   = errors.New("install a newer hdet")
)

// Read loads the file at path and verifies it. Errors start with the path.
func Read(path string) (*File, error) { return read(path, new(bytes.Buffer), false) }

// ReadInto is [Read] for a caller that is soon done with the tensors of bytes, which then lie in its buffer.
func ReadInto(path string, buffer *bytes.Buffer) (*File, error) { return read(path, buffer, true) }

func read(path string, buffer *bytes.Buffer, sharing bool) (*File, error) {
	err := slurp(path, buffer)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f, err := decode(buffer.Bytes(), sharing)
	return named(path, f, err)
}

// slurp reads a file, unless its first bytes show that it is something else.
func slurp(path string, data *bytes.Buffer) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data.Reset()
	if _, err := data.ReadFrom(io.LimitReader(f, int64(checksumEnd))); err != nil {
		return err
	}
	if err := recognise(data.Bytes()); err != nil {
		return err
	}
	if info, err := f.Stat(); err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = data.ReadFrom(f)
	return err
}

// Decode is [Read] for a file's content; name stands for it in messages. The
// result shares no memory with data.
func Decode(name string, data []byte) (*File, error) {
	if err := recognise(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f, err := decode(data, false)
	return named(name, f, err)
}

// named gives a file, or the failure to decode it, its name.
func named(name string, f *File, err error) (*File, error) {
	if errors.Is(err, errForeign) || errors.Is(err, errNewer) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: the file is damaged (%w); copy it again, or train again", name, err)
	}
	f.name = name
	return f, nil
}

func recognise(data []byte) error {
	switch {
	case len(data) == 0:
		return errors.New("the file is empty")
	case safetensors.IsPointer(data):
		return safetensors.ErrPointer
	case len(data) < checksumStart || string(data[8:checksumStart]) != checksumPrefix:
		return errForeign
	}
	return nil
}

func decode(data []byte, sharing bool) (*File, error) {
	if len(data) < checksumEnd {
		return nil, errors.New("it is cut short")
	}
	stored, meta, err := readHeader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	if meta.Checksum != checksum(data) {
		return nil, errors.New("its checksum does not match")
	}
	if sharing {
		return unpack(stored, meta, func(t safetensors.Tensor) ([]byte, error) { return stored.BytesWithin(data, t) })
	}
	return unpack(stored, meta, stored.Bytes)
}

func readHeader(r io.ReaderAt, size int64) (stored *safetensors.File, meta metadata, err error) {
	if stored, err = safetensors.Open(r, size); err != nil {
		return nil, meta, err
	}
	if json.Unmarshal(stored.Metadata, &meta) != nil {
		return nil, meta, errors.New("its header cannot be read")
	}
	if meta.Format != formatName {
		return nil, meta, errForeign
	}
	return stored, meta, nil
}

// unpack reads the tensors that stored lists.
func unpack(stored *safetensors.File, meta metadata, bytesOf func(safetensors.Tensor) ([]byte, error)) (_ *File, err error) {
	f := &File{
		Kind: meta.Kind, Version: meta.Version, Settings: json.RawMessage(meta.Settings), InParts: meta.Parts != "",
		Floats: map[string]Tensor[float32]{}, Bytes: map[string]Tensor[uint8]{},
	}
	if f.Kind == "" || f.Version < 1 || !json.Valid(f.Settings) ||
		json.Unmarshal([]byte(meta.Classes), &f.Classes) != nil || json.Unmarshal([]byte(meta.Groups), &f.Groups) != nil {
		return nil, errors.New("its metadata cannot be read")
	}
	if len(f.Classes) > maxClasses {
		return nil, fmt.Errorf("%d classes is over the limit of 20,000", len(f.Classes))
	}
	for _, t := range stored.Tensors {
		switch t.Type {
		case "U8":
			tensor := Tensor[uint8]{Shape: t.Shape}
			tensor.Data, err = bytesOf(t)
			f.Bytes[t.Name] = tensor
		case "F32":
			tensor := Tensor[float32]{Shape: t.Shape}
			tensor.Data, err = stored.Floats([]float32{}, t)
			f.Floats[t.Name] = tensor
		default:
			// The checksum matches, so the type was written on purpose.
			err = fmt.Errorf("tensor %q is of type %q, which this hdet cannot read; %w", t.Name, t.Type, errNewer)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}
