package filetree

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An Exclusion leaves out files by patterns. It is not safe for concurrent use.
type Exclusion struct {
	patterns []string
	used     map[string]bool
}

// NewExclusion checks patterns of [path.Match].
func NewExclusion(patterns []string) (*Exclusion, error) {
	for _, pattern := range patterns {
		if _, err := path.Match(filepath.ToSlash(pattern), ""); err != nil {
			return nil, fmt.Errorf("%q is not a pattern of files to exclude: %w", pattern, err)
		}
	}
	return &Exclusion{patterns, map[string]bool{}}, nil
}

// Covers reports whether a pattern matches some run of the names in a path with forward slashes.
func (e *Exclusion) Covers(name string) (covered bool) {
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

// Unused returns the patterns that have matched nothing so far.
func (e *Exclusion) Unused() []string {
	return slices.DeleteFunc(slices.Clone(e.patterns), func(pattern string) bool { return e.used[pattern] })
}
