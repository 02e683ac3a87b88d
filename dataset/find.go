package dataset

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/filetree"
)

// A lookup is a reference to a picture, and the folders to try it in.
type lookup struct {
	ref  string // with forward slashes
	dirs []string
}

var errNotFound = errors.New("picture not found")

func slashed(ref string) string {
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(ref), `\`, "/"))
}

// isAbsolute reports whether ref is an absolute path or a URL on any system.
func isAbsolute(ref string) bool {
	return strings.HasPrefix(ref, "/") || strings.Contains(ref, ":/")
}

// portable returns the part of ref that is the same on every machine.
func portable(ref string) string {
	if isAbsolute(ref) {
		return path.Base(ref)
	}
	return ref
}

// folded returns a file name as case-blind file systems compare it.
func folded(name string) string {
	return strings.ToLower(norm.NFC.String(name))
}

// stem drops the extension of a picture or of a label file. Other dots are part of the name.
func stem(name string) string {
	if filetree.IsPicture(name) || formats.HasExt(name, ".xml", ".json", ".txt", ".csv") {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// finder finds pictures. It lists each folder once.
type finder struct {
	folders map[string]map[string][]string // folder, then folded stem, then names
}

func (f *finder) list(dir string) map[string][]string {
	names, listed := f.folders[dir]
	if listed {
		return names
	}
	// Most folders tried do not exist. One that cannot be listed holds no match either.
	entries, _ := os.ReadDir(dir)
	if len(entries) > 0 {
		names = make(map[string][]string, len(entries))
	}
	for _, entry := range entries {
		key := folded(stem(entry.Name()))
		names[key] = append(names[key], entry.Name())
	}
	if f.folders == nil {
		f.folders = map[string]map[string][]string{}
	}
	f.folders[dir] = names
	return names
}

// descend follows folder names from dir in any letter case.
func (f *finder) descend(dir string, names []string) (string, bool) {
	for _, name := range names {
		if name != ".." && name != "." && name != "" {
			found := closest(f.list(dir)[folded(stem(name))], name, func(string) bool { return false })
			if len(found) != 1 {
				return "", false
			}
			name = found[0]
		}
		dir = filepath.Join(dir, name)
	}
	return dir, true
}

// closest returns those of names that are want; failing that, those that differ
// from it in case; failing that, those that accept takes.
func closest(names []string, want string, accept func(string) bool) []string {
	if slices.Contains(names, want) {
		return []string{want}
	}
	for _, keep := range []func(string) bool{func(name string) bool { return folded(name) == folded(want) }, accept} {
		if kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !keep(name) }); len(kept) > 0 {
			return kept
		}
	}
	return nil
}

// find tries each lookup in turn: the whole reference in each folder, then the
// reference without its first folder, and so on down to the bare file name.
func (f *finder) find(search []lookup) (string, error) {
	for _, l := range search {
		if native := filepath.FromSlash(l.ref); filepath.IsAbs(native) {
			// The label file's own folder comes first: the one above may hold the original set.
			for _, dirs := range [][]string{l.dirs[:1], l.dirs} {
				if found, ok := f.ownCopy(lookup{l.ref, dirs}); ok {
					return found, nil
				}
			}
			if info, err := os.Stat(native); err == nil && info.Mode().IsRegular() {
				return native, nil
			}
		}
		if found, err := f.findBelow(l); !errors.Is(err, errNotFound) {
			return found, err
		}
	}
	return "", errNotFound
}

// ownCopy returns the set's own copy of a picture that it names by an absolute path,
// if it has one in a folder of the same name. A set that was copied uses that.
func (f *finder) ownCopy(l lookup) (string, bool) {
	found, err := f.findBelow(l)
	return found, err == nil && filepath.Base(filepath.Dir(found)) == path.Base(path.Dir(l.ref))
}

func (f *finder) findBelow(l lookup) (string, error) {
	parts := strings.Split(l.ref, "/")
	folders, base := parts[:len(parts)-1], parts[len(parts)-1]
	key := folded(stem(base))
	for skip := range len(folders) + 1 {
		for _, start := range l.dirs {
			dir, ok := f.descend(start, folders[skip:])
			if !ok {
				continue
			}
			names := closest(f.list(dir)[key], base, filetree.IsPicture)
			if len(names) == 1 && !filetree.IsPicture(names[0]) && isDir(filepath.Join(dir, names[0])) {
				names = closest(f.list(dir)[key], "", filetree.IsPicture)
			}
			switch len(names) {
			case 0:
			case 1:
				return filepath.Join(dir, names[0]), nil
			default:
				return "", ambiguous(filepath.Join(dir, names[0]), filepath.Join(dir, names[1]))
			}
		}
	}
	return "", errNotFound
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func ambiguous(a, b string) error {
	return fmt.Errorf("it could be %s or %s; remove one, or give the folder with --images", a, b)
}

// tried describes a search that failed.
func (f *finder) tried(search []lookup) error {
	var paths []string
	for _, l := range search {
		ref := l.ref
		if isAbsolute(ref) {
			paths, ref = append(paths, ref), path.Base(ref)
		}
		for i, dir := range l.dirs {
			if p := filepath.Join(dir, filepath.FromSlash(ref)); (i == 0 || f.list(dir) != nil) && !slices.Contains(paths, p) {
				paths = append(paths, p)
			}
		}
	}
	return fmt.Errorf("%w; tried %s", errNotFound, strings.Join(paths, ", "))
}

// pathIndex finds paths by their last components, without regard to case or extension.
type pathIndex map[string][]string

// tails returns the keys of a path, longest first.
func tails(p string) []string {
	key := folded(stem(stem(slashed(p)))) // twice, for a label file such as a.jpg.xml
	keys := []string{key}
	for i := range len(key) {
		if key[i] == '/' {
			keys = append(keys, key[i+1:])
		}
	}
	return keys
}

func newPathIndex(paths []string) pathIndex {
	index := pathIndex{}
	for _, p := range paths {
		for _, key := range tails(p) {
			index[key] = append(index[key], p)
		}
	}
	return index
}

// match returns the paths that share the longest tail with ref, and how many of
// ref's components that tail leaves out.
func (index pathIndex) match(ref string) (paths []string, dropped int) {
	for i, key := range tails(ref) {
		if paths := index[key]; len(paths) > 0 {
			return paths, i
		}
	}
	return nil, 0
}

// pictureFolders are the usual names of a folder of pictures.
func pictureFolders() []string {
	return []string{"JPEGImages", "Images", "images", "data", "image_2"}
}

func isLabelFolder(name string) bool {
	return slices.Contains([]string{"annotations", "annotation", "labels", "xml", "xmls", "label_2"}, strings.ToLower(name))
}

// nearFile returns the folders in which the pictures of a whole-set label file may
// be: beside it, or in or beside its folder under the name of its split.
func nearFile(file, images string) []string {
	name := stem(filepath.Base(file))
	splits := []string{name[strings.LastIndex(name, "_")+1:]} // instances_train2017 gives train2017
	if split := splitOfFile(file); split != "" && split != splits[0] {
		splits = append(splits, split)
	}
	var dirs []string
	add := func(base string, folders ...string) {
		for _, split := range splits {
			for _, folder := range append([]string{""}, folders...) {
				dirs = append(dirs, filepath.Join(base, folder, split), filepath.Join(base, split, folder))
			}
		}
		for _, folder := range append([]string{""}, folders...) {
			dirs = append(dirs, filepath.Join(base, folder))
		}
	}
	if images != "" {
		add(images)
	} else {
		dirs = []string{filepath.Dir(file)}
		add(filepath.Dir(file), pictureFolders()...)
		add(filepath.Join(filepath.Dir(file), ".."), pictureFolders()...)
	}
	return existing(dirs)
}

// nearAnnotation returns the folders in which the picture of a label file in dir
// may be, and the part of dir that lies below its Annotations folder or below root.
func nearAnnotation(root, dir, images string) (dirs []string, below string) {
	top := root
	for up := dir; filepath.Dir(up) != up; up = filepath.Dir(up) {
		if isLabelFolder(filepath.Base(up)) {
			top = up
			break
		}
		if up == root {
			break
		}
	}
	below, _ = filepath.Rel(top, dir) // dir was found by walking down from top
	if images != "" {
		return existing([]string{filepath.Join(images, below), images}), below
	}
	dirs = []string{dir}
	for _, folder := range pictureFolders() {
		dirs = append(dirs, filepath.Join(top, "..", folder, below), filepath.Join(dir, folder), filepath.Join(dir, "..", folder))
	}
	if top != root || below == "." {
		dirs = append(dirs, filepath.Join(top, "..", below))
	}
	return existing(append(dirs, mirrored(dir)...)), below
}

// mirrored returns dir with a folder of pictures in place of the Annotations folder
// above it, so that one scene of SUN can be opened by itself.
func mirrored(dir string) (dirs []string) {
	below := ""
	for up := dir; filepath.Dir(up) != up; up = filepath.Dir(up) {
		if name := filepath.Base(up); strings.EqualFold(name, "annotations") || name == "labels" {
			for _, folder := range pictureFolders() {
				dirs = append(dirs, filepath.Join(up, "..", folder, below))
			}
			break
		}
		below = filepath.Join(filepath.Base(up), below)
	}
	return dirs
}

// existing keeps the first folder, and once each of the others that exist.
func existing(dirs []string) []string {
	kept := []string{dirs[0]}
	for _, dir := range dirs[1:] {
		if !slices.Contains(kept, dir) && isDir(dir) {
			kept = append(kept, dir)
		}
	}
	return kept
}
