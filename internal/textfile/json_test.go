package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/internal/proptest"
)

// walk reads an object of lists of {"n": number}, and returns the line of each element.
func walk(text []byte) (lines []int, err error) {
	j, err := NewJSON("f", text)
	if err != nil {
		return nil, err
	}
	err = j.Object(func(key string) error {
		if key == "skip" {
			return j.Skip()
		}
		return j.List(func() error {
			lines = append(lines, j.Line())
			return j.Decode(new(struct{ N float64 }))
		})
	})
	if err != nil {
		return nil, err
	}
	return lines, j.End()
}

func TestJSONKnowsTheLineOfEachValue(t *testing.T) {
	brackets := `"\"` + strings.Repeat("[", 2*MaxDepth) + `"`
	lines, err := walk([]byte(`{"skip": ` + brackets + `, "none": null,` + "\n\"a\": [{},\n\n{\n},{}\n,\n{}]}\n"))
	if want := []int{2, 4, 5, 7}; err != nil || !slices.Equal(lines, want) {
		t.Errorf("got %v, %v; want %v", lines, err, want)
	}
}

func TestJSONErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": [\n{},\n{":                    "f:3: the JSON is cut short",
		"{\"a\": [\n{}":                        "f:2: the JSON is cut short",
		"{\"a\": [\n{}\n{}]}":                  "f:3: broken JSON",
		"{\"a\": [{\n\"n\": NaN}]}":            "f:2: NaN is not a finite number",
		"{\"a\": [{\n\"n\": -Infinity}]}":      "f:2: Inf is not a finite number",
		"{\"a\": [\n{\"n\": []}]}":             `f:2: "N" cannot be a JSON array`,
		"{\n\"a\": 3}":                         "f:2: expected a list",
		"{}\n{}":                               "f:2: broken JSON: more text",
		`{"skip":` + strings.Repeat("[", 1000): "f:1: nesting is over the limit of 200",
	} {
		if _, err := walk([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte("{\"skip\": {\"a\": \"\\\"\"},\n\"a\": [{\"n\": 1}, {}], \"b\": null}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := Decode(data)
		_, err := walk(text)
		if err == nil {
			if !json.Valid(bytes.TrimSpace(text)) {
				t.Fatal("broken JSON was accepted")
			}
		} else if located, ok := errors.AsType[*Error](err); !ok || located.Line < 1 || located.Line > 1+bytes.Count(text, []byte("\n")) {
			t.Fatalf("%v names no line of the file", err)
		}
	})
}

func TestNumberBytesIsNumber(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?\d{0,12}[.,]?\d{0,12}\.?`).Draw(t, "text")
		got, err := NumberBytes([]byte(text))
		if want, wantErr := Number(text); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v (%v), want %v (%v)", got, err, want, wantErr)
		}
	})
}
