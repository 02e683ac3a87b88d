package dataset

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/filetree"
)

// configureYOLO takes the splits from a data.yaml, and gives each folder of labels the names
// in named, or else those nearest to it.
func (s *survey) configureYOLO(ctx context.Context, named *formats.YOLOConfig) error {
	// The splits of a data.yaml above the folder that was named are not that folder's.
	top := named
	if top == nil && s.lists != nil {
		top, _ = formats.YOLOConfigIn(s.root) // if the labels need it, its flaws are reported below
	}
	inside := len(s.labels)
	if top != nil {
		if err := s.splitAs(ctx, top); err != nil {
			return err
		}
	}
	search := nameSearch{survey: s, known: map[string]*formats.YOLOConfig{}}
	configs, listed := map[string]*formats.YOLOConfig{}, map[string]bool{}
	for i, file := range s.labels {
		dir, c := filepath.Dir(file), named
		if configs[dir] != nil {
			continue
		} else if i >= inside {
			c = top
		}
		if c == nil || c.Names == nil {
			near, err := search.nearest(dir, 0)
			if err != nil {
				return err
			}
			c = withNames(c, near)
		}
		if configs[dir] = c; c.File == "" {
			s.problems = append(s.problems, problem(dir, 0, numberedClasses, "found no data.yaml, obj.names or classes.txt"))
		} else if !listed[c.File] {
			listed[c.File] = true
			s.declare(c)
		}
	}
	s.format.Read = func(file string) (*formats.Sheet, error) {
		return formats.Whole(configs[filepath.Dir(file)].Read)(file)
	}
	return nil
}

const numberedClasses = "classes named by their numbers"

// withNames returns what a nameless file and the next one out say together. Either may be nil.
func withNames(inner, outer *formats.YOLOConfig) *formats.YOLOConfig {
	switch {
	case inner == nil && outer == nil:
		return &formats.YOLOConfig{}
	case inner == nil:
		return outer
	case outer == nil || outer.Names == nil:
		return inner
	}
	return inner.Named(outer)
}

// declare adds a file's classes to the set's, and lists what is doubtful about them.
func (s *survey) declare(c *formats.YOLOConfig) {
	if s.numbers == nil && c.Names != nil {
		s.numbers = numbersOf(c.Names)
	}
	for _, i := range slices.Sorted(maps.Keys(c.Names)) {
		s.categories = append(s.categories, formats.Category{Name: c.Names[i], ID: formats.Numbered(i + 1)})
	}
	above := strings.HasPrefix(pathFrom(absolute(s.root), absolute(c.File)), "../../")
	switch {
	case c.Names == nil:
		s.problems = append(s.problems, problem(c.File, 0, numberedClasses, "it gives no names"))
	case c.Comment > 0:
		s.problems = append(s.problems, problem(c.File, c.Comment, "it takes no number", "the line looks like a comment"))
	case above && len(s.pictures) > 0 && len(c.Splits) == 0:
		s.problems = append(s.problems, problem(c.File, 0, "its names used", "the nearest list of classes lies outside the set"))
	}
}

// A nameSearch finds the names that are nearest to each folder, up to two folders above the set.
type nameSearch struct {
	*survey
	known map[string]*formats.YOLOConfig
}

func (s *nameSearch) nearest(dir string, above int) (c *formats.YOLOConfig, err error) {
	if c, seen := s.known[dir]; seen || above > 2 {
		return c, nil
	}
	if c, err = formats.YOLOConfigIn(dir); err != nil {
		return nil, err
	}
	leaving := above > 0 || absolute(dir) == absolute(s.root) || !within(dir, s.root)
	if leaving {
		above++
	}
	// A set that has a list of its own does not borrow another's, though its own be empty.
	if c == nil || c.Names == nil && !leaving {
		outer, err := s.nearest(filepath.Join(dir, ".."), above)
		if err != nil {
			return nil, err
		}
		if c == nil {
			c = outer
		} else if outer != nil && within(outer.File, s.root) {
			c = withNames(c, outer)
		}
	}
	s.known[dir] = c
	return c, nil
}

// absolute returns one spelling of a path.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return filepath.IsLocal(pathFrom(absolute(dir), absolute(path)))
}

// yoloBases returns the folders that the "path" of a data.yaml may mean.
func yoloBases(c *formats.YOLOConfig) []string {
	if c.Path == "" {
		return nil
	} else if path := slashed(c.Path); filepath.IsAbs(path) {
		return []string{filepath.Clean(path)}
	}
	return []string{filepath.Join(filepath.Dir(c.File), slashed(c.Path))}
}

// resolveYOLO returns the file or folder that an entry means, or "". As in Ultralytics, one that
// exists as written, behind the file's "path", is used so. But exports keep paths from other
// machines, and Roboflow's lead one folder too high, so shorter tails are tried next.
func resolveYOLO(c *formats.YOLOConfig, entry string) string {
	entry = slashed(entry)
	home := filepath.Dir(c.File)
	var candidates []string
	for _, base := range append(yoloBases(c), home) {
		if !filepath.IsAbs(entry) {
			candidates = append(candidates, filepath.Join(base, entry))
		}
	}
	parts := strings.Split(entry, "/")
	for skip := 1; skip < len(parts); skip++ {
		if parts[skip] != ".." && (skip < len(parts)-1 || len(parts) == 2) {
			candidates = append(candidates, filepath.Join(home, filepath.Join(parts[skip:]...)))
		}
	}
	for _, candidate := range append(candidates, filepath.Join(slashed(c.Path), entry), entry) {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}

// yoloRoot returns the folder that holds the set of a data.yaml: its own, unless its "path" leads elsewhere.
func yoloRoot(c *formats.YOLOConfig) string {
	for _, entry := range c.Splits["train"] {
		found := resolveYOLO(c, entry)
		for _, base := range append(yoloBases(c), slashed(c.Path)) {
			if c.Path != "" && found == filepath.Join(base, slashed(entry)) {
				return base
			}
		}
	}
	return filepath.Dir(c.File)
}

// splitAs gives the set the splits of a data.yaml. They replace lists that it does not mention,
// unless it names only lists itself.
func (s *survey) splitAs(ctx context.Context, c *formats.YOLOConfig) error {
	folders, lists, places := map[string][]string{}, map[string][]string{}, map[string]bool{}
	for _, split := range slices.Sorted(maps.Keys(c.Splits)) {
		for _, entry := range c.Splits[split] {
			found := resolveYOLO(c, entry)
			switch places[found] = true; {
			case found == "" && len(c.Splits[split]) > 1:
				s.problems = append(s.problems, problem(c.File, 0, "entry left out", "%s names %s, which does not exist", split, entry))
			case found == "":
			case !isDir(found):
				lists[split] = append(lists[split], found)
			default:
				labels, err := s.labelsOf(ctx, found)
				if err != nil {
					return err
				} else if len(labels) > 0 {
					folders[split] = unique(append(folders[split], labels...))
				}
			}
		}
	}
	// A set without splits names one folder for all of them.
	if len(folders) > 0 && len(places) > 1 {
		s.splits = folders
		clear(s.lists)
	}
	maps.Copy(s.lists, lists)
	return nil
}

// labelsOf returns the label files of a folder of pictures. Those that lie outside the set's folder join the set.
func (s *survey) labelsOf(ctx context.Context, pictures string) (labels []string, err error) {
	parts := strings.Split(pictures, string(filepath.Separator))
	for i, part := range slices.Backward(parts) {
		if strings.EqualFold(part, "images") {
			parts[i] = "labels"
			break
		}
	}
	for _, dir := range unique([]string{pictures, strings.Join(parts, string(filepath.Separator))}) {
		if within(dir, s.root) {
			prefix := folded(filepath.Join(s.root, pathFrom(absolute(s.root), absolute(dir)))) + string(filepath.Separator)
			for _, file := range s.labels {
				if strings.HasPrefix(folded(file), prefix) || prefix == "."+string(filepath.Separator) {
					labels = append(labels, file)
				}
			}
		} else if isDir(dir) {
			files, _, err := filetree.Files(ctx, dir)
			if err != nil {
				return nil, err
			}
			files = slices.DeleteFunc(files, func(file string) bool {
				return !formats.HasExt(file, ".txt") || formats.IsNamesFile(file) || isNote(file) || s.excludes(file)
			})
			s.labels, labels = unique(append(s.labels, files...)), append(labels, files...)
		}
	}
	return labels, nil
}

// unique keeps the first of each text.
func unique(texts []string) []string {
	seen := make(map[string]bool, len(texts))
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}
