package cli

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/atomicfile"
)

// drawingPaths returns a file of its own in dir for each item, named after it.
func (a *app) drawingPaths(dir string, items []dataset.Item, replace bool) ([]string, error) {
	if err := atomicfile.PrepareFolder(dir); err != nil {
		return nil, err
	}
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
	return paths, nil
}

// stageDrawings points the drawings into a hidden folder while work runs, so that they appear
// together, after the other results. Slurm's jobs draw in place, where --resume finds their pictures.
func stageDrawings(f *detectFlags, drawings []string, videos []videoJob, work func() error) error {
	if f.draw == "" {
		return work()
	}
	if f.runner.onSlurm() {
		if err := os.MkdirAll(f.draw, 0o777); err != nil {
			return err
		}
		return work()
	}
	return atomicfile.WriteFolder(f.draw, func(staged string) error {
		for i, drawing := range drawings {
			name, err := filepath.Rel(f.draw, drawing)
			if err != nil {
				return err
			}
			drawings[i] = filepath.Join(staged, name)
		}
		for i := range videos {
			videos[i].drawing = filepath.Join(staged, filepath.Base(videos[i].drawing))
		}
		return work()
	})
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
