package dataset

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

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

const maxArrayBytes = 4 << 30

var errArrayTooLarge = errors.New("the array is over the limit of 4 GiB; divide it")

// An array is rows of one shape, kept as the bytes of their file.
type array struct {
	file    string
	rows    int
	shape   []int // of a row
	kind    byte  // as NumPy has them: 'u', 'i', 'f', or 'S' and 'U' for text
	size    int   // bytes an element
	order   binary.ByteOrder
	fortran bool // the first index runs fastest
	data    []byte
	bright  bool // some number is above 1
}

// readArray reads an IDX or .npy file, which may be gzipped.
func readArray(file string) (*array, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return parseArray(file, f, info.Size())
}

func parseArray(file string, source io.Reader, fileSize int64) (*array, error) {
	a := &array{file: file}
	err := a.read(bufio.NewReader(source), fileSize)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short; copy or download it again")
	}
	if err != nil {
		return nil, flaw(file, 0, "%w", err)
	}
	return a, nil
}

func (a *array) read(r *bufio.Reader, room int64) error {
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
	if starts(npyMagic) {
		header = a.readNPYHeader
	}
	dims, err := header(r)
	if err != nil {
		return err
	}
	if len(dims) == 0 || slices.Contains(dims[1:], 0) {
		return errors.New("the array has no items with numbers in them")
	}
	total := float64(a.size)
	for _, n := range dims[1:] {
		total *= float64(n)
	}
	if total*float64(max(dims[0], 1)) > maxArrayBytes {
		return errArrayTooLarge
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
	a.rows, a.shape, a.data = dims[0], dims[1:], data.Bytes()
	for i := 0; i < len(a.data)/a.size && !a.bright && !a.isText(); i++ {
		a.bright = a.at(i) > 1
	}
	return nil
}

func (a *array) isText() bool { return a.kind == 'S' || a.kind == 'U' }

// at returns a number by its place in the file.
func (a *array) at(i int) float64 {
	var bits uint64
	switch b := a.data[i*a.size:]; a.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(a.order.Uint16(b))
	case 4:
		bits = uint64(a.order.Uint32(b))
	default:
		bits = a.order.Uint64(b)
	}
	switch unused := 64 - 8*a.size; {
	case a.kind == 'u':
		return float64(bits)
	case a.kind == 'i':
		return float64(int64(bits<<unused) >> unused)
	case a.size == 2:
		return halfFloat(bits)
	case a.size == 4:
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

func (a *array) rowLength() int {
	n := 1
	for _, d := range a.shape {
		n *= d
	}
	return n
}

// place returns where in the file element k of a row is, the last index running fastest in k.
func (a *array) place(row, k, rowLength int) int {
	if !a.fortran {
		return row*rowLength + k
	}
	at := 0
	for _, n := range slices.Backward(a.shape) {
		at, k = at*n+k%n, k/n
	}
	return at*a.rows + row
}

// A layout says how a row is a picture. It has no channels if the row is none.
type layout struct {
	width, height, channels int
	interleaved             bool
}

func (a *array) layout() layout {
	switch s := a.shape; {
	case len(s) == 2:
		return layout{s[1], s[0], 1, false}
	case len(s) == 3 && (s[2] == 1 || s[2] == 3):
		return layout{s[1], s[0], s[2], true}
	case len(s) == 3 && (s[0] == 1 || s[0] == 3):
		return layout{s[2], s[1], s[0], false}
	}
	return layout{}
}

// values returns a row as it is stored, but a picture plane after plane.
func (a *array) values(row int) ([]float32, error) {
	if a.isText() {
		return nil, flaw(a.file, 0, "the array holds text, not numbers")
	}
	l, v := a.layout(), make([]float32, a.rowLength())
	for k := range v {
		to := k
		if l.interleaved {
			to = k%l.channels*l.width*l.height + k/l.channels
		}
		if v[to] = float32(a.at(a.place(row, k, len(v)))); !(math.Abs(float64(v[to])) <= math.MaxFloat32) {
			return nil, flaw(a.file, 0, "row %d holds a number that is not finite", row)
		}
	}
	return v, nil
}

func (a *array) vector(row int) ([]float32, error) {
	v, err := a.values(row)
	if a.kind == 'u' && a.size == 1 && a.bright {
		for i := range v {
			v[i] /= 255
		}
	}
	return v, err
}

// picture takes 255 for white, or 1 in an array that has nothing greater.
func (a *array) picture(row int) (*imaging.Image, error) {
	l := a.layout()
	if l.channels == 0 {
		return nil, flaw(a.file, 0, "its items have the shape %v, which is not a picture's: (H, W), (H, W, 3) or (3, H, W)", a.shape)
	}
	v, err := a.values(row)
	if err != nil {
		return nil, err
	}
	m := imaging.New(l.width, l.height, l.channels)
	for i, x := range v {
		if !a.bright {
			x *= 255
		}
		if x < -0.5 || x >= 255.5 {
			return nil, flaw(a.file, 0, "row %d holds %g, and pixels run from 0 to 1 or from 0 to 255", row, v[i])
		}
		m.Pix[i] = uint8(x + 0.5)
	}
	return m, nil
}

// label returns a row as a class's name: a text, a whole number, or the place of the 1 among zeros.
func (a *array) label(row int) (string, error) {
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
	return "", flaw(a.file, 0, "label %d is neither a whole number, a name nor one-hot", row)
}

func (a *array) text(row int) (string, error) {
	raw := a.data[row*a.size:][:a.size]
	if a.kind == 'U' {
		var runes []rune
		for point := range slices.Chunk(raw, 4) {
			runes = append(runes, rune(a.order.Uint32(point)))
		}
		raw = []byte(string(runes))
	}
	if name := textfile.Name(strings.ToValidUTF8(string(bytes.TrimRight(raw, "\x00")), "\ufffd")); name != "" {
		return name, nil
	}
	return "", flaw(a.file, 0, "label %d is empty", row)
}
