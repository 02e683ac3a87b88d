package matfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	headerSize = 128
	// maxBytes bounds a file, and all that is inflated from it.
	maxBytes = 4 << 30
	// maxRatio is the most that deflate can shrink anything.
	maxRatio = 1032
)

var errTooLarge = errors.New("it exceeds the limit of 4 GiB for an inflated MATLAB file")

// Recognise reports whether a file that starts with head is a MATLAB file of
// version 5 or later.
func Recognise(head []byte) bool {
	return bytes.HasPrefix(head, []byte("MATLAB ")) && bytes.Contains(head[:min(len(head), 32)], []byte("MAT-file"))
}

// Read returns the variables of a file, as the fields of a struct.
func Read(path string) (*Value, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	variables, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return variables, nil
}

// Parse is [Read] for a file's content, to which the result refers.
func Parse(data []byte) (*Value, error) {
	p, err := newParser(data)
	if err != nil {
		return nil, err
	}
	if p.inflatedSize(data[headerSize:]) > maxBytes {
		return nil, errTooLarge
	}
	variables := &Value{kind: Struct, dims: scalarDims}
	for rest := data[headerSize:]; len(rest) > 0; {
		offset := len(data) - len(rest)
		name, v, err := p.variable(&rest)
		if err != nil {
			return nil, fmt.Errorf("the variable at byte %d: %w", offset, err)
		}
		variables.fields, variables.items = append(variables.fields, name), append(variables.items, v)
	}
	return variables, nil
}

type parser struct {
	order binary.ByteOrder
	names map[fieldList][]string // so that structs of one layout share their names
}

func newParser(data []byte) (*parser, error) {
	notMatlab := errors.New("not a MATLAB file of version 5; save it with -v7")
	if len(data) < headerSize {
		return nil, notMatlab
	}
	p := &parser{names: map[fieldList][]string{}}
	switch string(data[headerSize-2 : headerSize]) {
	case "IM":
		p.order = binary.LittleEndian
	case "MI":
		p.order = binary.BigEndian
	default:
		return nil, notMatlab
	}
	switch p.order.Uint16(data[headerSize-4:]) {
	case 0x100:
		return p, nil
	case 0x200:
		return nil, errors.New("MATLAB v7.3 (HDF5) files are not supported; load it in MATLAB and save it with -v7")
	}
	return nil, notMatlab
}

// variable takes a named array from the start of rest.
func (p *parser) variable(rest *[]byte) (name string, v Value, err error) {
	t, body, err := p.element(rest)
	if err == nil && t == typeCompressed {
		t, body, err = p.inflate(body)
	}
	if err != nil {
		return "", v, err
	}
	if t != typeMatrix {
		return "", v, fmt.Errorf("damaged: data of type %d in place of an array", t)
	}
	label, err := p.array(&v, body, 1)
	return string(label), v, err
}

// inflatedSize adds up what the compressed variables declare, as far as the file is sound.
func (p *parser) inflatedSize(rest []byte) (sum int64) {
	for len(rest) > 0 {
		t, body, err := p.element(&rest)
		if err != nil {
			break
		}
		if t == typeCompressed {
			_, _, size, err := p.unpack(body)
			if err != nil {
				break
			}
			sum += size + tagSize
		}
	}
	return sum
}

// unpack starts on a compressed element, and reads the tag of the one within.
func (p *parser) unpack(packed []byte) (r io.Reader, t dataType, size int64, err error) {
	if r, err = zlib.NewReader(bytes.NewReader(packed)); err != nil {
		return nil, 0, 0, err
	}
	var tag [tagSize]byte
	if _, err := io.ReadFull(r, tag[:]); err != nil {
		return nil, 0, 0, err
	}
	if size = int64(p.order.Uint32(tag[4:])); size > maxRatio*int64(len(packed)) {
		return nil, 0, 0, fmt.Errorf("%d bytes cannot hold the %d declared", len(packed), size)
	}
	return r, dataType(p.order.Uint32(tag[:])), size, nil
}

// inflate returns the one element in a compressed one.
func (p *parser) inflate(packed []byte) (dataType, []byte, error) {
	damaged := func(err error) (dataType, []byte, error) {
		return 0, nil, fmt.Errorf("damaged compressed data: %w", err)
	}
	r, t, size, err := p.unpack(packed)
	if err != nil {
		return damaged(err)
	}
	// Memory is taken as the data arrives, and not on the word of the tag.
	var body []byte
	for int64(len(body)) < size {
		have, more := len(body), int(min(size-int64(len(body)), int64(max(3*len(body), 16*len(packed)))))
		body = slices.Grow(body, more)[:have+more]
		if _, err := io.ReadFull(r, body[have:]); err != nil {
			return damaged(err)
		}
	}
	// Reading past the padding verifies the checksum.
	if _, err := io.Copy(io.Discard, io.LimitReader(r, tagSize)); err != nil {
		return damaged(err)
	}
	return t, body, nil
}
