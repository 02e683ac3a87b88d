// Package mattest writes MATLAB files of version 5 for tests.
package mattest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode/utf16"
)

// Array is a MATLAB array, not yet named.
type Array struct {
	class uint32
	dims  []int
	body  []byte
}

// Field is a named array: a field of a struct, or a variable of a file.
type Field struct {
	Name  string
	Value Array
}

// Record is one element of a struct array.
type Record []Field

// With returns the record with one more field.
func (r Record) With(name string, value Array) Record {
	return append(slices.Clip(r), Field{name, value})
}

var order = binary.LittleEndian

func element(dataType uint32, data []byte) []byte {
	b := append(order.AppendUint32(order.AppendUint32(nil, dataType), uint32(len(data))), data...)
	return append(b, make([]byte, -len(b)&7)...)
}

func integers(values ...int) (b []byte) {
	for _, v := range values {
		b = order.AppendUint32(b, uint32(v))
	}
	return b
}

func (a Array) named(name string) []byte {
	return element(14, slices.Concat(element(6, integers(int(a.class), 0)), element(5, integers(a.dims...)), element(1, []byte(name)), a.body))
}

// Shaped returns the array with other dimensions, whether or not they fit its content.
func (a Array) Shaped(dims ...int) Array {
	a.dims = dims
	return a
}

// Numbers returns a row of doubles.
func Numbers(values ...float64) Array {
	var b []byte
	for _, v := range values {
		b = order.AppendUint64(b, math.Float64bits(v))
	}
	return Array{6, []int{1, len(values)}, element(9, b)}
}

// Text returns a row of characters.
func Text(s string) Array {
	var b []byte
	for _, u := range utf16.Encode([]rune(s)) {
		b = order.AppendUint16(b, u)
	}
	return Array{4, []int{1, len(b) / 2}, element(4, b)}
}

// Cells returns a row of cells.
func Cells(items ...Array) Array {
	a := Array{class: 1, dims: []int{1, len(items)}}
	for _, item := range items {
		a.body = append(a.body, item.named("")...)
	}
	return a
}

// Struct returns a row of one or more structs, whose fields must be alike.
func Struct(records ...Record) Array {
	const width = 32
	names := make([]byte, width*len(records[0]))
	for i, f := range records[0] {
		copy(names[i*width:], f.Name)
	}
	a := Array{2, []int{1, len(records)}, append(element(5, integers(width)), element(1, names)...)}
	for _, f := range slices.Concat(records...) {
		a.body = append(a.body, f.Value.named("")...)
	}
	return a
}

// File returns a file that holds the variables.
func File(variables Record, compressed bool) []byte {
	file := fmt.Appendf(nil, "%-124s\x00\x01IM", "MATLAB 5.0 MAT-file")
	for _, v := range variables {
		data := v.Value.named(v.Name)
		if compressed {
			var packed bytes.Buffer
			w := zlib.NewWriter(&packed)
			_, _ = w.Write(data) // a buffer takes everything
			_ = w.Close()
			data = append(integers(15, packed.Len()), packed.Bytes()...)
		}
		file = append(file, data...)
	}
	return file
}
