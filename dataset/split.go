package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/copies"
)

// splitIn returns the split that a name such as instances_train2017 mentions last.
func splitIn(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, word := range slices.Backward(words) {
		if split := formats.SplitNamed(word); split != "" {
			return split
		}
	}
	return ""
}

// splitOfFolder returns the split that a folder such as valid or train2017 is named after.
func splitOfFolder(name string) string {
	if strings.HasPrefix(name, "VisDrone") { // VisDrone2019-DET-test-dev
		return splitIn(name)
	}
	return formats.SplitNamed(strings.TrimRight(name, "0123456789"))
}

// splitOfFile returns the split that a label file, or else its folder, is named after.
func splitOfFile(file string) string {
	if split := splitIn(stem(filepath.Base(file))); split != "" {
		return split
	}
	return splitOfFolder(filepath.Base(filepath.Dir(file)))
}

// splitBelow returns the split of the first folder between root and file that is named after one.
func splitBelow(root, file string) string {
	rel, _ := filepath.Rel(root, filepath.Dir(file)) // file was found by walking down from root
	for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		if split := splitOfFolder(name); split != "" {
			return split
		}
	}
	return ""
}

// A choice is the part of a set to read.
type choice struct {
	split  string // "" for all of it
	byHash bool   // the set has no such split of its own
}

// choose applies the rules of [Options] to a set that has the given splits.
func choose(path string, has []string, opts Options) (choice, error) {
	want := opts.Split
	if usual := formats.SplitNamed(want); usual != "" {
		want = usual
	}
	switch {
	case want == "all" || want == "" && (opts.Prefer == "" || len(has) == 0):
		return choice{}, nil
	case slices.Contains(has, want):
		return choice{split: want}, nil
	case len(has) == 0 && (want == "train" || want == "test"):
		return choice{split: want, byHash: true}, nil
	case len(has) == 0:
		return choice{}, fmt.Errorf("%s has no splits of its own, and can be divided only into train and test, not %q", path, opts.Split)
	case want == "train" && slices.Contains(has, "trainval"):
		return choice{split: "trainval"}, nil
	case want == "":
		want = opts.Prefer
		order := []string{want}
		switch want {
		case "train":
			order = []string{"trainval", "train"}
		case "test":
			order = []string{"test", "val"}
		}
		for _, split := range order {
			if slices.Contains(has, split) {
				return choice{split: split}, nil
			}
		}
		if len(has) == 1 {
			return choice{split: has[0]}, nil
		}
	}
	return choice{}, fmt.Errorf("%s has no split %q; choose one of %s, or all, with --split", path, want, strings.Join(has, ", "))
}

// hashSplit puts a fifth of all names in test, whatever else is in the set.
func hashSplit(name string) string {
	sum := sha256.Sum256([]byte(stem(name)))
	if binary.BigEndian.Uint64(sum[:])%5 == 0 {
		return "test"
	}
	return "train"
}

// divide keeps the chosen part of a set that is divided by hash. Copies of one picture all go
// where the first of their names does.
func (b *builder) divide(ctx context.Context) error {
	items := b.set.Items
	found, err := copies.Find(ctx, b.set.paths(), b.opts.Jobs, nil)
	if err != nil {
		return err
	}
	first, side := map[int]string{}, map[*Item]string{}
	for i, c := range found {
		if name, seen := first[c.Of]; !seen || items[i].Name < name {
			first[c.Of] = items[i].Name
		}
	}
	for i, c := range found {
		side[&items[i]] = hashSplit(first[c.Of])
	}
	b.keepItems(func(it *Item, _ *record) bool { return side[it] == b.choice.split })
	return nil
}

func (d *Dataset) paths() []string {
	paths := make([]string, len(d.Items))
	for i := range d.Items {
		paths[i] = d.Items[i].Path
	}
	return paths
}
