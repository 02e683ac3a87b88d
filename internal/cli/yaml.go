package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hierdet/hdet/internal/textfile"
)

// parseYAML returns the root of a YAML or JSON document, or nil if it is empty.
// Nodes keep their text and line, so a class named 007 or "no" stays what it is.
func parseYAML(file string, text []byte) (*yaml.Node, error) {
	var document yaml.Node
	d := yaml.NewDecoder(bytes.NewReader(text))
	if err := d.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: not YAML or JSON: %s", file, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	var second yaml.Node
	if err := d.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		return nil, fmt.Errorf("%s: more text follows the end of the document", file)
	}
	if isNull(document.Content[0]) {
		return nil, nil
	}
	return document.Content[0], nil
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// members yields the keys and values of a mapping.
func members(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], resolved(mapping.Content[i+1])) {
				return
			}
		}
	}
}

// words returns the text of a list's elements, if n is a list of plain values.
func words(n *yaml.Node) ([]string, bool) {
	list := make([]string, len(n.Content))
	for i, element := range n.Content {
		if element = resolved(element); element.Kind != yaml.ScalarNode {
			return nil, false
		}
		list[i] = element.Value
	}
	return list, n.Kind == yaml.SequenceNode
}

func flawAt(file string, n *yaml.Node, format string, args ...any) error {
	return &textfile.Error{File: file, Line: n.Line, Err: fmt.Errorf(format, args...)}
}
