// Package arrays reads IDX and .npy files, and gives their rows as vectors, pictures or labels.
package arrays

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// MaxBytes is the limit of an array, once unpacked.
const MaxBytes = 4 << 30

// ErrTooLarge says that an array is over [MaxBytes].
var ErrTooLarge = errors.New("the array is over the limit of 4 GiB; divide it")

// An Array is rows of one shape, kept as the bytes of their file.
type Array struct {
	File    string
	Rows    int
	Shape   []int // of a row
	Kind    byte  // as NumPy has them: 'u', 'i', 'f', or 'S' and 'U' for text
	Size    int   // bytes an element
	order   binary.ByteOrder
	fortran bool // the first index runs fastest
	Data    []byte
	Bright  bool // some number is above 1
}

// Read reads an IDX or .npy file, which may be gzipped.
func Read(file string) (*Array, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return Parse(file, f, info.Size())
}

// Parse is [Read] for an open file of a known size.
func Parse(file string, source io.Reader, fileSize int64) (*Array, error) {
	a := &Array{File: file}
	err := a.read(bufio.NewReader(source), fileSize)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short; copy or download it again")
	}
	if err != nil {
		return nil, formats.Flaw(file, 0, "%w", err)
	}
	return a, nil
}

func (a *Array) read(r *bufio.Reader, room int64) error {
	starts := func(magic string) bool {
		head, _ := r.Peek(len(magic)) // a shorter head does not match
		return string(head) == magic
	}
	reserve := room
	if starts("\x1f\x8b") {
		inflated, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		r, room = bufio.NewReader(inflated), room*1032 // deflate does no better
	}
	header := a.readIDXHeader
	if starts(NPYMagic) {
		header = a.readNPYHeader
	}
	dims, err := header(r)
	if err != nil {
		return err
	}
	if len(dims) == 0 || slices.Contains(dims[1:], 0) {
		return errors.New("the array has no items with numbers in them")
	}
	total := float64(a.Size)
	for _, n := range dims[1:] {
		total *= float64(n)
	}
	if total*float64(max(dims[0], 1)) > MaxBytes {
		return ErrTooLarge
	}
	want := int64(total) * int64(dims[0])
	if want > room {
		return io.ErrUnexpectedEOF
	}
	data := bytes.NewBuffer(make([]byte, 0, min(want, reserve)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(r, want+1)); err != nil {
		return err
	}
	if got := int64(data.Len()); got < want {
		return io.ErrUnexpectedEOF
	} else if got > want {
		return fmt.Errorf("the file holds more than the %s that it declares", textfile.Count(dims[0], "item"))
	}
	a.Rows, a.Shape, a.Data = dims[0], dims[1:], data.Bytes()
	for i := 0; i < len(a.Data)/a.Size && !a.Bright && !a.isText(); i++ {
		a.Bright = a.at(i) > 1
	}
	return nil
}

func (a *Array) isText() bool { return a.Kind == 'S' || a.Kind == 'U' }

// at returns a number by its place in the file.
func (a *Array) at(i int) float64 {
	var bits uint64
	switch b := a.Data[i*a.Size:]; a.Size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(a.order.Uint16(b))
	case 4:
		bits = uint64(a.order.Uint32(b))
	default:
		bits = a.order.Uint64(b)
	}
	switch unused := 64 - 8*a.Size; {
	case a.Kind == 'u':
		return float64(bits)
	case a.Kind == 'i':
		return float64(int64(bits<<unused) >> unused)
	case a.Size == 2:
		return halfFloat(bits)
	case a.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// halfFloat reads IEEE 754 binary16.
func halfFloat(bits uint64) float64 {
	sign, exponent, mantissa := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(mantissa, -24)
	case 31:
		return math.NaN()
	}
	return sign * math.Ldexp(1024+mantissa, exponent-25)
}

func (a *Array) rowLength() int {
	n := 1
	for _, d := range a.Shape {
		n *= d
	}
	return n
}

// place returns where in the file element k of a row is, the last index running fastest in k.
func (a *Array) place(row, k, rowLength int) int {
	if !a.fortran {
		return row*rowLength + k
	}
	at := 0
	for _, n := range slices.Backward(a.Shape) {
		at, k = at*n+k%n, k/n
	}
	return at*a.Rows + row
}

// A Layout says how a row is a picture. It has no channels if the row is none.
type Layout struct {
	width, height, Channels int
	interleaved             bool
}

// Layout returns how a row is read as a picture.
func (a *Array) Layout() Layout {
	switch s := a.Shape; {
	case len(s) == 2:
		return Layout{s[1], s[0], 1, false}
	case len(s) == 3 && (s[2] == 1 || s[2] == 3):
		return Layout{s[1], s[0], s[2], true}
	case len(s) == 3 && (s[0] == 1 || s[0] == 3):
		return Layout{s[2], s[1], s[0], false}
	}
	return Layout{}
}

// values returns a row as it is stored, but a picture plane after plane.
func (a *Array) values(row int) ([]float32, error) {
	if a.isText() {
		return nil, formats.Flaw(a.File, 0, "the array holds text, not numbers")
	}
	l, v := a.Layout(), make([]float32, a.rowLength())
	for k := range v {
		to := k
		if l.interleaved {
			to = k%l.Channels*l.width*l.height + k/l.Channels
		}
		if v[to] = float32(a.at(a.place(row, k, len(v)))); !(math.Abs(float64(v[to])) <= math.MaxFloat32) {
			return nil, formats.Flaw(a.File, 0, "row %d holds a number that is not finite", row)
		}
	}
	return v, nil
}

// Vector returns the numbers of a row, which are finite.
func (a *Array) Vector(row int) ([]float32, error) {
	v, err := a.values(row)
	if a.Kind == 'u' && a.Size == 1 && a.Bright {
		for i := range v {
			v[i] /= 255
		}
	}
	return v, err
}

// Picture takes 255 for white, or 1 in an array that has nothing greater.
func (a *Array) Picture(row int) (*imaging.Image, error) {
	l := a.Layout()
	if l.Channels == 0 {
		return nil, formats.Flaw(a.File, 0, "its items have the shape %v, which is not a picture's: (H, W), (H, W, 3) or (3, H, W)", a.Shape)
	}
	v, err := a.values(row)
	if err != nil {
		return nil, err
	}
	m := imaging.New(l.width, l.height, l.Channels)
	for i, x := range v {
		if !a.Bright {
			x *= 255
		}
		if x < -0.5 || x >= 255.5 {
			return nil, formats.Flaw(a.File, 0, "row %d holds %g, and pixels run from 0 to 1 or from 0 to 255", row, v[i])
		}
		m.Pix[i] = uint8(x + 0.5)
	}
	return m, nil
}

// Label returns a row as a class's name: a text, a whole number, or the place of the 1 among zeros.
func (a *Array) Label(row int) (string, error) {
	n := a.rowLength()
	if a.isText() && n == 1 {
		return a.text(row)
	}
	v, err := a.values(row)
	if err != nil {
		return "", err
	}
	if x := a.at(a.place(row, 0, n)); n == 1 && x == math.Trunc(x) {
		return strconv.FormatFloat(x, 'f', 0, 64), nil
	}
	if one := slices.Index(v, 1); one >= 0 && len(slices.DeleteFunc(v, func(x float32) bool { return x == 0 })) == 1 {
		return strconv.Itoa(one), nil
	}
	return "", formats.Flaw(a.File, 0, "label %d is neither a whole number, a name nor one-hot", row)
}

func (a *Array) text(row int) (string, error) {
	raw := a.Data[row*a.Size:][:a.Size]
	if a.Kind == 'U' {
		var runes []rune
		for point := range slices.Chunk(raw, 4) {
			runes = append(runes, rune(a.order.Uint32(point)))
		}
		raw = []byte(string(runes))
	}
	if name := textfile.Name(strings.ToValidUTF8(string(bytes.TrimRight(raw, "\x00")), "\ufffd")); name != "" {
		return name, nil
	}
	return "", formats.Flaw(a.File, 0, "label %d is empty", row)
}
