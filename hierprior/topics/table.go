package topics

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// A table has a document in each row. A row may lack its last cells.
type table struct {
	columns []string
	rows    [][]string
}

func parseCSV(file string, text []byte) (t table, err error) {
	header, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	separator := ','
	if at := strings.IndexFunc(textfile.Separators, func(r rune) bool { return bytes.ContainsRune(header, r) }); at >= 0 {
		separator = rune(textfile.Separators[at])
	} else if strings.HasSuffix(strings.ToLower(file), ".tsv") {
		separator = '\t'
	}
	// Texts span lines, which only a strict reading tells from a quotation mark that is never closed.
	strict := csv.NewReader(bytes.NewReader(text))
	strict.Comma = separator
	if t.rows, err = strict.ReadAll(); err != nil {
		t.rows = nil
		err = textfile.Rows(file, text, separator, func(line int, cells []string) error {
			if t.rows = append(t.rows, slices.Clone(cells)); len(cells) > len(t.rows[0]) {
				return &textfile.Error{File: file, Line: line, Err: fmt.Errorf("the row has %d cells and the header %d; put quotation marks round a text that holds %q", len(cells), len(t.rows[0]), separator)}
			}
			return nil
		})
	}
	if len(t.rows) > 0 {
		t.columns, t.rows = t.rows[0], t.rows[1:]
	}
	return t, err
}

// cellOf returns a JSON string's text, a list's elements in a row, and any other value as it is written.
func cellOf(value json.RawMessage) string {
	var text string
	var list []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &list) == nil:
		return strings.Join(list, " ")
	}
	return string(value)
}

// parseJSON reads an object on each line, or one list of objects.
func parseJSON(file string, text []byte) (t table, _ error) {
	var objects []map[string]json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		if err := json.Unmarshal(text, &objects); err != nil {
			return t, &textfile.Error{File: file, Err: fmt.Errorf("this is no list of JSON objects: %w", err)}
		}
		text = nil
	}
	for n, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		objects = append(objects, nil)
		if err := json.Unmarshal(line, &objects[len(objects)-1]); err != nil {
			return t, &textfile.Error{File: file, Line: n + 1, Err: fmt.Errorf("each line must be a JSON object: %w", err)}
		}
	}
	const mostKeys = 1000
	places := map[string]int{}
	for _, object := range objects {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if _, ok := places[key]; !ok {
				places[key], t.columns = len(t.columns), append(t.columns, key)
			}
		}
		if len(t.columns) > mostKeys {
			return t, &textfile.Error{File: file, Err: errors.New("the objects have over 1,000 different keys; a document is one object")}
		}
		row := make([]string, len(t.columns))
		for key, value := range object {
			row[places[key]] = cellOf(value)
		}
		t.rows = append(t.rows, row)
	}
	return t, nil
}

// find returns a column's position, or -1 for no name. Letter case counts only if it must.
func (t *table) find(name string) (int, error) {
	at := slices.Index(t.columns, name)
	if at < 0 {
		at = slices.IndexFunc(t.columns, func(column string) bool { return strings.EqualFold(textfile.Name(column), textfile.Name(name)) })
	}
	switch {
	case name == "":
		return -1, nil
	case at < 0:
		return -1, fmt.Errorf("there is no column %q; there are %.300s", name, strings.Join(t.columns, ", "))
	}
	return at, nil
}

// wordiest returns the column named text, or else the one with the most spaces.
func (t *table) wordiest() int {
	if at, err := t.find("text"); err == nil {
		return at
	}
	spaces := make([]int, len(t.columns))
	for _, row := range t.rows {
		for i, cell := range row {
			spaces[i] += strings.Count(cell, " ")
		}
	}
	return slices.Index(spaces, slices.Max(spaces))
}

func (t *table) corpus(o ReadOptions) (*Corpus, error) {
	if len(t.rows) == 0 || len(t.columns) == 0 {
		return nil, errors.New("the table has no rows below the names of its columns")
	}
	text, errText := t.find(o.Column)
	name, errName := t.find(o.NameColumn)
	class, errClass := t.find(o.ClassColumn)
	if err := cmp.Or(errText, errName, errClass); err != nil {
		return nil, err
	}
	if text < 0 {
		text = t.wordiest()
	}
	b := builder{Corpus: Corpus{Column: t.columns[text]}}
	for d, row := range t.rows {
		cell := func(at int) string {
			if at < 0 || at >= len(row) {
				return ""
			}
			return strings.TrimSpace(row[at])
		}
		if class >= 0 && cell(class) == "" {
			return nil, fmt.Errorf("document %d, counted from 0, has nothing in the column %q", d, o.ClassColumn)
		}
		b.add(Text{cmp.Or(cell(name), strconv.Itoa(d)), cell(class), cell(text)})
	}
	return b.finish(o.Limits)
}
