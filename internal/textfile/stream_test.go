package textfile

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestAStreamEqualsDecodeWhereverAChunkEnds(t *testing.T) {
	for shift := range 16 {
		data := []byte("\ufeff" + strings.Repeat("a", chunkSize-3-shift) + "\r\n€\xe9😀\r\x1a" + strings.Repeat("b\r\n", 9) + "\x00")
		if got, err := io.ReadAll(newStream(bytes.NewReader(data))); err != nil || !bytes.Equal(got, Decode(data)) {
			t.Errorf("shifted by %d, the text ends %q (%v)", shift, got[len(got)-40:], err)
		}
	}
}

func TestRowsAreTrimmedAndKeepTheirLines(t *testing.T) {
	var got []string
	var lines []int
	err := Rows("f", []byte("a; \"b;c\"\n\n;;\n 5\" nail ;\n"), ';', func(line int, cells []string) error {
		got, lines = append(got, cells...), append(lines, line)
		return nil
	})
	if err != nil || !slices.Equal(got, []string{"a", "b;c", `5" nail`, ""}) || !slices.Equal(lines, []int{1, 4}) {
		t.Errorf("got %q on lines %v (%v)", got, lines, err)
	}
	err = Rows("f", []byte("a,\"b\nc,d\ne,f\n"), ',', func(int, []string) error { return nil })
	if err == nil || err.Error() != "f:1: a quotation mark is never closed" {
		t.Errorf("got %v", err)
	}
}

func TestACellIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", " @a": "' @a", "-x": "'-x", "a=b": "a=b", "": ""} {
		if got := Cell(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
