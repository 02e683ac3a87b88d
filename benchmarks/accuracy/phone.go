package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/clock"
	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// phone trains on 300 VOC photos of three classes, and on the same photos enlarged
// to 12 megapixels. Each model is scored on 300 test photos of its own size.
func phone(ctx context.Context, dir string) error {
	classes := []string{"bicycle", "car", "horse"}
	training, test, err := vocSplits(ctx)
	if err != nil {
		return err
	}
	sets := []*dataset.Dataset{showing(training, classes, 100), showing(test, classes, 100)}
	for _, name := range []string{"originals", "12 megapixels"} {
		for seed := range uint64(3) { // so few photos leave much to chance
			took, ap, err := trainAndScore(ctx, sets[0], sets[1], train.Options{Classes: classes, Seed: seed})
			if err != nil {
				return err
			}
			fmt.Printf("%-14s seed %d: trained in %3.0f s of processor time, AP50 (voc12) %.3f\n", name, seed, took.Seconds(), ap)
		}
		for _, d := range sets {
			if err := enlarge(ctx, d, filepath.Join(dir, "phone")); err != nil {
				return err
			}
		}
	}
	return nil
}

func trainAndScore(ctx context.Context, training, test *dataset.Dataset, options train.Options) (took time.Duration, ap float64, _ error) {
	start := clock.Processor()
	trained, err := train.Train(ctx, training, options)
	if err != nil {
		return 0, 0, err
	}
	took = clock.Processor() - start
	found, err := run.Detect(ctx, trained.Model, test)
	if err != nil {
		return 0, 0, err
	}
	result, err := eval.Score(test, found, eval.Options{Classes: options.Classes})
	if err != nil {
		return 0, 0, err
	}
	return took, result.MAP, nil
}

// showing returns the first n photos of each class.
func showing(d *dataset.Dataset, classes []string, n int) *dataset.Dataset {
	out, taken := *d, map[string]int{}
	out.Items = nil
	for _, it := range d.Items {
		k := slices.IndexFunc(it.Objects, func(o dataset.Object) bool {
			return !o.Ignore && slices.Contains(classes, d.Classes[o.Class]) && taken[d.Classes[o.Class]] < n
		})
		if k >= 0 {
			taken[d.Classes[it.Objects[k].Class]]++
			it.Objects = slices.Clone(it.Objects)
			out.Items = append(out.Items, it)
		}
	}
	return &out
}

// enlarge points a set at copies of its photos in dir, of 12 megapixels each.
func enlarge(ctx context.Context, d *dataset.Dataset, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return parallel.For(ctx, 0, len(d.Items), func(_, i int) error {
		it := &d.Items[i]
		factor := math.Sqrt(12e6 / float64(it.Width*it.Height))
		width, height, path := int(float64(it.Width)*factor), int(float64(it.Height)*factor), filepath.Join(dir, filepath.Base(it.Path))
		if _, err := os.Stat(path); err != nil {
			m, err := it.Load()
			if err != nil {
				return err
			}
			if err := imaging.Resize(m, width, height).Save(path); err != nil {
				return err
			}
		}
		for k := range it.Objects {
			it.Objects[k].Box = it.Objects[k].Box.Scale(float64(width)/float64(it.Width), float64(height)/float64(it.Height))
		}
		it.Path, it.Width, it.Height = path, width, height
		return nil
	})
}
