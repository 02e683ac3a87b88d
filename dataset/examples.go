package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/arrays"
	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/span"
	"github.com/hierdet/hdet/mocap"
)

// Examples is a set with one label an item.
type Examples struct {
	// Name is the set's folder or file, without the folders above it.
	Name string
	// Format is "folders", "idx", "cifar", "npy" or "memory".
	Format string
	// Path is the folder or file that was opened.
	Path string
	// Split is the split that was read, or "" for the whole set.
	Split string
	// Splits names the splits that the set has of its own.
	Splits []string
	// Classes holds the classes that have items, sorted, numbers by their value. A nested
	// folder's class is its whole path: "Greek/character01". Two splits are joined by
	// these names and never by their positions.
	Classes []string
	// Groups holds each class's group: the folders above its own ("Greek"), CIFAR-100's
	// coarse class, or "".
	Groups []string
	// Items are in the order of their files' names, and of the rows within a file.
	Items []Example
	// Problems lists what was left out, and why.
	Problems []Problem
}

// Example is one item: a file, a row of an array, a part of a clip, or something in memory. Any number of goroutines may load it.
type Example struct {
	// Name identifies the item within the set, and is the same on every machine. Row 7 of a
	// file is FILE#7, counted from 0.
	Name string
	// Path is the file that holds the item. A caller may also write FILE.npy#7 or FILE.bvh#2-5 here,
	// though [FindExamples] reads an array only once for many rows.
	Path string
	// Class indexes [Examples.Classes].
	Class int

	array *arrays.Array // nil if the item is all of its file
	row   int
	held  *held
}

// Where returns the item's path, followed by #ROW for a row of an array or by a clip's span. For an item in memory it is the name.
func (e *Example) Where() string {
	if e.held != nil {
		return e.Name
	}
	if name := filepath.Base(e.Name); name != filepath.Base(e.Path) && strings.Contains(name, "#") {
		return e.Path + name[strings.LastIndex(name, "#"):]
	}
	return e.Path
}

var rowPattern = regexp.MustCompile(`(?i)\.npy(#\d+)?$`)

// resolved returns the item with its array, if only its path names one.
func (e *Example) resolved() (*Example, error) {
	if e.array != nil || !rowPattern.MatchString(e.Path) {
		return e, nil
	}
	rows, _, err := FindExamples(context.Background(), e.Where())
	if err != nil {
		return nil, err
	} else if len(rows) != 1 {
		return nil, fmt.Errorf("%s has %d rows; name one, as in %[1]s#0", e.Path, len(rows))
	}
	return &rows[0], nil
}

// Load returns the item as a picture. An array's rows are pictures if their shape is
// (H, W), (H, W, C) or (C, H, W), with one or three channels.
func (e *Example) Load() (*imaging.Image, error) {
	e, err := e.resolved()
	switch {
	case err != nil:
		return nil, err
	case e.held != nil && e.held.picture == nil:
		return nil, fmt.Errorf("%s is no picture", e.Name)
	case e.held != nil:
		return e.held.picture, nil
	case e.array == nil:
		return imaging.Load(e.Path)
	}
	return e.array.Picture(e.row)
}

// Vector returns the item's numbers in a new slice. Pictures are in the order of
// [imaging.Image.Pix]. Pixels and arrays of bytes are scaled to run from 0 to 1; other
// numbers are as they were stored.
func (e *Example) Vector() ([]float32, error) {
	e, err := e.resolved()
	switch {
	case err != nil:
		return nil, err
	case e.array != nil:
		return e.array.Vector(e.row)
	case e.held != nil && len(e.held.vector) > 0:
		return slices.Clone(e.held.vector), nil
	}
	m, err := e.Load()
	if err != nil {
		return nil, err
	}
	v := make([]float32, len(m.Pix))
	for i, p := range m.Pix {
		v[i] = float32(p) / 255
	}
	return v, nil
}

// IsPicture reports whether the item is meant for [Example.Load], and is not a plain vector or a motion clip.
func (e *Example) IsPicture() bool {
	e, err := e.resolved()
	switch {
	case err != nil:
		return false
	case e.held != nil:
		return e.held.picture != nil
	case e.array == nil:
		return filetree.IsPicture(e.Path)
	}
	return e.array.Layout().Channels > 0
}

// IsClip reports whether the item is meant for [Example.Clip].
func (e *Example) IsClip() bool {
	return e.held != nil && e.held.clip != nil || formats.HasExt(span.Trim(e.Path), ".bvh", ".amc")
}

// Clip returns the item as a motion clip: all of it, or the span that [Example.Where] ends in.
func (e *Example) Clip() (*mocap.Clip, error) {
	switch {
	case e.held == nil:
		return mocap.Load(e.Where(), mocap.Options{})
	case e.held.clip == nil:
		return nil, fmt.Errorf("%s is no motion clip", e.Name)
	}
	c, err := e.held.clip.Cut(span.Seconds(e.Name, e.held.clip.Seconds()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return c, nil
}

// ByClass returns, for each class, the positions of its items.
func (s *Examples) ByClass() [][]int {
	members := make([][]int, len(s.Classes))
	for i := range s.Items {
		if class := s.Items[i].Class; class != Unlabelled {
			members[class] = append(members[class], i)
		}
	}
	return members
}

// ErrNoExamples is wrapped by the error of [OpenExamples] for a place that holds no such set.
var ErrNoExamples = errors.New("hdet reads a folder or a file for each class, MNIST's IDX files, CIFAR's binary files, and .npy arrays with their labels")

// A shelf is a file, or a file and its labels, that holds examples.
type shelf struct {
	format, split string
	name, file    string
	// read calls add for each item. The array is nil for an item that is all of its file.
	read func(add func(class, group string, a *arrays.Array, row int)) error
}

// OpenExamples reads a set with one label an item. nameOrPath is as for [Open]. Of opts,
// Root, Split, Prefer, Rename and Exclude apply.
//
// A set is a folder or a file for each class, holding pictures, motion clips (BVH, AMC) or
// .npy arrays; MNIST's IDX files, which may be gzipped; CIFAR's binary files; or .npy arrays
// with their labels beside them, as in x_train.npy and y_train.npy. Omniglot's
// images_background is the split "train", and images_evaluation is "test".
//
// Arrays are read at once. Pictures are not opened, so a damaged one fails when it is loaded.
func OpenExamples(ctx context.Context, nameOrPath string, opts Options) (*Examples, error) {
	path, err := locate(nameOrPath, opts.Root)
	if err != nil {
		return nil, err
	}
	s := &Examples{Name: baseName(path), Path: path}
	if isArchive(path) {
		if s.Path, err = unpacked(ctx, path); err != nil {
			return nil, err
		}
	}
	shelves, err := s.findShelves(ctx)
	if err != nil {
		return nil, err
	}
	excluded, err := filetree.NewExclusion(opts.Exclude)
	if err != nil {
		return nil, err
	}
	s.Format = shelves[0].format
	shelves = slices.DeleteFunc(shelves, func(sh shelf) bool { return excluded.Covers(sh.name) })
	for _, sh := range shelves {
		if sh.split != "" && !slices.Contains(s.Splits, sh.split) {
			s.Splits = append(s.Splits, sh.split)
		}
	}
	slices.Sort(s.Splits)
	chosen, err := choose(path, s.Splits, opts)
	if err != nil {
		return nil, err
	}
	s.Split = chosen.split
	if chosen.split != "" && !chosen.byHash {
		shelves = slices.DeleteFunc(shelves, func(sh shelf) bool { return sh.split != chosen.split })
	}
	if err := s.fill(ctx, shelves, chosen, opts.Rename); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Examples) findShelves(ctx context.Context) ([]shelf, error) {
	root, files := filepath.Dir(s.Path), []string{s.Path}
	if isDir(s.Path) {
		var failed []error
		var err error
		if files, failed, err = filetree.Files(ctx, s.Path); err != nil {
			return nil, err
		}
		root = s.Path
		for _, err := range failed {
			s.Problems = append(s.Problems, unreadable(root, err, "folder left out"))
		}
	}
	shelves, err := arrayShelves(root, files)
	if err == nil && len(shelves) == 0 {
		shelves = folderShelves(root, files)
	}
	if err == nil && len(shelves) == 0 {
		err = fmt.Errorf("%s: found no examples; %w", s.Path, ErrNoExamples)
	}
	return shelves, err
}

func (s *Examples) fill(ctx context.Context, shelves []shelf, chosen choice, renames map[string]string) error {
	var classes []string // of each item
	groups := map[string]string{}
	for _, sh := range shelves {
		err := sh.read(func(class, group string, a *arrays.Array, row int) {
			e := Example{Name: sh.name, Path: sh.file, array: a, row: row}
			if a != nil && a.Rows > 1 {
				e.Name += "#" + strconv.Itoa(row)
			}
			if to, found := renames[class]; found {
				class = to
			}
			if class != "" && len(groups) <= formats.MaxClasses && (!chosen.byHash || hashSplit(e.Name) == chosen.split) {
				s.Items, classes, groups[class] = append(s.Items, e), append(classes, class), group
			}
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if len(groups) > formats.MaxClasses {
			return fmt.Errorf("%s: %w", s.Path, formats.ErrTooManyClasses)
		}
	}
	if len(s.Items) == 0 {
		return fmt.Errorf("%s: the %s has no items", s.Path, cmp.Or(s.Split, "whole")+" set")
	}
	s.Classes = slices.SortedFunc(maps.Keys(groups), compareClasses)
	position := make(map[string]int, len(groups))
	for i, class := range s.Classes {
		position[class], s.Groups = i, append(s.Groups, groups[class])
	}
	for i, class := range classes {
		s.Items[i].Class = position[class]
	}
	return nil
}

// compareClasses puts whole numbers first, by value.
func compareClasses(a, b string) int {
	rank := func(name string) uint64 {
		n, err := strconv.ParseUint(name, 10, 63)
		if err != nil {
			return 1 << 63
		}
		return n
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
