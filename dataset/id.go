package dataset

import (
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
	switch text := string(data); {
	case text == "null":
		*id = ""
	case text != "" && strings.IndexByte(`"-0123456789`, text[0]) >= 0:
		*id = ID(text)
	default:
		return fmt.Errorf("an id must be a number or a string, not %.20s", text)
	}
	return nil
}

// key is the same for 7, 7.0 and "7", which scripts mix within a file.
func (id ID) key() string {
	var text string
	if strings.HasPrefix(string(id), `"`) && json.Unmarshal([]byte(id), &text) == nil {
		return text
	}
	return strings.TrimSuffix(string(id), ".0")
}
