package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
)

// nextFlags are those of `hdet detect` that choose what to label next.
type nextFlags struct {
	unlabelledOnly bool
	rank           oneOf
	top            int
}

func (f *nextFlags) register(flags *pflag.FlagSet) {
	f.rank = newOneOf("input", "doubt")
	flags.BoolVar(&f.unlabelledOnly, "unlabelled-only", false, "pass over the pictures that have labels: in their own folder, or in --dataset")
	flags.Var(&f.rank, "rank", "the order of the pictures: as given, or first those whose labels would teach most")
	flags.IntVar(&f.top, "top", 0, "with --rank doubt, report only the first `N` pictures")
}

func (f *nextFlags) byDoubt() bool { return f.rank.value == "doubt" }

func (f *nextFlags) check(videos int) error {
	switch {
	case f.top < 0 || f.top > 0 && !f.byDoubt():
		return usagef("--top takes a number of pictures, and goes with --rank doubt")
	case videos > 0 && (f.byDoubt() || f.unlabelledOnly):
		return usagef("--rank doubt and --unlabelled-only are for pictures, not for video")
	}
	return nil
}

// dropLabelled takes from d the pictures that have a box or are known to have none. d is a set, or else lists paths.
func (a *app) dropLabelled(ctx context.Context, f *dataFlags, d *dataset.Dataset, paths []string) (err error) {
	sets := []*dataset.Dataset{d}
	if len(paths) > 0 {
		if sets, err = a.labelsOf(ctx, *f, paths); err != nil {
			return err
		}
	}
	labelled := map[string]bool{}
	for _, set := range sets {
		for i := range set.Items {
			it := &set.Items[i]
			known := len(it.Objects) > 0
			for c := 0; c < len(set.Classes) && !known; c++ {
				known = it.Checked(c)
			}
			if known && !it.Unlabelled {
				labelled[realPath(it.Path)] = true
			}
		}
	}
	all := len(d.Items)
	if d.Items = slices.DeleteFunc(d.Items, func(it dataset.Item) bool { return labelled[realPath(it.Path)] }); len(d.Items) == 0 && len(paths) == 0 {
		return fmt.Errorf("every picture that %s lists has labels; name the folder of the others too", d.Name)
	} else if len(d.Items) == 0 {
		return errors.New("every picture has labels")
	}
	a.report.note(fmt.Sprintf("passing over the labelled pictures: %d of %d", all-len(d.Items), all))
	return nil
}

// labelsOf returns --dataset, or else the labels of each folder, as `hdet label` would find them.
func (a *app) labelsOf(ctx context.Context, f dataFlags, paths []string) (sets []*dataset.Dataset, _ error) {
	if f.prefer, f.exclude = "", nil; f.name != "" {
		d, err := a.openData(ctx, &f)
		return []*dataset.Dataset{d}, err
	}
	for _, path := range paths {
		folder, err := filepath.Abs(path)
		if err != nil || !isFolder(path) {
			return nil, usagef("%s is no folder with labels of its own; name the labels with --dataset", path)
		}
		places := []string{filepath.Join(folder, ownLabels), besideSet(folder, folder), folder}
		place := places[slices.IndexFunc(places, exists)]
		if own, err := labels.Load(place, folder); err == nil {
			sets = append(sets, own.Dataset(folder, true))
		} else if d, err := dataset.Open(ctx, place, dataset.Options{Jobs: a.jobs}); err == nil {
			sets = append(sets, d)
		} else if !errors.Is(err, dataset.ErrNoLabels) {
			return nil, err
		}
	}
	return sets, nil
}

// doubting returns a selection that also measures doubt, and the threshold to scan at: detections too weak to report count too.
func (s selection) doubting(model *detector.Model, threshold float64) (selection, float64) {
	if s.Doubt = true; s.Least == nil {
		s.Least = map[string]float64{}
		for _, class := range model.Classes() {
			s.Least[class] = threshold
		}
	}
	return s, min(threshold, teaching.Doubtful)
}

func (s selection) doubt(found []detector.Detection) *float64 {
	if !s.Doubt {
		return nil
	}
	var scores []float64
	for _, d := range found {
		if _, wanted := s.Least[d.Class]; wanted && d.Score >= teaching.Doubtful {
			scores = append(scores, d.Score)
		}
	}
	return new(teaching.Doubt(scores))
}

// doubtRanker holds results back, and hands on the first top, or for 0 all, by their doubt.
type doubtRanker struct {
	resultWriter
	top  int
	held []heldResult
}

type heldResult struct {
	item *dataset.Item
	scanned
}

func (r *doubtRanker) add(it *dataset.Item, s scanned) error {
	r.held = append(r.held, heldResult{it, s})
	return nil
}

func (r *doubtRanker) finish() error {
	slices.SortStableFunc(r.held, func(a, b heldResult) int { return cmp.Compare(*b.Doubt, *a.Doubt) })
	for _, h := range r.held[:min(cmp.Or(r.top, len(r.held)), len(r.held))] {
		if err := r.resultWriter.add(h.item, h.scanned); err != nil {
			return err
		}
	}
	return r.resultWriter.finish()
}
