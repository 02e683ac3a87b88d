// Package tensors puts matrices and lists into a model container, and takes them out
// with their sizes checked. Both sides keep their first error for the end.
//
// It is the one way to store arrays: each is a named tensor. Everything else is the JSON
// of a wire type, which lives in its package's wire.go, tags every field, holds no
// runtime type, and is pinned by package wiretest.
package tensors

import (
	"cmp"
	"encoding"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/modelfile"
)

// Writer fills a file.
type Writer struct {
	modelfile.File
	err error
}

// NewWriter starts a file whose settings are the JSON of a value.
func NewWriter[S any](kind string, version int, settings S) *Writer {
	w := &Writer{File: modelfile.File{
		Kind: kind, Version: version, Floats: map[string]modelfile.Tensor[float32]{}, Bytes: map[string]modelfile.Tensor[uint8]{},
	}}
	w.Settings, w.err = json.Marshal(settings)
	return w
}

// Matrix adds a matrix whose rows have no gaps between them.
func (w *Writer) Matrix(name string, m kernel.Matrix) {
	w.Array(name, m.Data[:m.Rows*m.Cols], m.Rows, m.Cols)
}

// Vector adds a list of numbers.
func (w *Writer) Vector(name string, v []float32) { w.Array(name, v, len(v)) }

// Array adds numbers of any shape.
func (w *Writer) Array(name string, data []float32, shape ...int) {
	w.Floats[name] = modelfile.Tensor[float32]{Shape: shape, Data: data}
}

// ByteArray adds bytes of any shape.
func (w *Writer) ByteArray(name string, data []uint8, shape ...int) {
	w.Bytes[name] = modelfile.Tensor[uint8]{Shape: shape, Data: data}
}

// Rounded adds a matrix in 8 bits, with its rows' scales as NAME.scales.
func (w *Writer) Rounded(name string, m linear.Rounded) {
	w.ByteArray(name, m.Bytes, len(m.Scales), len(m.Bytes)/max(len(m.Scales), 1))
	w.Vector(name+".scales", m.Scales)
}

// Uint64s adds a list as bytes: a little-endian uint64 in each row.
func (w *Writer) Uint64s(name string, v []uint64) {
	data := make([]byte, 0, 8*len(v))
	for _, n := range v {
		data = binary.LittleEndian.AppendUint64(data, n)
	}
	w.ByteArray(name, data, len(v), 8)
}

// Ints adds a list of counts or positions, as bytes: a little-endian uint32 in each row.
func (w *Writer) Ints(name string, v []int) {
	data := make([]byte, 0, 4*len(v))
	for _, n := range v {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	w.ByteArray(name, data, len(v), 4)
}

// Binary adds a value in its own encoding.
func (w *Writer) Binary(name string, v encoding.BinaryMarshaler) {
	data, err := v.MarshalBinary()
	w.ByteArray(name, data, len(data))
	w.err = cmp.Or(w.err, err)
}

// Err returns the first failure.
func (w *Writer) Err() error { return w.err }

// Save writes the file, which is never left half written.
func (w *Writer) Save(path string) error {
	if w.err != nil {
		return fmt.Errorf("cannot write %s: %w", path, w.err)
	}
	return modelfile.Write(path, &w.File)
}

// Any stands for a size that is not known beforehand.
const Any = -1

// Reader takes a file apart. After a failure it returns blanks, of which a list of a
// fixed small size has that size.
type Reader struct {
	*modelfile.File
	name string
	err  error
}

// Open reads a file of a kind, and its settings.
func Open[S any](path, kind string, newestVersion int, settings *S) (*Reader, error) {
	f, err := modelfile.Read(path)
	if err != nil {
		return nil, err
	}
	return NewReader(path, f, kind, newestVersion, settings)
}

// NewReader is Open for a file that has been read.
func NewReader[S any](name string, f *modelfile.File, kind string, newestVersion int, settings *S) (*Reader, error) {
	if err := f.Expect(kind, newestVersion); err != nil {
		return nil, err
	}
	r := &Reader{File: f, name: name}
	r.Require(json.Unmarshal(f.Settings, settings) == nil, "the settings")
	return r, r.err
}

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Require fails the reading unless ok. It reports whether all has gone well so far.
func (r *Reader) Require(ok bool, what string) bool {
	if !ok && r.err == nil {
		r.err = fmt.Errorf("%s: damaged %s file: something is wrong with %s", r.name, r.Kind, what)
	}
	return r.err == nil
}

// Has reports whether there is a tensor of that name.
func (r *Reader) Has(name string) bool {
	return r.Floats[name].Shape != nil || r.Bytes[name].Shape != nil
}

func fits(shape []int, want ...int) bool {
	return slices.EqualFunc(shape, want, func(n, w int) bool { return n == w || w == Any })
}

func (r *Reader) floats(name string, shape ...int) (modelfile.Tensor[float32], bool) {
	t := r.Floats[name]
	finite := !slices.ContainsFunc(t.Data, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) })
	return t, r.Require(fits(t.Shape, shape...) && finite, name)
}

// Matrix returns a matrix of finite numbers, with at least one column.
func (r *Reader) Matrix(name string, rows, cols int) kernel.Matrix {
	t, ok := r.floats(name, rows, cols)
	if !ok || !r.Require(t.Shape[1] > 0, name) {
		return kernel.Matrix{}
	}
	return kernel.Matrix{Rows: t.Shape[0], Cols: t.Shape[1], Stride: t.Shape[1], Data: t.Data}
}

// Vector returns a list of n finite numbers.
func (r *Reader) Vector(name string, n int) []float32 {
	if t, ok := r.floats(name, n); ok {
		return t.Data
	}
	return blank[float32](n)
}

// Array returns finite numbers of a shape, or nil.
func (r *Reader) Array(name string, shape ...int) []float32 {
	if t, ok := r.floats(name, shape...); ok {
		return t.Data
	}
	return nil
}

// ByteArray returns bytes of a shape, or nil.
func (r *Reader) ByteArray(name string, shape ...int) []uint8 {
	if t := r.Bytes[name]; r.Require(fits(t.Shape, shape...), name) {
		return t.Data
	}
	return nil
}

// Rounded returns a matrix in 8 bits.
func (r *Reader) Rounded(name string, rows, cols int) linear.Rounded {
	data := r.ByteArray(name, rows, cols)
	if r.err != nil {
		return linear.Rounded{}
	}
	return linear.Rounded{Bytes: data, Scales: r.Vector(name+".scales", r.Bytes[name].Shape[0])}
}

// Uint64s returns a list of n numbers, or nil.
func (r *Reader) Uint64s(name string, n int) (v []uint64) {
	for row := range slices.Chunk(r.ByteArray(name, n, 8), 8) {
		v = append(v, binary.LittleEndian.Uint64(row))
	}
	return v
}

// Ints returns a list of n numbers below a limit.
func (r *Reader) Ints(name string, n, limit int) []int {
	t := r.Bytes[name]
	if !r.Require(fits(t.Shape, n, 4), name) {
		return blank[int](n)
	}
	v := make([]int, t.Shape[0])
	for i := range v {
		if v[i] = int(binary.LittleEndian.Uint32(t.Data[4*i:])); !r.Require(v[i] < limit, name) {
			return blank[int](n)
		}
	}
	return v
}

func blank[T int | float32](n int) []T { return make([]T, min(max(n, 0), 16)) }

// Binary fills a value from its own encoding.
func (r *Reader) Binary(name string, v encoding.BinaryUnmarshaler) {
	r.Require(v.UnmarshalBinary(r.Bytes[name].Data) == nil, name)
}

// PutJSON adds a value as the bytes of its JSON.
func PutJSON[T any](w *Writer, name string, v T) {
	data, err := json.Marshal(v)
	w.ByteArray(name, data, len(data))
	w.err = cmp.Or(w.err, err)
}

// GetJSON returns what PutJSON added.
func GetJSON[T any](r *Reader, name string) (v T) {
	r.Require(json.Unmarshal(r.Bytes[name].Data, &v) == nil, name)
	return v
}
