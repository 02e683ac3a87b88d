// Package matfile reads MATLAB files of version 5, which MATLAB writes under the
// options -v6 and -v7: numeric, logical and character arrays, cells, structs and
// struct arrays, compressed or not, in either byte order.
//
// Elements are numbered from 0 in MATLAB's order, the first index running fastest.
// Every method of [Value] accepts nil, which is what a missing field or element
// gives, so a path can be followed first and checked once:
//
//	name, ok := file.Field("D").At(3).Field("annotation").Field("filename").Text()
package matfile

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
)

// Kind is what an array holds.
type Kind uint8

// The kinds of array.
const (
	// Other is a missing value, or one that is skipped: a sparse or complex array,
	// an object or a function handle.
	Other Kind = iota
	// Numeric is any real numeric or logical array.
	Numeric
	Char
	Cell
	Struct
)

// Value is a MATLAB array.
type Value struct {
	kind      Kind
	storage   dataType
	bigEndian bool
	dims      []int
	data      []byte
	fields    []string
	items     []Value // cells, or the fields of each element in turn
}

// Kind returns what the array holds.
func (v *Value) Kind() Kind {
	if v == nil {
		return Other
	}
	return v.kind
}

// Dims returns the array's size along each dimension. The caller must not change it.
func (v *Value) Dims() []int {
	if v == nil {
		return nil
	}
	return v.dims
}

// Len returns the number of elements. It is 0 for a struct array without fields,
// whose size nothing in the file bears out.
func (v *Value) Len() int {
	switch v.Kind() {
	case Numeric, Char:
		return len(v.data) / v.storage.size()
	case Cell:
		return len(v.items)
	case Struct:
		return len(v.items) / max(1, len(v.fields))
	}
	return 0
}

// At returns the content of cell i, or element i of a struct array, or else nil.
func (v *Value) At(i int) *Value {
	switch {
	case i < 0 || i >= v.Len():
		return nil
	case v.kind == Cell:
		return &v.items[i]
	case v.kind == Struct:
		n := len(v.fields)
		return &Value{kind: Struct, dims: scalarDims, fields: v.fields, items: v.items[i*n : (i+1)*n]}
	}
	return nil
}

// Fields returns the names of a struct's fields. The caller must not change them.
func (v *Value) Fields() []string {
	if v == nil {
		return nil
	}
	return v.fields
}

// Field returns a field of a struct's first element, or nil.
func (v *Value) Field(name string) *Value {
	if i := slices.Index(v.Fields(), name); i >= 0 && i < len(v.items) {
		return &v.items[i]
	}
	return nil
}

// Floats returns the elements of a numeric array, or nil.
func (v *Value) Floats() []float64 {
	if v.Kind() != Numeric {
		return nil
	}
	numbers := make([]float64, v.Len())
	for i := range numbers {
		numbers[i] = v.number(i)
	}
	return numbers
}

// Float returns the number in a numeric array of one element.
func (v *Value) Float() (x float64, ok bool) {
	if v.Kind() != Numeric || v.Len() != 1 {
		return 0, false
	}
	return v.number(0), true
}

// Text returns the content of a character array, with a newline between its rows.
func (v *Value) Text() (text string, ok bool) {
	if v.Kind() != Char {
		return "", false
	}
	var letters []rune
	if v.storage == typeUTF8 {
		letters = []rune(string(v.data))
	} else {
		letters = make([]rune, v.Len())
		for i := range letters {
			letters[i] = rune(int64(v.number(i)))
		}
	}
	rows := v.dims[0]
	if rows < 2 || len(letters) < rows {
		rows = 1
	}
	lines := make([]string, rows)
	for r := range lines {
		var units []uint16
		for i := r; i < len(letters); i += rows {
			if utf16.IsSurrogate(letters[i]) {
				units = append(units, uint16(letters[i]))
			} else {
				units = utf16.AppendRune(units, letters[i])
			}
		}
		lines[r] = string(utf16.Decode(units))
	}
	return strings.Join(lines, "\n"), true
}

func (v *Value) number(i int) float64 {
	size := v.storage.size()
	var word [8]byte
	copy(word[:], v.data[i*size:(i+1)*size])
	if v.bigEndian {
		slices.Reverse(word[:size])
	}
	bits := binary.LittleEndian.Uint64(word[:])
	switch v.storage {
	case typeInt8, typeInt16, typeInt32, typeInt64:
		unused := 64 - 8*size
		return float64(int64(bits<<unused) >> unused)
	case typeSingle:
		return float64(math.Float32frombits(uint32(bits)))
	case typeDouble:
		return math.Float64frombits(bits)
	}
	return float64(bits)
}
