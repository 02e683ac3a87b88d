package dataset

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

// yoloConfig is what a data.yaml or a list of names says.
type yoloConfig struct {
	file   string
	names  map[int]string // nil if the file names no classes
	poses  bool
	path   string
	splits map[string][]string // folders of pictures, or lists of them
}

func isNamesFile(file string) bool {
	return hasExt(file, ".names") || slices.Contains([]string{"classes.txt", "labels.txt", "_darknet.labels"}, strings.ToLower(filepath.Base(file)))
}

func isYAML(file string) bool { return hasExt(file, ".yaml", ".yml") }

func readYOLOConfig(file string) (*yoloConfig, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	parse := parseNames
	if isYAML(file) {
		parse = parseDataYAML
	}
	c, err := parse(file, text)
	if err == nil && len(c.names) > maxClasses {
		err = flaw(file, 0, "%w", errTooManyClasses)
	}
	return c, err
}

// parseNames reads a name from each line. Blank lines take no number, as in the tools that write them.
func parseNames(file string, text []byte) (*yoloConfig, error) {
	c := &yoloConfig{file: file, names: map[int]string{}}
	for line := range strings.Lines(string(text)) {
		if name := textfile.Name(line); name != "" && len(c.names) <= maxClasses {
			c.names[len(c.names)] = name
		}
	}
	return c, nil
}

func parseDataYAML(file string, text []byte) (*yoloConfig, error) {
	c := &yoloConfig{file: file, splits: map[string][]string{}}
	if !strings.Contains(string(text), "names") {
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
		return nil, flaw(file, 0, "nesting is over the limit of %d deep", textfile.MaxDepth)
	} else if err != nil {
		return nil, flaw(file, 0, "broken YAML: %s", textfile.Name(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	c.path, c.poses = top["path"].Value, top["kpt_shape"].Kind != 0
	for key, node := range top {
		for _, entry := range append(node.Content, &node) {
			if split := splitNamed(key); split != "" && entry.Value != "" && entry.Tag != "!!null" {
				c.splits[split] = append(c.splits[split], entry.Value)
			}
		}
	}
	names := top["names"]
	if len(names.Content) > 0 {
		c.names = map[int]string{}
	}
	for i, node := range names.Content {
		index := i
		if names.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			if index, err = strconv.Atoi(names.Content[i-1].Value); err != nil || index < 0 || index > maxCoordinate {
				return nil, flaw(file, node.Line, "%.40q is not the number of a class", names.Content[i-1].Value)
			}
		}
		if c.names[index] = textfile.Name(node.Value); c.names[index] == "" || node.Kind != yaml.ScalarNode {
			return nil, flaw(file, node.Line, "class %d needs a plain name", index)
		}
	}
	return c, nil
}

func nestsOver(n *yaml.Node, depth int) bool {
	return len(n.Content) > 0 && (depth == 0 || slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return nestsOver(child, depth-1) }))
}

// yoloConfigIn returns the names that a folder's files agree on, or nil.
func yoloConfigIn(dir string) (found *yoloConfig, err error) {
	entries, _ := os.ReadDir(dir) // a folder above the set may be closed to us
	for _, entry := range entries {
		if name := entry.Name(); filetree.IsJunk(name) || entry.IsDir() || !isYAML(name) && !isNamesFile(name) {
			continue
		}
		c, err := readYOLOConfig(filepath.Join(dir, entry.Name()))
		switch {
		case err != nil:
			return nil, err
		case len(c.names) == 0:
		case found != nil && !maps.Equal(found.names, c.names):
			return nil, flaw(c.file, 0, "its classes differ from those in %s; remove one, or name the YAML file as the data set", found.file)
		case found == nil || len(found.splits) == 0:
			found = c
		}
	}
	return found, nil
}

// configureYOLO gives each folder of labels the names nearest to it, or else those of
// named, and takes the splits from a data.yaml.
func (s *survey) configureYOLO(named *yoloConfig) error {
	known := map[string]*yoloConfig{}
	var nearest func(dir string, above int) (*yoloConfig, error)
	nearest = func(dir string, above int) (c *yoloConfig, err error) {
		if c, seen := known[dir]; seen || above > 2 {
			return c, nil
		}
		if c, err = yoloConfigIn(dir); err == nil && c == nil {
			if dir == s.root || above > 0 {
				above++
			}
			c, err = nearest(filepath.Join(dir, ".."), above)
		}
		known[dir] = c
		return c, err
	}
	configs, listed := map[string]*yoloConfig{}, map[*yoloConfig]bool{}
	for _, file := range s.labels {
		dir, c := filepath.Dir(file), named
		if configs[dir] != nil {
			continue
		}
		if c == nil {
			var err error
			if c, err = nearest(dir, 0); err != nil {
				return err
			}
		}
		if c == nil {
			c = &yoloConfig{}
			s.problems = append(s.problems, problem(dir, 0, "classes named by their numbers", "found no data.yaml, obj.names or classes.txt"))
		}
		if configs[dir] = c; !listed[c] {
			listed[c] = true
			for _, i := range slices.Sorted(maps.Keys(c.names)) {
				s.categories = append(s.categories, category{c.names[i], numberedID(i + 1)})
			}
		}
	}
	s.format.read = func(file string) (*sheet, error) { return whole(configs[filepath.Dir(file)].read)(file) }
	// The splits of a data.yaml above the folder that was named are not that folder's.
	if named == nil {
		named, _ = yoloConfigIn(s.root) // if the labels needed it, its flaws have been reported
	}
	if named != nil {
		s.splitAs(named)
	}
	return nil
}

// resolve returns the file or folder that an entry means, or "". Exports keep paths from
// other machines, and Roboflow's lead one folder too high, so shorter tails are tried.
func (c *yoloConfig) resolve(entry string) string {
	home := filepath.Dir(c.file)
	parts := strings.Split(slashed(entry), "/")
	var candidates []string
	for skip := range parts {
		if parts[skip] != ".." && (skip == 0 || skip < len(parts)-1 || len(parts) == 2) {
			candidates = append(candidates, filepath.Join(home, filepath.Join(parts[skip:]...)))
		}
	}
	candidates = append(candidates, filepath.Join(home, slashed(c.path), slashed(entry)), filepath.Join(slashed(c.path), slashed(entry)), slashed(entry))
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}

// root returns the folder that holds the set of a data.yaml: its own, unless its "path" leads elsewhere.
func (c *yoloConfig) root() string {
	home := filepath.Dir(c.file)
	for _, entry := range c.splits["train"] {
		found := c.resolve(entry)
		for _, base := range []string{filepath.Join(home, slashed(c.path)), slashed(c.path)} {
			if c.path != "" && found == filepath.Join(base, slashed(entry)) {
				return base
			}
		}
	}
	return home
}

func (s *survey) splitAs(c *yoloConfig) {
	folders, places := map[string][]string{}, map[string]bool{}
	for split, entries := range c.splits {
		for _, entry := range entries {
			found := c.resolve(entry)
			if places[found] = true; found == "" {
				continue
			} else if !isDir(found) {
				s.lists[split] = found
				continue
			}
			parts := strings.Split(found, string(filepath.Separator))
			for i, part := range slices.Backward(parts) {
				if strings.EqualFold(part, "images") {
					parts[i] = "labels"
					break
				}
			}
			for _, dir := range []string{found, strings.Join(parts, string(filepath.Separator))} {
				for _, file := range s.labels {
					if strings.HasPrefix(folded(file), folded(cmp.Or(dir, "."))+string(filepath.Separator)) {
						folders[split] = append(folders[split], file)
					}
				}
			}
		}
	}
	// A set without splits names one folder for all of them.
	if len(folders) > 0 && len(places) > 1 {
		s.splits = folders
	}
}
