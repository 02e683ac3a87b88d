package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	tagSize  = 8
	maxDepth = 200
)

// dataType says how an element's bytes are stored, whatever the array's class.
type dataType uint32

const (
	typeInt8 dataType = iota + 1
	typeUint8
	typeInt16
	typeUint16
	typeInt32
	typeUint32
	typeSingle
	_
	typeDouble
	_
	_
	typeInt64
	typeUint64
	typeMatrix
	typeCompressed
	typeUTF8
	typeUTF16
	typeUTF32
)

// size returns the bytes in one number, or 0 for a type that holds no numbers.
func (t dataType) size() int {
	switch t {
	case typeInt8, typeUint8, typeUTF8:
		return 1
	case typeInt16, typeUint16, typeUTF16:
		return 2
	case typeInt32, typeUint32, typeSingle, typeUTF32:
		return 4
	case typeInt64, typeUint64, typeDouble:
		return 8
	}
	return 0
}

// The classes of array, and a flag beside them.
const (
	classCell   = 1
	classStruct = 2
	classChar   = 4
	classDouble = 6
	classUint64 = 15
	classOpaque = 17
	complexFlag = 0x800
)

var (
	scalarDims = []int{1, 1}
	emptyDims  = []int{0, 0}

	errCutShort = errors.New("damaged or cut short: it declares more data than it holds")
)

// element takes one tagged element from the start of rest.
func (p *parser) element(rest *[]byte) (dataType, []byte, error) {
	b := *rest
	if len(b) < tagSize {
		return 0, nil, errCutShort
	}
	word := p.order.Uint32(b)
	if small := word >> 16; small > 4 {
		return 0, nil, errCutShort
	} else if small > 0 { // the data shares the tag's eight bytes
		*rest = b[tagSize:]
		return dataType(word & 0xffff), b[4 : 4+small], nil
	}
	t, size := dataType(word), int64(p.order.Uint32(b[4:]))
	if b = b[tagSize:]; size > int64(len(b)) {
		return 0, nil, errCutShort
	}
	end := size
	if t != typeCompressed {
		end = min((size+7)&^7, int64(len(b)))
	}
	*rest = b[end:]
	return t, b[:size], nil
}

// words takes an element of at least n 32-bit integers.
func (p *parser) words(rest *[]byte, n int, what string) ([]byte, error) {
	t, b, err := p.element(rest)
	if err == nil && (t != typeInt32 && t != typeUint32 || len(b) < 4*n) {
		err = fmt.Errorf("damaged: an array lacks its %s", what)
	}
	return b, err
}

// array sets v from the body of an array's element, and returns the array's name.
func (p *parser) array(v *Value, body []byte, depth int) (name []byte, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("arrays are nested deeper than the limit of %d", maxDepth)
	}
	if len(body) == 0 {
		*v = Value{kind: Numeric, storage: typeDouble, dims: emptyDims}
		return nil, nil
	}
	b, err := p.words(&body, 1, "flags")
	if err != nil {
		return nil, err
	}
	flags, count := p.order.Uint32(b), int64(0)
	class := flags & 0xff
	if class != classOpaque { // which alone has no size
		if v.dims, count, err = p.dims(&body); err != nil {
			return nil, err
		}
	}
	if _, name, err = p.element(&body); err != nil {
		return nil, err
	}
	switch {
	case class == classCell:
		v.kind = Cell
		err = p.items(v, body, count, depth)
	case class == classStruct:
		v.kind = Struct
		if v.fields, err = p.fieldNames(&body); err == nil {
			err = p.items(v, body, count*int64(min(len(v.fields), math.MaxInt32)), depth)
		}
	case class == classChar:
		v.kind = Char
		err = p.numbers(v, body, count)
	case class >= classDouble && class <= classUint64 && flags&complexFlag == 0:
		v.kind = Numeric
		err = p.numbers(v, body, count)
	}
	return name, err
}

// dims takes an array's size. The count of its elements stops at more than a file can hold.
func (p *parser) dims(rest *[]byte) (dims []int, count int64, err error) {
	b, err := p.words(rest, 2, "size")
	if err != nil {
		return nil, 0, err
	}
	dims, count = make([]int, len(b)/4), 1
	for i := range dims {
		if dims[i] = int(int32(p.order.Uint32(b[4*i:]))); dims[i] < 0 {
			return nil, 0, errors.New("damaged: an array has a negative size")
		}
		count = min(count*int64(dims[i]), maxBytes)
	}
	return dims, count, nil
}

func (p *parser) numbers(v *Value, body []byte, count int64) (err error) {
	v.storage, v.bigEndian = typeUint8, p.order == binary.BigEndian
	if count == 0 {
		return nil
	}
	if v.storage, v.data, err = p.element(&body); err != nil {
		return err
	}
	size := int64(v.storage.size())
	// A letter may take several units, and some writers store none for a blank text.
	if size == 0 || v.kind == Numeric && int64(len(v.data)) != count*size {
		return fmt.Errorf("damaged: an array of %d elements has %d bytes of type %d", count, len(v.data), v.storage)
	}
	return nil
}

func (p *parser) fieldNames(rest *[]byte) ([]string, error) {
	b, err := p.words(rest, 1, "field names")
	if err != nil {
		return nil, err
	}
	width := int(int32(p.order.Uint32(b)))
	if _, b, err = p.element(rest); err != nil || len(b) == 0 {
		return nil, err
	}
	if width < 1 || len(b)%width != 0 {
		return nil, errors.New("damaged: a struct's field names are malformed")
	}
	if names, ok := p.names[fieldList{width, string(b)}]; ok {
		return names, nil
	}
	names := make([]string, len(b)/width)
	for i := range names {
		name, _, _ := bytes.Cut(b[i*width:(i+1)*width], []byte{0})
		names[i] = string(name)
	}
	p.names[fieldList{width, string(b)}] = names
	return names, nil
}

// fieldList is a struct's field names as the file holds them, each padded to a width.
type fieldList struct {
	width int
	names string
}

func (p *parser) items(v *Value, body []byte, count int64, depth int) error {
	// Counting first keeps a false count, repeated at each depth, from taking memory.
	for i, rest := int64(0), body; i < count; i++ {
		t, _, err := p.element(&rest)
		if err != nil {
			return err
		}
		if t != typeMatrix {
			return fmt.Errorf("damaged: data of type %d in place of an array", t)
		}
	}
	v.items = make([]Value, count)
	for i := range v.items {
		_, item, err := p.element(&body)
		if err == nil {
			_, err = p.array(&v.items[i], item, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
