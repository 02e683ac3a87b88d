package dataset

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

// ID is a set's own name for a picture or a class, held as the JSON text that the
// set used: 7, "img-7" with its quotes, or a number too large for a float64.
// Formats without ids number their pictures and classes from 1.
type ID string

func numberedID(n int) ID {
	return ID(formats.Numbered(n))
}

// MarshalJSON writes the id as it was read, or null for the zero ID.
func (id ID) MarshalJSON() ([]byte, error) {
	if id == "" {
		return []byte("null"), nil
	}
	return []byte(id), nil
}

// UnmarshalJSON accepts a number or a string.
func (id *ID) UnmarshalJSON(data []byte) error {
	return (*formats.ID)(id).UnmarshalJSON(data)
}

// Compare orders ids as Python sorts them: numbers by value, and then strings.
func (id ID) Compare(other ID) int {
	x, errX := strconv.ParseFloat(string(id), 64)
	y, errY := strconv.ParseFloat(string(other), 64)
	switch {
	case errX == nil && errY == nil:
		// Integers too large to tell apart as floats have as many digits as each other.
		return cmp.Or(cmp.Compare(x, y), strings.Compare(id.key(), other.key()))
	case errX == nil:
		return -1
	case errY == nil:
		return 1
	}
	return strings.Compare(id.key(), other.key())
}

func (id ID) key() string { return formats.ID(id).Key() }
