package dataset

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// ReadRenames reads a table for [Options.Rename]: on each row a class's name and its new
// name, apart by a comma, a semicolon or a tab. A header such as "from,to" may come first.
func ReadRenames(path string) (map[string]string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseRenames(path, text)
}

func parseRenames(file string, text []byte) (map[string]string, error) {
	separator, most := ',', 0
	for _, candidate := range textfile.Separators {
		lines := 0
		for line := range bytes.Lines(text) {
			if bytes.ContainsRune(line, candidate) {
				lines++
			}
		}
		if lines > most {
			separator, most = candidate, lines
		}
	}
	renames, header, width := map[string]string{}, [2]int{}, 0
	err := textfile.Rows(file, text, separator, func(line int, cells []string) error {
		if strings.HasPrefix(cells[0], "#") || len(renames) == 0 && (len(cells) == 1 || cells[0] == "sep=") {
			return nil
		}
		column := func(names ...string) int {
			return slices.IndexFunc(cells, func(cell string) bool { return slices.Contains(names, strings.ToLower(cell)) })
		}
		if from, to := column("from", "old", "labelname"), column("to", "new", "displayname"); len(renames) == 0 && min(from, to) >= 0 {
			header, width = [2]int{from, to}, len(cells)
			return nil
		}
		if header[0] != header[1] && len(cells) > max(header[0], header[1]) && len(cells) <= width {
			cells = []string{cells[header[0]], cells[header[1]]}
		}
		if len(cells) < 2 || cells[0] == "" || strings.Join(cells[2:], "") != "" {
			return flaw(file, line, "expected a class's name and its new name; put quotes around a name that holds %q", separator)
		}
		from, to := textfile.Name(cells[0]), textfile.Name(cells[1])
		if other, given := renames[from]; given && other != to {
			return flaw(file, line, "%q is renamed both to %q and to %q", from, other, to)
		}
		renames[from] = to
		return nil
	})
	if err == nil && len(renames) == 0 {
		err = flaw(file, 0, "found no row of a class's name and its new name")
	}
	return renames, err
}

// renamed returns a class's name after [Options.Rename], or "" if it is removed.
func (d *Dataset) renamed(name string) string {
	if to, found := d.renames[name]; found {
		return to
	}
	return name
}

// rename applies [Options.Rename], once: a new name is not looked up again.
func (b *builder) rename() {
	d := b.set
	d.renames, d.formerIDs = b.opts.Rename, map[string]string{}
	if len(d.renames) == 0 {
		return
	}
	unused := maps.Clone(d.renames)
	for i, c := range b.categories {
		delete(unused, c.name)
		b.categories[i].name, d.formerIDs[c.id.key()] = d.renamed(c.name), c.name
	}
	b.categories = slices.DeleteFunc(b.categories, func(c category) bool { return c.name == "" })
	for i := range b.records {
		r := &b.records[i]
		for k, l := range r.labels {
			delete(unused, l.class)
			r.labels[k].class = d.renamed(l.class)
		}
		r.labels = slices.DeleteFunc(r.labels, func(l label) bool { return l.class == "" })
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		d.Problems = append(d.Problems, problem(d.Path, 0, "renaming not applied", "no class is named %q", name))
	}
}
