package formats

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// YOLOConfig is what a data.yaml or a list of names says.
type YOLOConfig struct {
	File   string
	Names  map[int]string // nil if the file names no classes
	poses  bool
	Path   string
	Splits map[string][]string // folders of pictures, or lists of them
	// Counted says that the file gives the number of its classes, which will do in place of their names.
	Counted bool
	// Comment is the first line of a list of names that was passed over as a comment, or 0.
	Comment int
}

// IsNamesFile reports whether a file is named as a list of classes is.
func IsNamesFile(file string) bool {
	return HasExt(file, ".names") || slices.Contains([]string{"classes.txt", "labels.txt", "_darknet.labels"}, strings.ToLower(filepath.Base(file)))
}

// IsYAML reports whether a file is named as YAML.
func IsYAML(file string) bool { return HasExt(file, ".yaml", ".yml") }

// ReadYOLOConfig reads a data.yaml or a list of names.
func ReadYOLOConfig(file string) (*YOLOConfig, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	parse := ParseNames
	if IsYAML(file) {
		parse = ParseDataYAML
	}
	c, err := parse(file, text)
	if err == nil && len(c.Names) > MaxClasses {
		err = Flaw(file, 0, "%w", ErrTooManyClasses)
	}
	return c, err
}

// ParseNames reads a name from each line. Blank lines take no number, as in the tools that write them.
func ParseNames(file string, text []byte) (*YOLOConfig, error) {
	c := &YOLOConfig{File: file, Names: map[int]string{}}
	for i, line := range strings.Split(string(text), "\n") {
		if name := textfile.Name(line); strings.HasPrefix(name, "# ") {
			c.Comment = cmp.Or(c.Comment, i+1)
		} else if name != "" && len(c.Names) <= MaxClasses {
			c.Names[len(c.Names)] = name
		}
	}
	return c, nil
}

// ParseDataYAML reads the names and splits of a data.yaml.
func ParseDataYAML(file string, text []byte) (*YOLOConfig, error) {
	c := &YOLOConfig{File: file, Splits: map[string][]string{}}
	if has := func(word string) bool { return strings.Contains(string(text), word) }; !has("names") && (!has("nc:") || !has("train:")) {
		return c, nil
	}
	// Nodes keep a name such as "no" or "007" as it was written, and leave aliases unexpanded.
	var top map[string]yaml.Node
	err := yaml.Unmarshal(text, &top)
	deep := err != nil && strings.Contains(err.Error(), "exceeded max depth") // the parser's own limit is far higher
	for _, node := range top {
		deep = deep || nestsOver(&node, textfile.MaxDepth-1)
	}
	if deep {
		return nil, Flaw(file, 0, "nesting is over the limit of %d deep", textfile.MaxDepth)
	} else if err != nil {
		return nil, Flaw(file, 0, "broken YAML: %s", textfile.Name(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	c.Path, c.poses, c.Counted = top["path"].Value, top["kpt_shape"].Kind != 0, top["nc"].Kind != 0
	for key, node := range top {
		for _, entry := range append(node.Content, &node) {
			if split := SplitNamed(key); split != "" && entry.Value != "" && entry.Tag != "!!null" {
				c.Splits[split] = append(c.Splits[split], entry.Value)
			}
		}
	}
	names := top["names"]
	if len(names.Content) > 0 {
		c.Names = map[int]string{}
	}
	for i, node := range names.Content {
		index := i
		if names.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			if index, err = strconv.Atoi(names.Content[i-1].Value); err != nil || index < 0 || index > maxCoordinate {
				return nil, Flaw(file, node.Line, "%.40q is not the number of a class", names.Content[i-1].Value)
			}
		}
		if c.Names[index] = textfile.Name(node.Value); c.Names[index] == "" || node.Kind != yaml.ScalarNode {
			return nil, Flaw(file, node.Line, "class %d needs a plain name", index)
		}
	}
	return c, nil
}

func nestsOver(n *yaml.Node, depth int) bool {
	return len(n.Content) > 0 && (depth == 0 || slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return nestsOver(child, depth-1) }))
}

// YOLOConfigIn returns the names that a folder's files agree on, or nil. Its Names are nil if
// the folder has only an empty list, or a data.yaml that counts its classes.
func YOLOConfigIn(dir string) (found *YOLOConfig, err error) {
	var nameless *YOLOConfig
	entries, _ := os.ReadDir(dir) // a folder above the set may be closed to us
	for _, entry := range entries {
		if name := entry.Name(); filetree.IsJunk(name) || entry.IsDir() || !IsYAML(name) && !IsNamesFile(name) {
			continue
		}
		c, err := ReadYOLOConfig(filepath.Join(dir, entry.Name()))
		switch {
		case err != nil:
			return nil, err
		case len(c.Names) == 0:
			if c.Names = nil; c.Counted && len(c.Splits) > 0 || nameless == nil && !IsYAML(c.File) {
				nameless = c
			}
		case found != nil && !maps.Equal(found.Names, c.Names):
			return nil, Flaw(c.File, 0, "its classes differ from those in %s; remove one, or name the YAML file as the data set", found.File)
		case found == nil || len(found.Splits) == 0:
			found = c
		}
	}
	if found != nil && len(found.Splits) == 0 && nameless != nil {
		found.Path, found.Splits, found.poses = nameless.Path, nameless.Splits, found.poses || nameless.poses
	}
	return cmp.Or(found, nameless), nil
}

// Named returns c with the names of another file.
func (c YOLOConfig) Named(other *YOLOConfig) *YOLOConfig {
	c.File, c.Names, c.Comment, c.poses = other.File, other.Names, other.Comment, c.poses || other.poses
	return &c
}
