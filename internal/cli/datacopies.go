package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/copies"
	"github.com/hierdet/hdet/internal/filetree"
)

// A copyPair is a picture and an earlier one that it repeats. One file in two splits is paired with itself.
type copyPair struct {
	File          string `json:"file"`
	Split         string `json:"split,omitempty"`
	Original      string `json:"original"`
	OriginalSplit string `json:"original_split,omitempty"`
	Kind          string `json:"kind"`
}

// placed holds a set's pictures, and the splits that each is in.
type placed struct {
	paths  []string
	splits map[string][]string
}

func (p *placed) place(path, split string) {
	if !slices.Contains(p.splits[path], split) {
		p.splits[path] = append(p.splits[path], split)
	}
}

func (p *placed) splitOf(path string) string { return cmp.Or(p.splits[path]...) }

// disjointSplits returns those of a whole set's splits that should share no picture, training first.
func disjointSplits(read string, has []string) []string {
	if read != "" || len(has) < 2 {
		return nil
	}
	parts := slices.Contains(has, "train") || slices.Contains(has, "val")
	splits := slices.DeleteFunc(slices.Clone(has), func(split string) bool { return split == "trainval" && parts })
	if i := slices.Index(splits, "test"); i >= 0 {
		splits = append(slices.Delete(splits, i, i+1), "test")
	}
	return splits
}

func (a *app) placeItems(ctx context.Context, f dataFlags, d *dataset.Dataset) placed {
	p := placed{splits: map[string][]string{}}
	for i := range d.Items {
		p.paths = append(p.paths, d.Items[i].Path)
	}
	f.audit = false
	for _, part := range a.openSplits(ctx, f, disjointSplits(d.Split, d.Splits)) {
		for i := range part.Items {
			p.place(part.Items[i].Path, part.Split)
		}
	}
	return p
}

func placeExamples(ctx context.Context, name string, opts dataset.Options, e *dataset.Examples) placed {
	p := placed{splits: map[string][]string{}}
	for _, it := range e.Items {
		if filetree.IsPicture(it.Path) {
			p.paths = append(p.paths, it.Path)
		}
	}
	for _, opts.Split = range disjointSplits(e.Split, e.Splits) {
		if len(p.paths) == 0 {
			break
		}
		if part, err := dataset.OpenExamples(ctx, name, opts); err == nil { // an empty split leaks nothing
			for _, it := range part.Items {
				p.place(it.Path, part.Split)
			}
		}
	}
	return p
}

// listCopies adds a pair and a problem for each picture that repeats another.
func (a *app) listCopies(ctx context.Context, s *dataSummary, p placed) error {
	var mu sync.Mutex
	meter, paths, seen := a.report.startMeter(), []string{}, map[string]bool{}
	defer meter.stop()
	for _, path := range p.paths {
		if !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	found, err := copies.Find(ctx, paths, a.jobs, func(done int) {
		mu.Lock()
		defer mu.Unlock()
		meter.count("looking for copies", done, len(paths))
	})
	kinds := map[copies.Kind]string{copies.Equal: "identical", copies.Near: "near", copies.Mirrored: "mirrored"}
	for i, c := range found {
		file, original := paths[i], paths[c.Of]
		if own := p.splits[file]; len(own) > 1 {
			s.addCopy(copyPair{file, own[1], file, own[0], "same file"})
		}
		if c.Of != i {
			s.addCopy(copyPair{file, p.splitOf(file), original, p.splitOf(original), kinds[c.Kind]})
		}
	}
	return err
}

func (s *dataSummary) addCopy(c copyPair) {
	p := dataset.Problem{File: c.File, Action: "duplicate picture kept"}
	copyOf := map[string]string{"identical": "an identical copy of ", "near": "a near copy of ", "mirrored": "a mirrored copy of "}[c.Kind] + c.Original
	if p.Message = "it is " + copyOf; c.Split != c.OriginalSplit && c.Split != "" && c.OriginalSplit != "" {
		p.Action, p.Message = "leak between splits kept; it flatters the scores", fmt.Sprintf("it is in %s, and is %s in %s", c.Split, copyOf, c.OriginalSplit)
	}
	if c.File == c.Original {
		p.Message = fmt.Sprintf("it is in both %s and %s", c.OriginalSplit, c.Split)
	}
	s.Copies, s.Problems = append(s.Copies, c), append(s.Problems, p)
}
