package arrays

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// readIDXHeader reads two zero bytes, the type, the number of dimensions, and their sizes.
func (a *Array) readIDXHeader(r io.Reader) ([]int, error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, err
	}
	code := strings.IndexByte("\x08\x09\x0b\x0c\x0d\x0e", magic[2])
	if magic[0] != 0 || magic[1] != 0 || code < 0 {
		return nil, errors.New("neither an IDX file nor a .npy array")
	}
	a.Kind, a.Size, a.order = "uiiiff"[code], []int{1, 1, 2, 4, 4, 8}[code], binary.BigEndian
	sizes, dims := make([]uint32, magic[3]), make([]int, magic[3])
	err := binary.Read(r, a.order, sizes)
	for i, n := range sizes {
		dims[i] = int(n)
	}
	return dims, err
}

// NPYMagic starts every .npy file.
const NPYMagic = "\x93NUMPY"

var (
	npyType    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([a-zA-Z])(\d*)['"]`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// readNPYHeader reads the header of versions 1 to 3. npyio's reader is not used, because
// it trusts the declared lengths and panics on a damaged header.
func (a *Array) readNPYHeader(r io.Reader) (dims []int, err error) {
	var start [12]byte // magic, version, and a length of two or four bytes
	if _, err = io.ReadFull(r, start[:10]); err == nil && start[6] > 1 {
		_, err = io.ReadFull(r, start[10:])
	}
	if err != nil {
		return nil, err
	}
	if start[6] > 3 {
		return nil, fmt.Errorf("version %d of the .npy format cannot be read", start[6])
	}
	text := make([]byte, min(binary.LittleEndian.Uint32(start[8:]), 1<<16))
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, err
	}
	descr, shape := npyType.FindStringSubmatch(string(text)), npyShape.FindStringSubmatch(string(text))
	if descr == nil || shape == nil || len(text) == 1<<16 {
		return nil, errors.New("the .npy header is damaged, or describes records; save a plain array")
	}
	a.Kind, a.order, a.fortran = descr[2][0], binary.LittleEndian, npyFortran.Match(text)
	if descr[1] == ">" {
		a.order = binary.BigEndian
	}
	size, _ := strconv.ParseUint(descr[3], 10, 16) // none gives 0, and too large a one fails below
	switch a.Size = int(size); {
	case a.Kind == 'b' && a.Size == 1:
		a.Kind = 'u'
	case a.Kind == 'U' && a.Size > 0:
		a.Size *= 4
	case a.Kind == 'S' && a.Size > 0:
	case slices.Contains([]byte("uif"), a.Kind) && slices.Contains([]int{1, 2, 4, 8}, a.Size) && descr[2]+descr[3] != "f1":
	default:
		return nil, fmt.Errorf("arrays of type %s cannot be read; save it with .astype(\"float32\"), or .astype(str) for labels", descr[2]+descr[3])
	}
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil, ErrTooLarge
		}
		dims = append(dims, n)
	}
	return dims, nil
}
