package dataset

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// An exclusion applies [Options.Exclude].
type exclusion struct {
	patterns []string
	used     map[string]bool
}

func newExclusion(patterns []string) (*exclusion, error) {
	for _, pattern := range patterns {
		if _, err := path.Match(filepath.ToSlash(pattern), ""); err != nil {
			return nil, fmt.Errorf("%q is not a pattern of files to exclude: %w", pattern, err)
		}
	}
	return &exclusion{patterns, map[string]bool{}}, nil
}

// covers reports whether a pattern matches some run of the names in a path with forward slashes.
func (e *exclusion) covers(name string) (covered bool) {
	if len(e.patterns) == 0 {
		return false
	}
	parts := strings.Split(name, "/")
	for _, given := range e.patterns {
		pattern := strings.Trim(strings.TrimPrefix(path.Clean(filepath.ToSlash(given)), "**/"), "/")
		for from, n := 0, strings.Count(pattern, "/")+1; from+n <= len(parts); from++ {
			if matches, _ := path.Match(pattern, strings.Join(parts[from:from+n], "/")); matches { // the pattern has been checked
				e.used[given], covered = true, true
			}
		}
	}
	return covered
}

// coversFile is covers for the part of a file's path that lies below root, or beside it.
func (e *exclusion) coversFile(root, file string) bool {
	return len(e.patterns) > 0 && e.covers(pathFrom(absolute(root), absolute(file)))
}

// exclude leaves out the items whose picture or label file a pattern matches.
func (b *builder) exclude() {
	e, root := b.survey.excluded, b.survey.root
	b.keepItems(func(it *Item, _ *record) bool { return !e.covers(it.Name) && !e.coversFile(root, it.Path) })
	for _, pattern := range e.patterns {
		if !e.used[pattern] && b.choice.split == "" {
			b.set.Problems = append(b.set.Problems, problem(b.set.Path, 0, "nothing excluded", "no file matches %q", pattern))
		}
	}
}
