package dataset

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/span"
)

// FindExamples lists the items in some files and folders, without their classes. FILE#ROW names
// one row of an array, and FILE#FROM-TO a part of a clip, as for [mocap.Load].
func FindExamples(ctx context.Context, paths ...string) (list []Example, problems []Problem, _ error) {
	var rowsOf string // the array whose rows are in byName, so that it is read once for many of them
	var byName map[string]Example
	for _, path := range paths {
		file, wanted := path, false
		if _, err := os.Stat(path); err != nil && strings.Contains(filepath.Base(path), "#") {
			file, wanted = path[:strings.LastIndex(path, "#")], true
		}
		info, err := os.Stat(file)
		if err != nil {
			return nil, nil, err
		}
		item := Example{Name: filepath.Base(path), Path: file, Class: Unlabelled}
		if item.IsClip() && wanted && span.Trim(path) == path {
			return nil, nil, errors.New(path + ": name a part of a clip in seconds, as in #2-5, or as in #0-60%")
		}
		if !info.IsDir() && (filetree.IsPicture(file) && !wanted || item.IsClip()) {
			list = append(list, item)
			continue
		}
		if row, ok := byName[filepath.Base(path)]; ok && wanted && file == rowsOf {
			list = append(list, row)
			continue
		}
		set, err := OpenAll(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		before := len(list)
		rowsOf, byName = file, map[string]Example{}
		for _, item := range set.Items {
			if item.Class = Unlabelled; wanted {
				byName[filepath.Base(item.Where())] = item
			}
			if !wanted || filepath.Base(item.Where()) == filepath.Base(path) {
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

// OpenAll reads all of a folder or a file as a set. Pictures that lie outside its splits
// are there too, unlabelled.
func OpenAll(ctx context.Context, path string) (*Examples, error) {
	set, err := OpenExamples(ctx, path, Options{Split: "all"})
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
			set.Items = append(set.Items, Example{Name: filepath.ToSlash(name), Path: file, Class: Unlabelled})
		}
	}
	return set, err
}
