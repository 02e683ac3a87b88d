// Package filetree lists the files in a user's folder.
//
// Listings are sorted, follow symbolic links, and leave out what operating systems
// and archivers drop into folders: hidden files, Thumbs.db, __MACOSX.
package filetree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// IsJunk reports whether a file or folder of this name is to be skipped.
func IsJunk(name string) bool {
	return strings.HasPrefix(name, ".") ||
		slices.Contains([]string{"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "lost+found"}, strings.ToLower(name))
}

// IsPicture reports whether a name has a picture's extension. That includes
// formats which cannot be read, so that they are reported and not passed over.
func IsPicture(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp",
		".heic", ".heif", ".avif", ".jxl", ".jp2", ".ppm", ".pgm":
		return true
	}
	return false
}

// Files returns the paths of the files in and below root. A link to a folder that
// holds the link is not followed. Folders that cannot be listed are returned in
// failed; err is set only if root is one of them, or if ctx ends.
func Files(ctx context.Context, root string) (files []string, failed []error, err error) {
	var above []fs.FileInfo
	var walk func(dir string) error
	walk = func(dir string) error {
		info, err := os.Stat(dir)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			return nil
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		above = append(above, info)
		defer func() { above = above[:len(above)-1] }()
		for _, entry := range entries {
			if IsJunk(entry.Name()) || ctx.Err() != nil {
				continue
			}
			path, kind := filepath.Join(dir, entry.Name()), entry.Type()
			if kind&fs.ModeSymlink != 0 {
				kind = 0 // a dangling link is listed, and whoever opens it says what is wrong
				if target, err := os.Stat(path); err == nil {
					kind = target.Mode().Type()
				}
			}
			if kind.IsRegular() {
				files = append(files, path)
			} else if kind.IsDir() {
				if err := walk(path); err != nil {
					failed = append(failed, err)
				}
			}
		}
		return nil
	}
	if err := walk(root); err != nil {
		return nil, nil, err
	}
	return files, failed, ctx.Err()
}

// Names hands out names for new files in one folder. The zero value is ready for use.
type Names struct {
	last map[string]int // the last number given to each name that is taken
}

// Claim returns a relative path like name, which a user's file chose and which has no extension.
// It stays inside the folder, is not hidden, and differs in more than letter case from every earlier one.
func (n *Names) Claim(name string) string {
	var parts []string
	for part := range strings.SplitSeq(strings.ReplaceAll(name, `\`, "/"), "/") {
		part = strings.Map(func(r rune) rune {
			if r < ' ' || strings.ContainsRune(`<>:"|?*`, r) {
				return '_'
			}
			return r
		}, strings.TrimLeft(part, ". "))
		if part != "" {
			parts = append(parts, part)
		}
	}
	if name = filepath.Join(parts...); !filepath.IsLocal(name) {
		name = "unnamed"
	}
	if n.last == nil {
		n.last = map[string]int{}
	}
	unique, key := name, strings.ToLower(name)
	for n.last[strings.ToLower(unique)] > 0 {
		n.last[key]++
		unique = name + "-" + strconv.Itoa(n.last[key])
	}
	n.last[strings.ToLower(unique)] = 1
	return unique
}
