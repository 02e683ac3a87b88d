package cli

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/dataset"
)

// drawingPaths returns a file of its own in dir for each item, named after it.
func (a *app) drawingPaths(dir string, items []dataset.Item, replace bool) ([]string, error) {
	sources := map[string]bool{}
	for _, it := range items {
		sources[filepath.Dir(it.Path)] = true
	}
	inUse := map[string]bool{}
	for folder := range sources {
		inUse[realPath(folder)] = true
	}
	paths, taken := make([]string, len(items)), map[string]bool{}
	for i, it := range items {
		// A label file chooses the name, and must not lead out of dir.
		name := filepath.FromSlash(strings.TrimPrefix(path.Clean("/"+it.Name), "/"))
		if !filepath.IsLocal(name) {
			name = "picture"
		}
		ext := filepath.Ext(name)
		if !hasSuffix(name, pictureSuffixes...) {
			ext = ".jpg"
		}
		unique := withoutExt(name) + ext
		for n := 2; taken[strings.ToLower(unique)]; n++ {
			unique = fmt.Sprintf("%s-%d%s", withoutExt(name), max(n, i+1), ext)
		}
		taken[strings.ToLower(unique)] = true
		paths[i] = filepath.Join(dir, unique)
		if inUse[realPath(filepath.Dir(paths[i]))] {
			return nil, usagef("--draw %s would write among the pictures being read; name another folder", dir)
		}
		if err := a.checkFree(paths[i]); err != nil && !replace {
			return nil, err
		}
	}
	return paths, os.MkdirAll(dir, 0o777)
}

// realPath returns one spelling for all paths to a place, which need not exist yet.
func realPath(folder string) string {
	if abs, err := filepath.Abs(folder); err == nil {
		folder = abs
	}
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		return target
	}
	if above := filepath.Dir(folder); above != folder {
		return filepath.Join(realPath(above), filepath.Base(folder))
	}
	return folder
}
