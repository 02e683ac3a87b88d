package items

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
)

// Unlabelled is the class of an item that has none.
const Unlabelled = -1

// Locate returns an item's path, followed by #ROW for a row of an array.
func Locate(item *dataset.Example) string {
	if name := filepath.Base(item.Name); name != filepath.Base(item.Path) && strings.Contains(name, "#") {
		return item.Path + name[strings.LastIndex(name, "#"):]
	}
	return item.Path
}

// Find lists the items in some files and folders, without their classes. FILE#ROW names
// one row of an array, and FILE#FROM-TO a part of a clip, as for [LoadClip].
func Find(ctx context.Context, paths []string) (list []dataset.Example, problems []dataset.Problem, _ error) {
	var rowsOf string // the array whose rows are in byName, so that it is read once for many of them
	var byName map[string]dataset.Example
	for _, path := range paths {
		file, wanted := path, false
		if _, err := os.Stat(path); err != nil && strings.Contains(filepath.Base(path), "#") {
			file, wanted = path[:strings.LastIndex(path, "#")], true
		}
		info, err := os.Stat(file)
		if err != nil {
			return nil, nil, err
		}
		item := dataset.Example{Name: filepath.Base(path), Path: file, Class: Unlabelled}
		if IsClip(&item) && wanted && !spanPattern.MatchString(path) {
			return nil, nil, errors.New(path + ": name a part of a clip in seconds, as in #2-5, or as in #0-60%")
		}
		if !info.IsDir() && (filetree.IsPicture(file) && !wanted || IsClip(&item)) {
			list = append(list, item)
			continue
		}
		if row, ok := byName[filepath.Base(path)]; ok && wanted && file == rowsOf {
			list = append(list, row)
			continue
		}
		set, err := Open(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		before := len(list)
		rowsOf, byName = file, map[string]dataset.Example{}
		for _, item := range set.Items {
			if item.Class = Unlabelled; wanted {
				byName[filepath.Base(Locate(&item))] = item
			}
			if !wanted || filepath.Base(Locate(&item)) == filepath.Base(path) {
				list = append(list, item)
			}
		}
		if len(list) == before {
			return nil, nil, errors.New(path + ": the file has no such row")
		}
		problems = append(problems, set.Problems...)
	}
	return list, problems, nil
}

// Open reads all of a folder or a file as a set. Pictures that lie outside its splits
// are there too, unlabelled.
func Open(ctx context.Context, path string) (*dataset.Examples, error) {
	set, err := dataset.OpenExamples(ctx, path, dataset.Options{Split: "all"})
	if err != nil || len(set.Splits) == 0 || set.Format != "folders" {
		return set, err
	}
	files, _, err := filetree.Files(ctx, set.Path) // the set has named the folders that failed
	listed := map[string]bool{}
	for _, item := range set.Items {
		listed[item.Path] = true
	}
	for _, file := range files {
		if name, err := filepath.Rel(set.Path, file); err == nil && !listed[file] && filetree.IsPicture(file) {
			set.Items = append(set.Items, dataset.Example{Name: filepath.ToSlash(name), Path: file, Class: Unlabelled})
		}
	}
	return set, err
}

// Labelled returns the rows that have a class and their labels, which count from 0 with
// none missing. classes gives each label's class in the set.
func Labelled(list []dataset.Example, starts []int) (rows, labels, classes []int) {
	for i, item := range list {
		for row := starts[i]; row < starts[i+1] && item.Class != Unlabelled; row++ {
			rows, labels = append(rows, row), append(labels, item.Class)
		}
	}
	return rows, labels, Renumber(labels)
}

// Renumber makes labels count from 0 with none missing, and returns what each one was.
func Renumber(labels []int) []int {
	were := slices.Compact(slices.Sorted(slices.Values(labels)))
	for i, label := range labels {
		labels[i], _ = slices.BinarySearch(were, label)
	}
	return were
}

// Names returns the names at some positions.
func Names(names []string, at []int) []string {
	picked := make([]string, len(at))
	for i, c := range at {
		picked[i] = names[c]
	}
	return picked
}

// Picture returns what draws an item, or nil for a plain vector.
func Picture(item *dataset.Example) func() (*imaging.Image, error) {
	if item.IsPicture() {
		return item.Load
	}
	if IsClip(item) {
		return func() (*imaging.Image, error) { return drawClip(item) }
	}
	return nil
}
