package formats

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// ID is a set's name for a picture or a class, as the JSON text that the set used.
type ID string

// Numbered returns the id that is the number n.
func Numbered(n int) ID { return ID(strconv.Itoa(n)) }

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

// Key is the same for 7, 7.0 and "7", which scripts mix within a file.
func (id ID) Key() string {
	var text string
	if strings.HasPrefix(string(id), `"`) && json.Unmarshal([]byte(id), &text) == nil {
		return text
	}
	return strings.TrimSuffix(string(id), ".0")
}

// idTable numbers ids from 0 as they are met.
type idTable struct {
	IDs    []ID
	last   int32 // the number that was last looked up
	byText map[string]int32
	byKey  map[string]int32 // only of ids that are written otherwise than their keys
}

func (t *idTable) number(text []byte) int32 {
	// Annotations mostly follow the order of their images, and a large map is slow to reach.
	for n := t.last; n < min(t.last+2, int32(len(t.IDs))); n++ {
		if string(t.IDs[n]) == string(text) {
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
	key := id.Key()
	n, known := t.byKey[key]
	if !known && !strings.HasPrefix(key, `"`) {
		n, known = t.byText[key]
	}
	if !known {
		n, t.IDs = int32(len(t.IDs)), append(t.IDs, id)
	}
	if t.byText[string(id)] = n; key != string(id) {
		t.byKey[key] = n
	}
	return n
}
