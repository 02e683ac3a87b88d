package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/internal/proptest"
)

func TestEveryUnicodeEncodingAndLineEndGivesTheSameText(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		want := "<annotation>\n" + rapid.StringOfN(rapid.RuneFrom([]rune("a é犬🐕\n")), 0, 5, -1).Draw(t, "text")
		saved := strings.ReplaceAll(want, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		saved += rapid.SampledFrom([]string{"", "\x1a"}).Draw(t, "end")
		forms := [][]byte{[]byte(saved), []byte("\ufeff" + saved)}
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			marked, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+saved)))
			forms = append(forms, marked)
		}
		for _, form := range forms {
			if got := string(Decode(form)); got != want {
				t.Fatalf("%q became %q, want %q", form, got, want)
			}
		}
	})
}

func TestOlderEncodings(t *testing.T) {
	declare := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` }
	for saved, want := range map[string]string{
		"caf\xe9 \x80":                    "café €",
		"é and \xe9":                      "é and é",
		"a\x1ab\x00\x00":                  "ab",
		declare("Shift_JIS") + "\x8c\xa2": declare("Shift_JIS") + "犬",
		declare("ISO-8859-1") + "é":       declare("ISO-8859-1") + "é",
		declare("UTF-8") + "\xe9":         declare("UTF-8") + "é",
	} {
		if got := string(Decode([]byte(saved))); got != want {
			t.Errorf("%q became %q, want %q", saved, got, want)
		}
	}
}

func TestAFirstAccentMayComeLate(t *testing.T) {
	for _, plain := range []int{0, 1023, 1024, 5000, chunkSize - 4, 3 * chunkSize} {
		lead := strings.Repeat("a", plain)
		for saved, want := range map[string]string{"café €\ufffd": "café €\ufffd", "caf\xe9 \x80": "café €", "caf\xe9": "café"} {
			data := []byte(lead + saved)
			streamed, err := io.ReadAll(newStream(bytes.NewReader(data)))
			if whole := Decode(data); err != nil || string(whole) != lead+want || string(streamed) != lead+want {
				t.Errorf("after %d bytes, %q became %q, and %q in a stream (%v)", plain, saved, whole[plain:], streamed[plain:], err)
			}
		}
	}
}

func TestUnmarkedWideTextIsRefusedWithItsCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "classes.txt")
	for _, saved := range []string{"c\x00a\x00t\x00", "\x00c\x00a\x00t", "\xff\xfe\x00\x00c\x00\x00\x00"} {
		if err := os.WriteFile(path, []byte(saved), 0o666); err != nil {
			t.Fatal(err)
		}
		if text, err := Read(path); err == nil || !strings.Contains(err.Error(), "save it as UTF-8") {
			t.Errorf("%q gave %q, %v", saved, text, err)
		}
	}
}

func TestReadNamesTheFileOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "labels.json")
	if _, err := Read(path); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), path) != 1 {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("\ufeffa\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if text, err := Read(path); string(text) != "a\n" {
		t.Errorf("read %q, %v", text, err)
	}
}

func TestNumber(t *testing.T) {
	for text, want := range map[string]float64{" 12 ": 12, "-1.5": -1.5, "12,5": 12.5, "0,125": 0.125, "123,456": 123.456, "1.234": 1.234, "1e2": 100} {
		if got, err := Number(text); err != nil || got != want {
			t.Errorf("%q gave %g, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "NaN", "Inf", "-infinity", "1e999", "0x1p4", "1_0", "1,234", "1,234.5", "12px"} {
		if got, err := Number(text); err == nil || !strings.Contains(err.Error(), strconv.Quote(text)) {
			t.Errorf("%q gave %g, %v", text, got, err)
		}
	}
}

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Name("\n Cafe\u0301 \u00a0\ttable "), "Café table"},
		{Printable("a\nb\x1b[0m\u202e犬"), `a\nb\x1b[0m\u202e犬`},
		{Count(1, "box"), "1 box"}, {Count(2, "box"), "2 boxes"}, {Count(0, "class"), "0 classes"}, {Count(3, "image"), "3 images"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a\r\n", "\xff\xfea\x00", "\x00\x00\xfe\xff\x00\x00\x00a", "<?xml encoding='gbk'?>\xb9\xb7"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := Decode(data); !utf8.Valid(text) || bytes.ContainsAny(text, "\r\x1a") {
			t.Fatalf("got %q", text)
		}
	})
}

func FuzzNumber(f *testing.F) {
	f.Add("-12,5e1")
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Number(text)
		if err != nil {
			return
		}
		if again, err := Number(strconv.FormatFloat(v, 'g', -1, 64)); err != nil || again != v {
			t.Fatalf("%q gave %g, which gave %g, %v", text, v, again, err)
		}
	})
}
