package dataset

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

// configureYOLO gives each folder of labels the names nearest to it, or else those of
// named, and takes the splits from a data.yaml.
func (s *survey) configureYOLO(named *formats.YOLOConfig) error {
	known := map[string]*formats.YOLOConfig{}
	var nearest func(dir string, above int) (*formats.YOLOConfig, error)
	nearest = func(dir string, above int) (c *formats.YOLOConfig, err error) {
		if c, seen := known[dir]; seen || above > 2 {
			return c, nil
		}
		if c, err = formats.YOLOConfigIn(dir); err == nil && c == nil {
			if dir == s.root || above > 0 {
				above++
			}
			c, err = nearest(filepath.Join(dir, ".."), above)
		}
		known[dir] = c
		return c, err
	}
	configs, listed := map[string]*formats.YOLOConfig{}, map[*formats.YOLOConfig]bool{}
	for _, file := range s.labels {
		dir, c := filepath.Dir(file), named
		if configs[dir] != nil {
			continue
		}
		if c == nil {
			var err error
			if c, err = nearest(dir, 0); err != nil {
				return err
			}
		}
		if c == nil {
			c = &formats.YOLOConfig{}
			s.problems = append(s.problems, problem(dir, 0, "classes named by their numbers", "found no data.yaml, obj.names or classes.txt"))
		}
		if configs[dir] = c; !listed[c] {
			listed[c] = true
			for _, i := range slices.Sorted(maps.Keys(c.Names)) {
				s.categories = append(s.categories, formats.Category{Name: c.Names[i], ID: formats.Numbered(i + 1)})
			}
		}
	}
	s.format.Read = func(file string) (*formats.Sheet, error) {
		return formats.Whole(configs[filepath.Dir(file)].Read)(file)
	}
	// The splits of a data.yaml above the folder that was named are not that folder's.
	if named == nil {
		named, _ = formats.YOLOConfigIn(s.root) // if the labels needed it, its flaws have been reported
	}
	if named != nil {
		s.splitAs(named)
	}
	return nil
}

// resolveYOLO returns the file or folder that an entry means, or "". Exports keep paths from
// other machines, and Roboflow's lead one folder too high, so shorter tails are tried.
func resolveYOLO(c *formats.YOLOConfig, entry string) string {
	home := filepath.Dir(c.File)
	parts := strings.Split(slashed(entry), "/")
	var candidates []string
	for skip := range parts {
		if parts[skip] != ".." && (skip == 0 || skip < len(parts)-1 || len(parts) == 2) {
			candidates = append(candidates, filepath.Join(home, filepath.Join(parts[skip:]...)))
		}
	}
	candidates = append(candidates, filepath.Join(home, slashed(c.Path), slashed(entry)), filepath.Join(slashed(c.Path), slashed(entry)), slashed(entry))
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}

// yoloRoot returns the folder that holds the set of a data.yaml: its own, unless its "path" leads elsewhere.
func yoloRoot(c *formats.YOLOConfig) string {
	home := filepath.Dir(c.File)
	for _, entry := range c.Splits["train"] {
		found := resolveYOLO(c, entry)
		for _, base := range []string{filepath.Join(home, slashed(c.Path)), slashed(c.Path)} {
			if c.Path != "" && found == filepath.Join(base, slashed(entry)) {
				return base
			}
		}
	}
	return home
}

func (s *survey) splitAs(c *formats.YOLOConfig) {
	folders, places := map[string][]string{}, map[string]bool{}
	for split, entries := range c.Splits {
		for _, entry := range entries {
			found := resolveYOLO(c, entry)
			if places[found] = true; found == "" {
				continue
			} else if !isDir(found) {
				s.lists[split] = found
				continue
			}
			parts := strings.Split(found, string(filepath.Separator))
			for i, part := range slices.Backward(parts) {
				if strings.EqualFold(part, "images") {
					parts[i] = "labels"
					break
				}
			}
			for _, dir := range []string{found, strings.Join(parts, string(filepath.Separator))} {
				for _, file := range s.labels {
					if strings.HasPrefix(folded(file), folded(cmp.Or(dir, "."))+string(filepath.Separator)) {
						folders[split] = append(folders[split], file)
					}
				}
			}
		}
	}
	// A set without splits names one folder for all of them.
	if len(folders) > 0 && len(places) > 1 {
		s.splits = folders
	}
}
