package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
)

// commonest names the n classes that have the most boxes, or all that have one.
func commonest(data *dataset.Dataset, n int) []string {
	counts := map[string]int{}
	for _, item := range data.Items {
		for _, o := range item.Objects {
			counts[data.Classes[o.Class]]++
		}
	}
	names := slices.DeleteFunc(slices.Clone(data.Classes), func(name string) bool { return counts[name] == 0 })
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	return names[:min(n, len(names))]
}

// fewPhotos returns the photos that first show each class.
func fewPhotos(data *dataset.Dataset) (items []dataset.Item) {
	seen := make([]bool, len(data.Classes))
	for _, item := range data.Items {
		if slices.ContainsFunc(item.Objects, func(o dataset.Object) bool { return !seen[o.Class] }) {
			items = append(items, item)
			for _, o := range item.Objects {
				seen[o.Class] = true
			}
		}
	}
	return items
}

// signModel is trained with default settings on the n commonest classes of gtsdb.
func (b *bench) signModel(ctx context.Context, n int) (*detector.Model, error) {
	return b.trained(ctx, fmt.Sprint("gtsdb-", n), "gtsdb", "train", train.Options{},
		func(data *dataset.Dataset) ([]dataset.Item, []string) { return data.Items, commonest(data, n) })
}

// classes times trained models of few and of many classes.
func (b *bench) classes(ctx context.Context) error {
	times, err := b.raceModels(ctx, "gtsdb", 10, []int{1, 43}, b.signModel)
	if err != nil {
		return err
	}
	b.atMost("43 classes, times as long as one", times[1]/times[0], 2)
	_, err = b.raceModels(ctx, "miniplaces", 20, []int{1, 16, 64, 172}, func(ctx context.Context, n int) (*detector.Model, error) {
		return b.trained(ctx, fmt.Sprint("miniplaces-", n), "miniplaces", "train", train.Options{Parts: train.NoParts, Turn: train.TurnNever},
			func(data *dataset.Dataset) ([]dataset.Item, []string) { return fewPhotos(data), commonest(data, n) })
	})
	return err
}

// raceModels times a model for each number of classes on the first test photos of a set.
func (b *bench) raceModels(ctx context.Context, set string, n int, counts []int, open func(context.Context, int) (*detector.Model, error)) ([]float64, error) {
	data, err := b.open(ctx, set, "test")
	if err != nil {
		return nil, err
	}
	photos := make([]*imaging.Image, min(n, len(data.Items)))
	for i := range photos {
		if photos[i], err = data.Items[i].Load(); err != nil {
			return nil, err
		}
	}
	models, contestants := make([]*detector.Model, len(counts)), make([]contestant, len(counts))
	for i, count := range counts {
		if models[i], err = open(ctx, count); err != nil {
			return nil, err
		}
		contestants[i] = timed(detecting(ctx, models[i], detector.Options{Jobs: 1}))
	}
	times, err := race(b.rounds, photos, contestants...)
	for i, took := range times {
		fmt.Printf("%s, %3d classes in %2d groups, %3d views: %6.1f ms\n", set, len(models[i].Classes()), len(models[i].Groups()), len(models[i].Content(inside.Pass{}).Classifier.Views), took)
	}
	return times, err
}

// kept counts the test signs that the exact scan finds at the suggested threshold, and those
// of them that the default scan finds too.
func (b *bench) kept(ctx context.Context) error {
	model, err := b.signModel(ctx, 43)
	if err != nil {
		return err
	}
	data, err := b.open(ctx, "gtsdb", "test")
	if err != nil {
		return err
	}
	scanners := [2]*detector.Scanner{model.NewScanner(detector.Options{Exact: true}), model.NewScanner(detector.Options{})}
	exact, both := 0, 0
	for _, item := range data.Items {
		if len(item.Objects) == 0 {
			continue
		}
		photo, err := item.Load()
		var found [2][]detector.Detection
		for i := 0; i < len(found) && err == nil; i++ {
			found[i], err = scanners[i].Detect(ctx, photo)
		}
		if err != nil {
			return err
		}
		for _, o := range item.Objects {
			right := func(d detector.Detection) bool { return d.Class == data.Classes[o.Class] && d.Box.IoU(o.Box) >= 0.5 }
			if slices.ContainsFunc(found[0], right) {
				if exact++; slices.ContainsFunc(found[1], right) {
					both++
				}
			}
		}
	}
	fmt.Printf("The default scan keeps %d of the exact scan's %d true detections\n", both, exact)
	b.atLeast("% of true detections kept", 100*float64(both)/float64(exact), 99)
	return nil
}
