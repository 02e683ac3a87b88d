package cli

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hierdet/hdet/internal/textfile"
)

// readTree reads the file that --tree names, if it names one.
func readTree(file string) ([][]string, error) {
	if file == "" {
		return nil, nil
	}
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	return parseTree(file, text)
}

// parseTree reads the groups of a --tree file: a list of lists of classes, a mapping
// from each group's name to its classes, or the output of `hdet inspect --json`.
func parseTree(file string, text []byte) ([][]string, error) {
	const forms = "write each group as a list of classes, such as `vehicles: [car, bus]`"
	root, err := parseYAML(file, text)
	if err != nil {
		return nil, err
	}
	var lists []*yaml.Node
	switch {
	case root == nil:
	case root.Kind == yaml.SequenceNode:
		lists = root.Content
	case root.Kind == yaml.MappingNode:
		for key, value := range members(root) {
			if _, flat := words(value); key.Value == "groups" && !flat && value.Kind == yaml.SequenceNode {
				lists = value.Content
				break
			}
			lists = append(lists, value)
		}
	}
	var groups [][]string
	lineOf := map[string]int{}
	for _, list := range lists {
		names, ok := words(list)
		if !ok {
			return nil, flawAt(file, list, "%s", forms)
		}
		for i := range names {
			node := list.Content[i]
			if names[i] = textfile.Name(names[i]); names[i] == "" {
				return nil, flawAt(file, node, "a class has no name")
			}
			if line, twice := lineOf[names[i]]; twice {
				return nil, flawAt(file, node, "%q is on line %d too; a class belongs to one group", names[i], line)
			}
			lineOf[names[i]] = node.Line
		}
		if len(names) > 0 {
			groups = append(groups, names)
		}
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("%s: found no groups; %s", file, forms)
	}
	return groups, nil
}

// drawTree returns the groups as a tree, given that classes[i] had counts[i] training
// boxes. counts may be nil.
func drawTree(groups [][]string, classes []string, counts []int) string {
	boxes, with := make(map[string]string, len(classes)), ""
	for i, n := range counts {
		boxes[classes[i]], with = fmt.Sprintf(" (%d)", n), ", with their training boxes"
	}
	branch := func(last bool) (twig, trunk string) {
		if last {
			return "└─ ", "   "
		}
		return "├─ ", "│  "
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s in %s%s\n", textfile.Count(len(classes), "class"), textfile.Count(len(groups), "group"), with)
	for g, group := range groups {
		twig, trunk := branch(g == len(groups)-1)
		fmt.Fprintf(&out, "%sgroup %d\n", twig, g+1)
		for i, name := range group {
			twig, _ := branch(i == len(group)-1)
			fmt.Fprintf(&out, "%s%s%s%s\n", trunk, twig, textfile.Printable(name), boxes[name])
		}
	}
	return out.String()
}
