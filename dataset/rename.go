package dataset

import (
	"maps"
	"slices"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

const notRenamed = "renaming not applied"

// ReadRenames reads a table for [Options.Rename]: on each row a class's name and its new
// name, apart by a comma, a semicolon or a tab. A header such as "from,to" may come first.
func ReadRenames(path string) (map[string]string, error) {
	return formats.ReadRenames(path)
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
	b.renameChecked()
	unused := maps.Clone(d.renames)
	for i, c := range b.categories {
		delete(unused, c.Name)
		b.categories[i].Name, d.formerIDs[c.ID.Key()] = d.renamed(c.Name), c.Name
	}
	b.categories = slices.DeleteFunc(b.categories, func(c formats.Category) bool { return c.Name == "" })
	for i := range b.records {
		r := &b.records[i]
		for k, l := range r.Labels {
			delete(unused, l.Class)
			r.Labels[k].Class = d.renamed(l.Class)
		}
		r.Labels = slices.DeleteFunc(r.Labels, func(l formats.Label) bool { return l.Class == "" })
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		d.Problems = append(d.Problems, problem(d.Path, 0, notRenamed, "no class is named %q", name))
	}
}
