package textfile

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const chunkSize = 1 << 16

// stream is [Decode] for text that is never held whole. XML declarations are not looked at.
type stream struct {
	source  io.Reader
	buffer  []byte
	held    int    // bytes at the start of buffer whose meaning depends on what follows
	ready   []byte // decoded and not yet read
	started bool
	err     error
}

func newStream(r io.Reader) *stream {
	return &stream{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), buffer: make([]byte, chunkSize)}
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.ready) == 0 && s.err == nil {
		s.fill()
	}
	if len(s.ready) == 0 {
		return 0, s.err
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

func (s *stream) fill() {
	copy(s.buffer, s.buffer[len(s.buffer)-s.held:])
	n, err := io.ReadFull(s.source, s.buffer[s.held:])
	chunk := s.buffer[:s.held+n]
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	if s.err = err; err != nil {
		chunk = bytes.TrimRight(chunk, "\x00")
	} else {
		s.held = unfinished(chunk)
		chunk = chunk[:len(chunk)-s.held]
	}
	if !s.started {
		s.started, chunk = true, bytes.TrimLeft(chunk, "\ufeff")
	}
	s.ready = tidy(chunk)
}

// unfinished returns the length of a character or a line end that chunk may hold only the start of.
func unfinished(chunk []byte) int {
	if chunk[len(chunk)-1] == '\r' {
		return 1
	}
	for n := 1; n < utf8.UTFMax; n++ {
		if tail := chunk[len(chunk)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}
