package main

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/linear"
)

// published is voc-release5's test AP without context, in the order of the classes' names.
var published = []float64{33.2, 60.3, 10.2, 16.1, 27.3, 54.3, 58.2, 23.0, 20.0, 24.1, 26.7, 12.7, 58.1, 48.2, 43.2, 12.0, 21.1, 36.1, 46.0, 43.5}

func vocSplits(ctx context.Context) (training, test *dataset.Dataset, err error) {
	if training, err = run.Open(ctx, "voc2007", "trainval"); err != nil {
		return nil, nil, err
	}
	test, err = run.Open(ctx, "voc2007", "test")
	return training, test, err
}

// voc trains all 20 classes as `hdet train --dataset voc2007 --memory 8G --compact` does. It
// scores the model whole, without its rescoring by the other classes, and by its roots alone.
func voc(ctx context.Context, dir string) error {
	const memory = 8 << 30
	debug.SetMemoryLimit(memory * 9 / 10)
	training, test, err := vocSplits(ctx)
	if err != nil {
		return err
	}
	model, err := run.Model(ctx, dir, "voc", training, train.Options{Mirror: train.MirrorAlways, Memory: memory, Compact: true})
	if err != nil {
		return err
	}
	printTree(model)
	models := []*detector.Model{model}
	for _, stages := range []int{len(model.Content(inside.Pass{}).Classifier.Stages), 1} {
		content := model.Content(inside.Pass{}).Clone()
		content.Classifier.Context, content.Classifier.Stages = linear.Map{}, content.Classifier.Stages[:stages]
		variant, err := detector.New(content)
		if err != nil {
			return err
		}
		models = append(models, variant)
	}
	found, err := run.DetectAll(ctx, models, test, test.Classes)
	if err != nil {
		return err
	}
	var results [3]*eval.Result
	for k := range results {
		if results[k], err = eval.Score(test, found[k], eval.Options{Protocol: eval.VOC07}); err != nil {
			return err
		}
	}
	const row = "%-16s %6.1f %11.1f %6.1f %10.1f\n"
	fmt.Println("test AP (voc07)   whole  no context  roots  published")
	for c, class := range results[0].Classes {
		fmt.Printf(row, class.Name, 100*class.AP, 100*results[1].Classes[c].AP, 100*results[2].Classes[c].AP, published[c])
	}
	fmt.Printf(row, "mean", 100*results[0].MAP, 100*results[1].MAP, 100*results[2].MAP, 33.7)
	return nil
}
