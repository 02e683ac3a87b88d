package textfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Element is an XML element. Its methods accept nil, which stands for one that is absent.
type Element struct {
	Name     string // in lower case, without a namespace
	Line     int
	Children []*Element

	attrs []xml.Attr
	text  []byte
}

// Child returns the first child with the given name, or nil.
func (e *Element) Child(name string) *Element {
	if e != nil {
		for _, child := range e.Children {
			if child.Name == name {
				return child
			}
		}
	}
	return nil
}

// All returns the children with the given name.
func (e *Element) All(name string) []*Element {
	var all []*Element
	if e != nil {
		for _, child := range e.Children {
			if child.Name == name {
				all = append(all, child)
			}
		}
	}
	return all
}

// Text returns the element's own text, trimmed.
func (e *Element) Text() string {
	if e == nil {
		return ""
	}
	return string(bytes.TrimSpace(e.text))
}

// Field returns the trimmed text of the child, or else the attribute, of that name.
func (e *Element) Field(name string) string {
	if child := e.Child(name); child != nil || e == nil {
		return child.Text()
	}
	for _, attr := range e.attrs {
		if strings.EqualFold(attr.Name.Local, name) {
			return strings.TrimSpace(attr.Value)
		}
	}
	return ""
}

func newXMLDecoder(text []byte) *xml.Decoder {
	d := xml.NewDecoder(bytes.NewReader(escapeAmpersands(text)))
	d.Entity = xml.HTMLEntity
	// The text is UTF-8 by now, whatever it declares.
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return d
}

var ampersand = regexp.MustCompile(`(?s)<!\[CDATA\[.*?(?:\]\]>|$)|&(?:#?\w+;)?`)

// escapeAmpersands mends each "&" that starts no known entity.
func escapeAmpersands(text []byte) []byte {
	if !bytes.Contains(text, []byte("&")) {
		return text
	}
	return ampersand.ReplaceAllFunc(text, func(found []byte) []byte {
		name := strings.Trim(string(found), "&;")
		if found[0] == '<' || strings.HasPrefix(name, "#") || xml.HTMLEntity[name] != "" || name == "apos" {
			return found
		}
		return append([]byte("&amp;"), found[1:]...)
	})
}

// XMLRoot returns the name of the first element in text, which may be cut short,
// or "" if there is none.
func XMLRoot(text []byte) string {
	d := newXMLDecoder(text)
	for {
		token, err := d.RawToken()
		if err != nil {
			return ""
		}
		if start, ok := token.(xml.StartElement); ok {
			return strings.ToLower(start.Name.Local)
		}
	}
}

// ParseXML returns the root element of text that came from [Read] or [Decode]. It
// accepts a bare "&" and HTML's entities, and never expands a DTD's entities.
func ParseXML(file string, text []byte) (*Element, error) {
	d := newXMLDecoder(text)
	var root *Element
	var open []*Element
	for {
		line, _ := d.InputPos()
		token, err := d.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			if strings.HasPrefix(syntax.Msg, "unexpected EOF") {
				return nil, &Error{file, syntax.Line, errors.New("the XML is cut short")}
			}
			return nil, &Error{file, syntax.Line, fmt.Errorf("broken XML: %s", syntax.Msg)}
		}
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Error{file, 0, errors.New("the file holds no XML")}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, &Error{file, line, fmt.Errorf("broken XML: %w", err)}
		}
		switch t := token.(type) {
		case xml.StartElement:
			e := &Element{Name: strings.ToLower(t.Name.Local), Line: line, attrs: t.Attr}
			switch {
			case len(open) == MaxDepth:
				return nil, &Error{file, line, errTooDeep}
			case len(open) > 0:
				parent := open[len(open)-1]
				parent.Children = append(parent.Children, e)
			case root != nil:
				return nil, &Error{file, line, errors.New("broken XML: a second document follows the first")}
			default:
				root = e
			}
			open = append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(open) > 0 {
				e := open[len(open)-1]
				e.text = append(e.text, t...)
			}
		}
	}
}
