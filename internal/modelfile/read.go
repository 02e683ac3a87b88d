package modelfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
)

var (
	errForeign = errors.New("not a file written by hdet")
	errNewer   = errors.New("install a newer hdet")
)

// Read loads the file at path and verifies it. Errors start with the path.
func Read(path string) (*File, error) {
	data, err := slurp(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Decode(path, data)
}

// slurp reads a file, unless its first bytes show that it is something else.
func slurp(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(f, int64(checksumEnd))); err != nil {
		return nil, err
	}
	if err := recognise(data.Bytes()); err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = data.ReadFrom(f)
	return data.Bytes(), err
}

// Decode is [Read] for a file's content; name stands for it in messages. The
// result shares no memory with data.
func Decode(name string, data []byte) (*File, error) {
	if err := recognise(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f, err := decode(data)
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
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		return errors.New("a Git LFS pointer, not the file itself; run `git lfs pull`")
	case len(data) < checksumStart || string(data[8:checksumStart]) != checksumPrefix:
		return errForeign
	}
	return nil
}

func decode(data []byte) (*File, error) {
	length := binary.LittleEndian.Uint64(data)
	if len(data) < checksumEnd || length > uint64(len(data)-8) {
		return nil, errors.New("it is cut short")
	}
	if length > maxHeader {
		return nil, errors.New("its header is over the limit of 100 MB")
	}
	var header map[string]json.RawMessage
	var meta metadata
	if json.Unmarshal(data[8:8+length], &header) != nil || json.Unmarshal(header[metadataKey], &meta) != nil {
		return nil, errors.New("its header cannot be read")
	}
	if meta.Format != formatName {
		return nil, errForeign
	}
	delete(header, metadataKey)
	body := data[8+length:]
	tensors, err := layout(header, len(body))
	if err != nil {
		return nil, err
	}
	if meta.Checksum != checksum(data) {
		return nil, errors.New("its checksum does not match")
	}

	f := &File{
		Kind: meta.Kind, Version: meta.Version, Settings: json.RawMessage(meta.Settings),
		Floats: map[string]Tensor[float32]{}, Bytes: map[string]Tensor[uint8]{},
	}
	if f.Kind == "" || f.Version < 1 || !json.Valid(f.Settings) ||
		json.Unmarshal([]byte(meta.Classes), &f.Classes) != nil || json.Unmarshal([]byte(meta.Groups), &f.Groups) != nil {
		return nil, errors.New("its metadata cannot be read")
	}
	if len(f.Classes) > maxClasses {
		return nil, fmt.Errorf("%d classes is over the limit of 20,000", len(f.Classes))
	}
	for _, t := range tensors {
		raw := body[t.Offsets[0]:t.Offsets[1]]
		switch {
		case t.Type == "U8" && holds(t.Shape, len(raw)):
			f.Bytes[t.name] = Tensor[uint8]{Shape: t.Shape, Data: bytes.Clone(raw)}
		case t.Type == "F32" && len(raw)%4 == 0 && holds(t.Shape, len(raw)/4):
			values := make([]float32, len(raw)/4)
			for i := range values {
				values[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
			}
			f.Floats[t.name] = Tensor[float32]{Shape: t.Shape, Data: values}
		case t.Type != "U8" && t.Type != "F32":
			// The checksum matches, so the type was written on purpose.
			return nil, fmt.Errorf("tensor %q is of type %q, which this hdet cannot read; %w", t.name, t.Type, errNewer)
		default:
			return nil, fmt.Errorf("tensor %q of type %q and shape %v cannot be %d bytes", t.name, t.Type, t.Shape, len(raw))
		}
	}
	return f, nil
}

type namedEntry struct {
	name string
	entry
}

// layout checks that the tensors tile a body of the given size. Because they
// cannot overlap, decoding allocates no more than the file's size.
func layout(header map[string]json.RawMessage, size int) ([]namedEntry, error) {
	tensors := make([]namedEntry, 0, len(header))
	for name, raw := range header {
		t := namedEntry{name: name}
		if json.Unmarshal(raw, &t.entry) != nil {
			return nil, errors.New("its header cannot be read")
		}
		tensors = append(tensors, t)
	}
	slices.SortFunc(tensors, func(a, b namedEntry) int {
		return cmp.Or(slices.Compare(a.Offsets[:], b.Offsets[:]), cmp.Compare(a.name, b.name))
	})
	end := 0
	for _, t := range tensors {
		if t.Offsets[0] != end || t.Offsets[1] < end {
			return nil, fmt.Errorf("tensor %q is out of place", t.name)
		}
		end = t.Offsets[1]
	}
	if end > size {
		return nil, errors.New("it is cut short")
	}
	if end < size {
		return nil, errors.New("it is longer than its header says")
	}
	return tensors, nil
}
