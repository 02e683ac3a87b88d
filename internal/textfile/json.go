package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// JSON walks a JSON document a value at a time, so that a large list is never held
// twice, and knows the line that it is on.
type JSON struct {
	file    string
	text    []byte
	decoder *json.Decoder
	counted int // text before this offset has been counted into line
	line    int
}

// NewJSON starts on text that came from [Read] or [Decode].
func NewJSON(file string, text []byte) (*JSON, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, &Error{file, 1, errors.New("the file is empty")}
	}
	j := &JSON{file: file, text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if depth++; depth > MaxDepth {
				return nil, &Error{file, j.lineAt(i), fmt.Errorf("nesting is over the limit of %d deep", MaxDepth)}
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return j, nil
}

// Line returns the line on which the next value starts.
func (j *JSON) Line() int {
	rest := bytes.TrimLeft(j.text[j.decoder.InputOffset():], " \t\n,:")
	return j.lineAt(len(j.text) - len(rest))
}

func (j *JSON) lineAt(offset int) int {
	if offset < j.counted {
		j.counted, j.line = 0, 1
	}
	j.line += bytes.Count(j.text[j.counted:offset], []byte("\n"))
	j.counted = offset
	return j.line
}

// Decode reads the next value into target, as [json.Unmarshal] does.
func (j *JSON) Decode(target any) error {
	line := j.Line()
	return j.explain(line, j.decoder.Decode(target))
}

// Skip passes over the next value.
func (j *JSON) Skip() error {
	return j.Decode(new(json.RawMessage))
}

// Object reads an object. For each key it calls member, which must read one value.
func (j *JSON) Object(member func(key string) error) error {
	return j.each('{', "an object", func() error {
		key, err := j.decoder.Token()
		if err != nil {
			return j.explain(j.Line(), err)
		}
		name, _ := key.(string)
		return member(name)
	})
}

// List reads a list, taking null for an empty one. For each element it calls
// element, which must read one value.
func (j *JSON) List(element func() error) error {
	return j.each('[', "a list", element)
}

func (j *JSON) each(open json.Delim, what string, next func() error) error {
	line := j.Line()
	token, err := j.decoder.Token()
	switch {
	case err != nil:
		return j.explain(line, err)
	case token == nil:
		return nil
	case token != open:
		return &Error{j.file, line, fmt.Errorf("expected %s here", what)}
	}
	for j.decoder.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = j.decoder.Token()
	return j.explain(j.Line(), err)
}

// End fails if anything follows the document.
func (j *JSON) End() error {
	if len(bytes.TrimSpace(j.text[j.decoder.InputOffset():])) > 0 {
		return &Error{j.file, j.Line(), errors.New("broken JSON: more text follows the end of the document")}
	}
	return nil
}

func (j *JSON) explain(line int, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{j.file, j.lineAt(len(j.text)), errors.New("the JSON is cut short")}
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		// A streaming decoder's offsets leave out the tokens; a whole pass has the true one.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(j.text, new(json.RawMessage))); ok {
			at := max(int(syntax.Offset)-1, 0)
			if rest := j.text[at:]; bytes.HasPrefix(rest, []byte("NaN")) || bytes.HasPrefix(rest, []byte("Inf")) {
				return &Error{j.file, j.lineAt(at), fmt.Errorf("%s is not a finite number", rest[:3])}
			}
			line, err = j.lineAt(at), syntax
		}
		return &Error{j.file, line, fmt.Errorf("broken JSON: %w", err)}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if err = fmt.Errorf("a JSON %s does not belong here", wrong.Value); wrong.Field != "" {
			err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
		}
	}
	return &Error{j.file, line, err}
}
