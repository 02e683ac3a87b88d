package dataset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// ID is a set's own name for a picture or a class, held as the JSON text that the
// set used: 7, "img-7" with its quotes, or a number too large for a float64.
// Formats without ids number their pictures and classes from 1.
type ID string

func numberedID(n int) ID {
	return ID(strconv.Itoa(n))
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
	if string(data) == "null" {
		*id = ""
		return nil
	}
	if err := checkID(data); err != nil {
		return err
	}
	*id = ID(data)
	return nil
}

func checkID(text []byte) error {
	if len(text) == 0 || strings.IndexByte(`"-0123456789`, text[0]) < 0 {
		return fmt.Errorf("an id must be a number or a string, not %.20s", text)
	}
	return nil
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

// idTable numbers ids from 0 as they are met.
type idTable struct {
	ids    []ID
	last   int32 // the number that was last looked up
	byText map[string]int32
	byKey  map[string]int32 // only of ids that are written otherwise than their keys
}

func (t *idTable) number(text []byte) int32 {
	// Annotations mostly follow the order of their images, and a large map is slow to reach.
	for n := t.last; n < min(t.last+2, int32(len(t.ids))); n++ {
		if string(t.ids[n]) == string(text) {
			t.last = n
			return n
		}
	}
	if n, known := t.byText[string(text)]; known {
		t.last = n
		return n
	}
	if t.byText == nil {
		t.byText, t.byKey = map[string]int32{}, map[string]int32{}
	}
	id := ID(text)
	key := id.key()
	n, known := t.byKey[key]
	if !known && !strings.HasPrefix(key, `"`) {
		n, known = t.byText[key]
	}
	if !known {
		n, t.ids = int32(len(t.ids)), append(t.ids, id)
	}
	if t.byText[string(id)] = n; key != string(id) {
		t.byKey[key] = n
	}
	return n
}

// key is the same for 7, 7.0 and "7", which scripts mix within a file.
func (id ID) key() string {
	var text string
	if strings.HasPrefix(string(id), `"`) && json.Unmarshal([]byte(id), &text) == nil {
		return text
	}
	return strings.TrimSuffix(string(id), ".0")
}
