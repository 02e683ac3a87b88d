package dataset

import (
	"cmp"
	"maps"
	"os"
	"slices"
)

// Join returns the pictures of one or more sets as one set, with classes joined by name. Where
// several label one file, the last counts. A set that declares its classes is not taken to have
// been checked for others. The result's Path is a list, as in [path/filepath.SplitList].
func Join(first *Dataset, more ...*Dataset) *Dataset {
	if len(more) == 0 {
		return first
	}
	d, sets := first.blank(), append([]*Dataset{first}, more...)
	d.Format, d.Split, d.NoPictures, d.frequencies = first.Format, first.Split, first.NoPictures, map[string]string{}
	d.renames, d.formerIDs = first.renames, first.formerIDs
	for _, s := range more {
		d.Name, d.Path, d.NoPictures = d.Name+"+"+s.Name, d.Path+string(os.PathListSeparator)+s.Path, d.NoPictures && s.NoPictures
		if d.addClasses(s.Classes); s.Format != d.Format {
			d.Format = "mixed"
		}
		d.Split = cmp.Or(d.Split, s.Split)
	}
	classOf, byFile := d.classPositions(), map[string]int{}
	for _, s := range sets {
		d.Splits, d.Problems = append(d.Splits, s.Splits...), append(d.Problems, s.Problems...)
		maps.Copy(d.frequencies, s.frequencies)
		own, from, relabelled := positions(s.Classes, classOf), len(d.Items), 0
		narrow := s.declared && len(s.Classes) < len(d.Classes)
		if narrow {
			d.Problems = append(d.Problems, problem(s.Path, 0, "its pictures are no background for those", "it lists only %d of the %d classes, and is not checked for the others", len(s.Classes), len(d.Classes)))
		}
		whole := slices.Sorted(slices.Values(own))
		for _, it := range s.Items {
			if it = it.renumbered(own); narrow && !it.partly {
				it.partly, it.checked = true, whole
			}
			file := absolute(it.Path)
			switch at, known := byFile[file]; {
			case !known || at >= from || it.err != nil:
				byFile[file], d.Items = len(d.Items), append(d.Items, it)
			case !it.Unlabelled:
				it.ID = d.Items[at].ID
				d.Items[at] = it
				relabelled++
			}
		}
		if relabelled > 0 {
			d.Problems = append(d.Problems, problem(s.Path, 0, "the later labels used", "an earlier set has %d of its pictures too", relabelled))
		}
	}
	d.dropIdleWarnings(len(sets))
	slices.Sort(d.Splits)
	d.Splits = slices.Compact(d.Splits)
	renumberClashes(len(d.Items), func(i int) *ID { return &d.Items[i].ID })
	d.renameNamesakes()
	return d
}

// dropIdleWarnings keeps the warning of a pattern or a new name that had no effect only if it had none in any of the sets.
func (d *Dataset) dropIdleWarnings(sets int) {
	seen := map[string]int{}
	d.Problems = slices.DeleteFunc(d.Problems, func(p Problem) bool {
		if p.Action != notRenamed && p.Action != nothingExcluded {
			return false
		}
		seen[p.Message]++
		return seen[p.Message] < sets
	})
}

// blank returns a set with the classes of d and no pictures.
func (d *Dataset) blank() *Dataset {
	return &Dataset{Name: d.Name, Path: d.Path, Classes: slices.Clone(d.Classes), ClassIDs: slices.Clone(d.ClassIDs), numbers: d.numbers}
}

func (d *Dataset) classPositions() map[string]int {
	classOf := make(map[string]int, len(d.Classes))
	for c, name := range d.Classes {
		classOf[name] = c
	}
	return classOf
}

// addClasses appends those of names that d lacks, and returns them.
func (d *Dataset) addClasses(names []string) (added []string) {
	classOf := d.classPositions()
	for _, name := range names {
		if _, known := classOf[name]; !known {
			classOf[name], d.Classes, added = len(d.Classes), append(d.Classes, name), append(added, name)
		}
	}
	d.ClassIDs = freshIDs(d.ClassIDs, len(d.Classes))
	return added
}

func positions(names []string, classOf map[string]int) []int {
	list := make([]int, len(names))
	for i, name := range names {
		list[i] = classOf[name]
	}
	return list
}

// renumbered returns a copy of an item in which class c has become to[c].
func (it *Item) renumbered(to []int) Item {
	out := *it
	out.Objects = slices.Clone(it.Objects)
	for k, o := range it.Objects {
		out.Objects[k].Class = to[o.Class]
	}
	if it.partly {
		checked := make([]int, len(it.checked))
		for i, c := range it.checked {
			checked[i] = to[c]
		}
		out.setChecked(checked)
	}
	return out
}
