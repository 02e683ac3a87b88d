// Package textfile reads users' text in any usual encoding, and shows it safely.
//
// Everything that it returns is UTF-8 with "\n" line ends. Bytes that are not UTF-8
// already go to x/text, which follows a byte order mark of UTF-16, or else an XML declaration.
// A byte that is then no part of a UTF-8 character is Windows-1252 (which includes Latin-1).
// The libraries that guess look only at a file's start, and so misread a late accent.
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

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	text := Decode(data.Bytes())
	if bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0 {
		return nil, fileError(path, errors.New("the text holds zero bytes, as UTF-32 and UTF-16 without a byte order mark do; save it as UTF-8"))
	}
	return text, nil
}

// Decode returns the text in data. Clean UTF-8 is returned without a copy.
func Decode(data []byte) []byte {
	if !utf8.Valid(data) {
		// These decoders replace what they cannot read, so they do not fail.
		data, _, _ = transform.Bytes(unicode.BOMOverride(declared(data)), data)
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

var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)`)

// declared returns the decoder that an XML declaration names, or one that changes nothing.
func declared(data []byte) transform.Transformer {
	found := xmlEncoding.FindSubmatch(data[:min(len(data), 200)])
	// Text that is really Unicode never gets here, so such a claim is false.
	if found == nil || bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf")) {
		return transform.Nop
	}
	named, err := htmlindex.Get(string(found[1]))
	if err != nil {
		return transform.Nop
	}
	return named.NewDecoder()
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
