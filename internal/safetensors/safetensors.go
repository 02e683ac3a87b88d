// Package safetensors reads and writes the safetensors format: eight bytes that give the
// header's length, a JSON header, and the tensors' little-endian, row-major data with no gaps.
//
// Errors say what is wrong with "it", for the caller to put after the file's name.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"
)

const (
	// MetadataKey is the header's one member that is not a tensor.
	MetadataKey = "__metadata__"
	maxHeader   = 100_000_000 // the limit of the format
)

var (
	// ErrForeign is the error for a file of another format.
	ErrForeign = errors.New("it is not a safetensors file")
	// ErrPointer is the error for what Git leaves in place of a large file.
	ErrPointer = errors.New("a Git LFS pointer, not the file itself; run `git lfs pull`")

	errCut    = errors.New("it is cut short")
	errHeader = errors.New("its header cannot be read")
	errLong   = errors.New("its header is over the limit of 100 MB")
)

// Tensor describes one array of a file.
type Tensor struct {
	Name  string `json:"-"`
	Type  string `json:"dtype"`
	Shape []int  `json:"shape"`
	// Offsets bound its bytes, counted from the end of the header.
	Offsets [2]int64 `json:"data_offsets"`
}

// File is a header, and the way to the data. Goroutines may share it.
type File struct {
	Metadata json.RawMessage
	// Tensors are in the order of their data.
	Tensors []Tensor

	data *io.SectionReader
}

// IsPointer reports whether a file that starts with head is a Git LFS pointer.
func IsPointer(head []byte) bool { return bytes.HasPrefix(head, []byte("version https://git-lfs")) }

// Open reads the header of a file of the given size, and checks that the tensors tile the rest.
// Because they cannot overlap, reading them all allocates in step with the file's size.
func Open(r io.ReaderAt, size int64) (*File, error) {
	head := make([]byte, min(size, 32))
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, size), head); err != nil {
		return nil, err
	}
	switch {
	case size == 0:
		return nil, errors.New("it is empty")
	case IsPointer(head):
		return nil, ErrPointer
	case size <= 8 || head[8] != '{':
		return nil, ErrForeign
	}
	length := binary.LittleEndian.Uint64(head)
	if length > uint64(size-8) {
		return nil, errCut
	} else if length > maxHeader {
		return nil, errLong
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(io.NewSectionReader(r, 8, size-8), text); err != nil {
		return nil, err
	}
	var header map[string]json.RawMessage
	if json.Unmarshal(text, &header) != nil {
		return nil, errHeader
	}
	start := 8 + int64(length)
	f := &File{Metadata: header[MetadataKey], data: io.NewSectionReader(r, start, size-start)}
	delete(header, MetadataKey)
	for name, raw := range header {
		t := Tensor{Name: name}
		if json.Unmarshal(raw, &t) != nil {
			return nil, errHeader
		}
		f.Tensors = append(f.Tensors, t)
	}
	if err := f.checkLayout(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) checkLayout() error {
	slices.SortFunc(f.Tensors, func(a, b Tensor) int {
		return cmp.Or(slices.Compare(a.Offsets[:], b.Offsets[:]), cmp.Compare(a.Name, b.Name))
	})
	end := int64(0)
	for _, t := range f.Tensors {
		if t.Offsets[0] != end || t.Offsets[1] < end {
			return fmt.Errorf("tensor %q is out of place", t.Name)
		}
		end = t.Offsets[1]
	}
	if end > f.data.Size() {
		return errCut
	} else if end < f.data.Size() {
		return errors.New("it is longer than its header says")
	}
	return nil
}

// widths gives the bytes of a value, for the types that can be read.
var widths = map[string]int64{"U8": 1, "F16": 2, "BF16": 2, "F32": 4}

func (t Tensor) size() int64 { return t.Offsets[1] - t.Offsets[0] }

// fits fails unless t's bytes are values of the given width that fill its shape.
func (t Tensor) fits(width int64) error {
	if t.size()%width != 0 || !holds(t.Shape, t.size()/width) {
		return fmt.Errorf("tensor %q of type %q and shape %v cannot be %d bytes", t.Name, t.Type, t.Shape, t.size())
	}
	return nil
}

// CheckFloats reports what would keep [File.Floats] from reading t.
func (t Tensor) CheckFloats() error {
	if widths[t.Type] < 2 {
		return fmt.Errorf("tensor %q is of type %q, not F32, F16 or BF16", t.Name, t.Type)
	}
	return t.fits(widths[t.Type])
}

// holds reports whether the product of shape is n, without overflowing.
func holds(shape []int, n int64) bool {
	product := 1.0
	for _, d := range shape {
		if d < 0 {
			return false
		}
		product *= float64(d)
	}
	return product == float64(n)
}

func (f *File) reader(t Tensor) io.Reader { return io.NewSectionReader(f.data, t.Offsets[0], t.size()) }

// Bytes returns the values of one of f's tensors of type U8.
func (f *File) Bytes(t Tensor) ([]byte, error) {
	if err := t.fits(1); err != nil {
		return nil, err
	}
	data := make([]byte, t.size())
	_, err := io.ReadFull(f.reader(t), data)
	return data, err
}

// BytesWithin is [File.Bytes] without a copy, given all that f was opened on.
func (f *File) BytesWithin(file []byte, t Tensor) ([]byte, error) {
	_, start, _ := f.data.Outer()
	return file[start+t.Offsets[0] : start+t.Offsets[1]], t.fits(1)
}

// Floats appends the values of one of f's tensors to dst.
func (f *File) Floats(dst []float32, t Tensor) ([]float32, error) {
	if err := t.CheckFloats(); err != nil {
		return nil, err
	}
	width := int(widths[t.Type])
	left := int(t.size()) / width
	dst = slices.Grow(dst, left)
	if t.Type == "F32" && binary.NativeEndian.Uint16([]byte{1, 0}) == 1 { // the bytes are the values
		room := dst[len(dst):][:left]
		_, err := io.ReadFull(f.reader(t), unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(room))), t.size()))
		return dst[:len(dst)+left], err
	}
	r, buffer := f.reader(t), make([]byte, min(t.size(), 1<<16))
	for left > 0 {
		n := min(left, len(buffer)/width)
		if _, err := io.ReadFull(r, buffer[:n*width]); err != nil {
			return nil, err
		}
		decode(dst[len(dst):][:n], buffer, t.Type)
		dst, left = dst[:len(dst)+n], left-n
	}
	return dst, nil
}

func decode(dst []float32, raw []byte, kind string) {
	switch kind {
	case "F32":
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case "BF16":
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	default:
		for i := range dst {
			dst[i] = fromHalf(binary.LittleEndian.Uint16(raw[2*i:]))
		}
	}
}

// fromHalf converts IEEE 754's binary16.
func fromHalf(h uint16) float32 {
	bits := uint32(h&0x8000)<<16 | uint32(h&0x7fff)<<13
	if h&0x7c00 == 0x7c00 {
		return math.Float32frombits(bits | 0x7f800000)
	}
	return math.Float32frombits(bits) * 0x1p112 // the difference of the exponents' biases
}
