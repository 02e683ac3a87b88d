package dataset

import (
	"slices"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

// Checked reports whether the picture's boxes of a class are known to be all that there are, so that
// the rest of it is background for that class. It holds for every class unless the set says
// otherwise, as LVIS and Open Images do.
func (it *Item) Checked(class int) bool {
	if !it.partly {
		return true
	}
	_, found := slices.BinarySearch(it.checked, class)
	return found
}

// setChecked marks the picture as checked only for some classes.
func (it *Item) setChecked(classes []int) {
	slices.Sort(classes)
	it.partly, it.checked = true, slices.Compact(classes)
}

// placeChecked gives an item the classes that its record was checked for.
func placeChecked(it *Item, r *record, classOf map[string]int) {
	if !r.Partly {
		return
	}
	var classes []int
	for _, name := range r.Checked {
		if c, known := classOf[name]; known {
			classes = append(classes, c)
		}
	}
	it.setChecked(classes)
}

// renameChecked applies [Options.Rename] to what was checked. A picture is checked for
// a merged class only if it was for each of the classes that went into it.
func (b *builder) renameChecked() {
	sources := map[string][]string{}
	note := func(name string) {
		if to := b.set.renamed(name); !slices.Contains(sources[to], name) {
			sources[to] = append(sources[to], name)
		}
	}
	for _, c := range b.categories {
		note(c.Name)
	}
	for i := range b.records {
		for _, l := range b.records[i].Labels {
			note(l.Class)
		}
	}
	for i := range b.records {
		r := &b.records[i]
		var checked []string
		for _, name := range r.Checked {
			to := b.set.renamed(name)
			if !slices.ContainsFunc(sources[to], func(source string) bool { return !slices.Contains(r.Checked, source) }) {
				checked = append(checked, to)
			}
		}
		r.Checked = checked
	}
}

// lvisLists returns the ids of the classes that a partly checked picture lacks, and of those whose boxes are incomplete.
func (d *Dataset) lvisLists(it *Item) (absent, incomplete []ID) {
	if !it.partly {
		return nil, nil
	}
	absent, incomplete = []ID{}, []ID{}
	boxed := map[int]bool{}
	for _, o := range it.Objects {
		if !boxed[o.Class] && !it.Checked(o.Class) {
			incomplete = append(incomplete, d.classID(o.Class))
		}
		boxed[o.Class] = true
	}
	for _, c := range it.checked {
		if !boxed[c] {
			absent = append(absent, d.classID(c))
		}
	}
	return absent, incomplete
}

// Frequency returns "r", "c" or "f" for a class that LVIS calls rare, common or frequent, and else "".
func (d *Dataset) Frequency(class string) string { return d.frequencies[class] }

func frequencies(categories []formats.Category) map[string]string {
	byName := map[string]string{}
	for _, c := range categories {
		if slices.Contains([]string{"r", "c", "f"}, c.Frequency) {
			byName[c.Name] = c.Frequency
		}
	}
	return byName
}
