package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
)

// Frame says which picture the boxes refer to when EXIF says to turn it.
type Frame string

// The frames. With FrameAuto the boxes refer to the upright picture, unless the
// size declared beside them fits only the stored one.
const (
	FrameAuto    Frame = "auto"
	FrameUpright Frame = "upright"
	FrameStored  Frame = "stored"
)

// Options says where a set is and which part of it to read. The zero value reads all of it.
type Options struct {
	// Root is the folder that holds sets by name. The default is $HDET_DATA, or
	// else "hdet" in the user's cache folder.
	Root string
	// Images is the folder of the pictures, if they lie apart from the labels.
	Images string
	// Split is the split to read, or "all". A set without splits is divided into
	// "train" and "test", four to one, by a hash of each picture's name.
	Split string
	// Prefer is the split to read if Split is empty and the set has splits; a set
	// without is read whole. Here "train" means trainval where there is one, "test"
	// falls back on val, and a set with only one split gives that.
	Prefer string
	// Frame is FrameAuto by default.
	Frame Frame
	// Rename gives classes new names. Several with one new name are merged, and one whose
	// new name is empty is removed with its boxes.
	Rename map[string]string
	// UnlabelledIsBackground takes a picture that has no label file for one with no objects.
	UnlabelledIsBackground bool
	// PicturesOptional accepts a set none of whose pictures is found, if its boxes are in
	// pixels or its sizes are declared. No item of such a set can be loaded.
	PicturesOptional bool
	// Exclude leaves out the pictures, label files and folders that match one of these patterns of
	// [path.Match]. A pattern may match any run of the names in a path below the set's folder.
	Exclude []string
	// Audit also lists, among the problems, boxes that are repeated and labels that all have scores.
	Audit bool
	// Jobs is the number of files read at once; 0 means one for each core.
	Jobs int
}

// Open reads a set. nameOrPath is a folder, a label file, a zip or tar archive, or a name: that is
// Root/NAME in any letter case if it exists, and otherwise Root itself if opts
// gives one. An archive is unpacked once into the user's cache folder.
//
// The header of every picture is read, for its true size. A picture that is missing
// or damaged keeps its item, whose Load fails, and is listed among the problems.
func Open(ctx context.Context, nameOrPath string, opts Options) (*Dataset, error) {
	if !slices.Contains([]Frame{"", FrameAuto, FrameUpright, FrameStored}, opts.Frame) {
		return nil, fmt.Errorf("unknown frame %q; use auto, upright or stored", opts.Frame)
	}
	if opts.Images != "" && !isDir(opts.Images) {
		return nil, fmt.Errorf("%s: there is no such folder of pictures", opts.Images)
	}
	path, err := locate(nameOrPath, opts.Root)
	if err != nil {
		return nil, err
	}
	if !isArchive(path) {
		return open(ctx, path, opts)
	}
	dir, err := unpacked(ctx, path)
	if err != nil {
		return nil, err
	}
	d, err := open(ctx, dir, opts)
	if err != nil {
		return nil, fmt.Errorf("%s, once unpacked: %w", path, err)
	}
	d.Name, d.Path = archiveName(path), path
	return d, nil
}

func open(ctx context.Context, path string, opts Options) (*Dataset, error) {
	s := &survey{root: path, lists: map[string][]string{}}
	var err error
	if len(opts.Exclude) > 0 {
		if s.excluded, err = filetree.NewExclusion(opts.Exclude); err != nil {
			return nil, err
		}
	}
	if isDir(path) {
		err = s.folder(ctx, nil, opts.Jobs)
	} else {
		err = s.file(ctx, path, opts.Jobs)
	}
	if err != nil {
		return nil, err
	}
	b := &builder{survey: s, opts: opts, categories: s.categories, set: &Dataset{Name: baseName(path), Path: path, Problems: s.problems}}
	gather := b.gatherFiles
	if s.format.PerPicture {
		gather = b.gatherAnnotations
	}
	if err := gather(ctx); err != nil {
		return nil, err
	}
	return b.build(ctx)
}

// baseName returns the last part of a path, which may be ".".
func baseName(path string) string {
	return filepath.Base(absolute(path))
}

// locate turns a set's name into its path.
func locate(name, root string) (string, error) {
	if name == "" {
		return "", errors.New("no data set was named")
	}
	_, err := os.Stat(name)
	isName := filepath.Base(name) == name && name != "." && name != ".."
	// With a root given, a name is looked up there before it is taken for a path.
	if err == nil && (root == "" || !isName) {
		return filepath.Clean(name), nil
	}
	if !isName {
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s: there is no such file or folder", name)
		}
		return "", err
	}
	home := root
	if home == "" {
		home = defaultRoot()
	}
	var f finder
	if path, found := f.descend(home, []string{name}); found {
		return path, nil
	}
	switch {
	case err == nil:
		return name, nil
	case root != "" && isDir(root):
		return filepath.Clean(root), nil
	}
	return "", fmt.Errorf("found no data set %q: looked for .%c%s and %s; %s", name, filepath.Separator, name, filepath.Join(home, name), howToGet(name))
}

func defaultRoot() string {
	if root := os.Getenv("HDET_DATA"); root != "" {
		return root
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "."
	}
	return filepath.Join(cache, "hdet")
}

func howToGet(name string) string {
	const where = " there, or give its folder with --root"
	switch name = strings.ToLower(name); name {
	case "sun", "sun09", "sun2012":
		return "download SUN09 with `hdet data get sun`, or put SUN09 or SUN2012" + where + "; `hdet demo` needs no download"
	case "voc2007", "cifar100", "omniglot", "mnist":
		return "download it with `hdet data get " + name + "`, or put it" + where
	}
	return "put it" + where
}
