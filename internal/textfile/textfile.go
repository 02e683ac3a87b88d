// Package textfile reads users' text in any usual encoding, and shows it safely.
//
// Everything that it returns is UTF-8 with "\n" line ends. The encoding is the
// first of these that applies:
//
//  1. UTF-8, UTF-16 or UTF-32, named by a byte order mark;
//  2. UTF-16, shown by zero bytes in every other place;
//  3. UTF-8, if the text is valid as such, whatever it declares;
//  4. the encoding that an XML declaration names;
//  5. UTF-8 where it is valid, and Windows-1252 (which includes Latin-1) for the other bytes.
//
// The DOS end-of-file mark 0x1A, and zero bytes at the end, are dropped.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const maxSize = 4 << 30

// MaxDepth is the deepest nesting that a user's file may have.
const MaxDepth = 200

// Error is a flaw in a user's file.
type Error struct {
	File string
	Line int // from 1, or 0 if no line is to blame
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// open refuses a file of more than 4 GiB.
func open(path string) (*os.File, int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, fileError(path, err)
	}
	info, err := f.Stat()
	if err == nil && info.Size() > maxSize {
		err = errors.New("the file is over the limit of 4 GiB; divide it")
	}
	if err != nil {
		f.Close()
		return nil, 0, fileError(path, err)
	}
	return f, info.Size(), nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Err: err}
}

// Read returns a file's text. A file of more than 4 GiB is refused unread.
func Read(path string) ([]byte, error) {
	f, size, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := data.ReadFrom(f); err != nil {
		return nil, fileError(path, err)
	}
	return Decode(data.Bytes()), nil
}

// Decode returns the text in data. Clean UTF-8 is returned without a copy.
func Decode(data []byte) []byte {
	wide := wideEncoding(data)
	if wide == nil && !utf8.Valid(data) {
		wide = declaredEncoding(data)
	}
	if wide != nil {
		// These decoders replace what they cannot read, so they do not fail.
		data, _ = wide.NewDecoder().Bytes(data)
	}
	return tidy(bytes.TrimRight(bytes.TrimLeft(data, "\ufeff"), "\x00"))
}

// tidy mends what is not UTF-8, and makes all line ends "\n".
func tidy(data []byte) []byte {
	if !utf8.Valid(data) {
		data = mendUTF8(data)
	}
	for _, swap := range [][2]string{{"\x1a", ""}, {"\r\n", "\n"}, {"\r", "\n"}} {
		if bytes.Contains(data, []byte(swap[0])) {
			data = bytes.ReplaceAll(data, []byte(swap[0]), []byte(swap[1]))
		}
	}
	return data
}

func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	var zeros [2]int // at even and odd places
	head := data[:min(len(data), 64)]
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe") || zeros[0] == 0 && 4*zeros[1] > len(head):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff") || zeros[1] == 0 && 4*zeros[0] > len(head):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)`)

func declaredEncoding(data []byte) encoding.Encoding {
	found := xmlEncoding.FindSubmatch(data[:min(len(data), 200)])
	// Text that is really Unicode never gets here, so such a claim is false.
	if found == nil || bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf")) {
		return nil
	}
	declared, err := htmlindex.Get(string(found[1]))
	if err != nil {
		return nil
	}
	return declared
}

func mendUTF8(data []byte) []byte {
	out := make([]byte, 0, len(data)+len(data)/16)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		out = utf8.AppendRune(out, r)
		data = data[size:]
	}
	return out
}
