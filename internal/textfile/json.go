package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

var errTooDeep = fmt.Errorf("nesting is over the limit of %d deep", MaxDepth)

// JSON walks a JSON document a value at a time, so that a large one is never held
// whole, and knows the line that it is on.
type JSON struct {
	file    string
	lines   *lineCounter
	decoder *jsontext.Decoder
	keys    map[string]string // by their JSON text, so that a repeated key costs no memory
}

// lineCounter keeps the text that the decoder has taken but whose lines are not yet counted.
type lineCounter struct {
	source  io.Reader
	pending bytes.Buffer
	offset  int64 // of pending
	line    int   // at offset
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.pending.Write(p[:n])
	return n, err
}

// at returns the line of an offset, and forgets the text before it.
func (c *lineCounter) at(offset int64) int {
	passed := c.pending.Next(int(max(offset-c.offset, 0)))
	c.offset += int64(len(passed))
	c.line += bytes.Count(passed, []byte("\n"))
	return c.line
}

// NewJSON starts on text that came from [Read] or [Decode].
func NewJSON(file string, text []byte) (*JSON, error) {
	return newJSON(file, bytes.NewReader(text))
}

// WalkJSON streams a file to walk, which must read one value, and fails if anything follows that.
func WalkJSON(path string, walk func(*JSON) error) error {
	f, _, err := open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	j, err := newJSON(path, newStream(f))
	if err != nil {
		return err
	}
	if err := walk(j); err != nil {
		return err
	}
	return j.End()
}

func newJSON(file string, text io.Reader) (*JSON, error) {
	j := &JSON{file: file, lines: &lineCounter{source: text, line: 1}, keys: map[string]string{}}
	j.decoder = jsontext.NewDecoder(j.lines, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if j.Kind() == 0 {
		_, err := j.decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil, &Error{file, 1, errors.New("the file is empty")}
		}
		return nil, j.explain(err)
	}
	return j, nil
}

// Kind returns the first character of the next value, '0' for any number, or 0 if the text is broken.
func (j *JSON) Kind() byte {
	return byte(j.decoder.PeekKind())
}

// Line returns the line on which the next value starts.
func (j *JSON) Line() int {
	j.Kind()
	rest, gap := j.decoder.UnreadBuffer(), 0
	for gap < len(rest) && (rest[gap] <= ' ' || rest[gap] == ',' || rest[gap] == ':') {
		gap++
	}
	return j.lines.at(j.decoder.InputOffset() + int64(gap))
}

// Raw returns the text of the next value, which is good until the next call.
func (j *JSON) Raw() ([]byte, error) {
	room := MaxDepth - j.decoder.StackDepth()
	value, err := j.decoder.ReadValue()
	if err != nil && tooDeep(j.decoder.UnreadBuffer(), room) || len(value) > 2*room && tooDeep(value, room) {
		return nil, &Error{j.file, j.lines.at(j.decoder.InputOffset() - int64(len(value))), errTooDeep}
	}
	return value, j.explain(err)
}

func tooDeep(text []byte, room int) bool {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if room--; room < 0 {
				return true
			}
		case c == ']' || c == '}':
			room++
		}
	}
	return false
}

// Decode reads the next value into target, as [json.Unmarshal] does.
func (j *JSON) Decode(target any) error {
	line := j.Line()
	value, err := j.Raw()
	if err != nil {
		return err
	}
	err = json.Unmarshal(value, target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if err = fmt.Errorf("a JSON %s does not belong here", wrong.Value); wrong.Field != "" {
			err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
		}
	}
	if err != nil {
		return &Error{j.file, line, err}
	}
	return nil
}

// Scalar returns a string's content, the text of a number or a truth value, or
// nothing for null. Tools write one for another. It is good until the next call.
func (j *JSON) Scalar() ([]byte, error) {
	value, err := j.Raw()
	if err != nil {
		return nil, err
	}
	switch value[0] {
	case 'n':
		return nil, nil
	case '[', '{':
		return nil, &Error{j.file, j.lines.at(j.decoder.InputOffset()), fmt.Errorf("found %.20s where a number or a string belongs", value)}
	case '"':
		return unquote(value), nil
	}
	return value, nil
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // half a surrogate pair is replaced, which will do
	return text
}

// NumberBytes is [Number], and quick for plain decimals.
func NumberBytes(text []byte) (float64, error) {
	whole, scale, digits := 0.0, 0.0, 0 // scale is 0 before the point
	for _, c := range text {
		switch {
		case c >= '0' && c <= '9':
			whole, scale, digits = 10*whole+float64(c-'0'), 10*scale, digits+1
		case c == '.' && scale == 0:
			scale = 1
		case c == '.' || c == '-':
			digits = math.MaxInt32 / 2
		default:
			return Number(string(text))
		}
	}
	// Up to 15 digits both numbers are exact, so their quotient is correctly rounded.
	if digits > 0 && digits <= 15 {
		return whole / max(scale, 1), nil
	}
	if v, err := strconv.ParseFloat(string(text), 64); err == nil {
		return v, nil
	}
	return Number(string(text))
}

// Skip passes over the next value.
func (j *JSON) Skip() error {
	_, err := j.Raw()
	return err
}

// Object reads an object. For each key it calls member, which must read one value.
func (j *JSON) Object(member func(key string) error) error {
	return j.each('{', '}', "an object", func() error {
		quoted, err := j.decoder.ReadValue()
		if err != nil {
			return j.explain(err)
		}
		key, known := j.keys[string(quoted)]
		if !known {
			if key = string(unquote(quoted)); len(j.keys) < 1000 {
				j.keys[string(quoted)] = key
			}
		}
		return member(key)
	})
}

// List reads a list, taking null for an empty one. For each element it calls
// element, which must read one value.
func (j *JSON) List(element func() error) error {
	return j.each('[', ']', "a list", element)
}

func (j *JSON) each(open, end byte, what string, next func() error) error {
	if kind := j.Kind(); kind != open {
		line := j.Line()
		if _, err := j.decoder.ReadToken(); err != nil || kind == 'n' {
			return j.explain(err)
		}
		return &Error{j.file, line, fmt.Errorf("expected %s here", what)}
	}
	if _, err := j.decoder.ReadToken(); err != nil {
		return j.explain(err)
	}
	for kind := j.Kind(); kind != end && kind != 0; kind = j.Kind() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := j.decoder.ReadToken()
	return j.explain(err)
}

// End fails if anything follows the document.
func (j *JSON) End() error {
	line := j.Line()
	if _, err := j.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return &Error{j.file, line, errors.New("broken JSON: more text follows the end of the document")}
	}
	return nil
}

func (j *JSON) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fileError(j.file, err)
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{j.file, j.lines.at(maxSize * 4), errors.New("the JSON is cut short")}
	}
	line := j.lines.at(syntax.ByteOffset)
	_, _ = io.CopyN(io.Discard, j.lines, 4) // the word at fault may not have been read to its end
	if rest := bytes.TrimPrefix(j.lines.pending.Bytes(), []byte("-")); bytes.HasPrefix(rest, []byte("NaN")) || bytes.HasPrefix(rest, []byte("Inf")) {
		return &Error{j.file, line, fmt.Errorf("%s is not a finite number", rest[:3])}
	}
	return &Error{j.file, line, fmt.Errorf("broken JSON: %w", syntax.Err)}
}
