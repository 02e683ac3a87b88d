package mocap

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/internal/textfile"
)

// scanner reads text line by line and word by word. It keeps its first failure, and
// finds no more lines after one.
type scanner struct {
	file       string
	line       int
	rest, text []byte // of the line, and after it
	err        error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = &textfile.Error{File: s.file, Line: s.line, Err: fmt.Errorf(format, args...)}
	}
	s.rest, s.text = nil, nil
}

func (s *scanner) warning(line int, format string, args ...any) string {
	return (&textfile.Error{File: s.file, Line: line, Err: fmt.Errorf(format, args...)}).Error()
}

// more skips blanks, and reports whether the line has another word. A word that starts with # starts a comment.
func (s *scanner) more() bool {
	for len(s.rest) > 0 && s.rest[0] <= ' ' {
		s.rest = s.rest[1:]
	}
	return len(s.rest) > 0 && s.rest[0] != '#'
}

// nextLine moves to the next line that has a word.
func (s *scanner) nextLine() bool {
	for len(s.text) > 0 {
		s.rest, s.text, _ = bytes.Cut(s.text, []byte{'\n'})
		if s.line++; s.more() {
			return true
		}
	}
	s.rest = nil
	return false
}

// word returns the line's next word, or none.
func (s *scanner) word() []byte {
	if !s.more() {
		return nil
	}
	n := 0
	for n < len(s.rest) && s.rest[n] > ' ' {
		n++
	}
	word := s.rest[:n]
	s.rest = s.rest[n:]
	return word
}

// keyword returns the line's next word in lower case.
func (s *scanner) keyword() string { return strings.ToLower(string(s.word())) }

// number reads the line's next word. Short plain decimals, which make up nearly all of a
// file, are read in the same pass that finds their end.
func (s *scanner) number() float64 {
	if !s.more() {
		s.fail("the line ends where a number should be")
		return 0
	}
	text, n, sign := s.rest, 0, 1.0
	if text[0] == '-' {
		n, sign = 1, -1
	}
	whole, digits, decimals := int64(0), 0, 0
	for ; n < len(text) && text[n]-'0' < 10; n++ {
		whole, digits = whole*10+int64(text[n]-'0'), digits+1
	}
	if n < len(text) && text[n] == '.' {
		for n++; n < len(text) && text[n]-'0' < 10; n++ {
			whole, decimals = whole*10+int64(text[n]-'0'), decimals+1
		}
	}
	if all := digits + decimals; all > 0 && all <= 15 && digits <= 12 && (n == len(text) || text[n] <= ' ') {
		s.rest = text[n:]
		return sign * float64(whole) / math.Pow10(decimals)
	}
	v, err := textfile.Number(string(s.word()))
	if err != nil {
		s.fail("%w", err)
	} else if math.Abs(v) > 1e12 {
		s.fail("the number %g is too large", v)
	}
	return v
}

func (s *scanner) vector() r3.Vec { return r3.Vec{X: s.number(), Y: s.number(), Z: s.number()} }

// numbers appends the rest of the line.
func (s *scanner) numbers(dst []float32) []float32 {
	for s.more() {
		dst = append(dst, float32(s.number()))
	}
	return dst
}
