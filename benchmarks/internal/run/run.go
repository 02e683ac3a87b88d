// Package run holds what the accuracy benchmarks share: training with default
// settings, detection over a set, and a cache that makes long runs restartable.
package run

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/clock"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/parallel"
)

// Open reads a split of a set under $HDET_DATA.
func Open(ctx context.Context, name, split string) (*dataset.Dataset, error) {
	return dataset.Open(ctx, name, dataset.Options{Split: split})
}

// Model trains a model and saves it as dir/name.hdet, unless that file exists.
func Model(ctx context.Context, dir, name string, data *dataset.Dataset, options train.Options) (*detector.Model, error) {
	path := filepath.Join(dir, name+".hdet")
	if _, err := os.Stat(path); err == nil {
		log.Printf("%s: reusing %s", name, path)
		return detector.Load(path)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	options.Checkpoints, options.Resume = filepath.Join(dir, name+"-checkpoints"), true
	start, spent, stage := time.Now(), clock.Processor(), ""
	options.Progress = func(p train.Progress) {
		if text := p.Note + p.Warning; text != "" {
			log.Printf("%s: %s", name, text)
		}
		if p.Stage != stage {
			stage = p.Stage
			log.Printf("%s: %4.0f s, %2.0f%%, %s", name, time.Since(start).Seconds(), 100*p.Fraction, stage)
		}
	}
	result, err := train.Train(ctx, data, options)
	if err != nil {
		return nil, err
	}
	fmt.Printf("%s: trained in %.0f s of processor time\n", name, (clock.Processor() - spent).Seconds())
	return result.Model, result.Model.Save(path)
}

// Detect returns the detections in each picture of a set, weak ones included.
func Detect(ctx context.Context, model *detector.Model, data *dataset.Dataset) ([][]eval.Detection, error) {
	return Scan(ctx, model, data.Items, detector.Options{})
}

// Scan is [Detect] for some of a set's items, with the given effort. Each of its Jobs takes a picture at a time.
func Scan(ctx context.Context, model *detector.Model, items []dataset.Item, options detector.Options) ([][]eval.Detection, error) {
	scanners := make([]*detector.Scanner, parallel.Jobs(options.Jobs))
	options.Threshold, options.Jobs = detector.WeakThreshold, 1
	for i := range scanners {
		scanners[i] = model.NewScanner(options)
	}
	found := make([][]eval.Detection, len(items))
	err := parallel.For(ctx, len(scanners), len(found), func(worker, i int) error {
		picture, err := items[i].Load()
		if err != nil {
			return err
		}
		detections, err := scanners[worker].Detect(ctx, picture)
		for _, d := range detections {
			found[i] = append(found[i], eval.Detection{Class: d.Class, Score: d.Score, Box: d.Box})
		}
		return err
	})
	return found, err
}

// DetectAll is [Detect] for several variants of one trained model, which share what work they
// can. It keeps the detections of the given classes.
func DetectAll(ctx context.Context, models []*detector.Model, data *dataset.Dataset, classes []string) ([][][]eval.Detection, error) {
	return DetectEach(ctx, models, data, func(_ int, class string) bool { return slices.Contains(classes, class) })
}

// DetectEach is [DetectAll] with a choice of classes for each model.
func DetectEach(ctx context.Context, models []*detector.Model, data *dataset.Dataset, keep func(model int, class string) bool) ([][][]eval.Detection, error) {
	found, names := make([][][]eval.Detection, len(models)), make([][]string, len(models))
	for k, m := range models {
		found[k] = make([][]eval.Detection, len(data.Items))
		for _, c := range m.Content(inside.Pass{}).Classes { // hidden ones have their numbers too
			names[k] = append(names[k], c.Name)
		}
	}
	jobs := parallel.Jobs(0)
	return found, parallel.For(ctx, jobs, jobs, func(_, job int) error {
		variants := models[0].Content(inside.Pass{}).Variants()
		for _, m := range models[1:] {
			variants.Add(m.Content(inside.Pass{}).Model)
		}
		for i := job; i < len(data.Items); i += jobs {
			picture, err := data.Items[i].Load()
			if err != nil {
				return err
			}
			byModel, err := variants.Detect(ctx, picture, detector.WeakThreshold)
			if err != nil {
				return err
			}
			for k, all := range byModel {
				for _, f := range all {
					if name := names[k][f.Class]; keep(k, name) {
						found[k][i] = append(found[k][i], eval.Detection{Class: name, Score: f.Score, Box: f.Box})
					}
				}
			}
			if i%500 == 0 {
				log.Printf("photo %d of %d", i, len(data.Items))
			}
		}
		return nil
	})
}

// Score detects and evaluates under VOC12.
func Score(ctx context.Context, model *detector.Model, data *dataset.Dataset) (*eval.Result, error) {
	found, err := Detect(ctx, model, data)
	if err != nil {
		return nil, err
	}
	return eval.Score(data, found, eval.Options{})
}
