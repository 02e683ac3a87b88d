package main

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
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

// voc trains all 20 classes as `hdet train --dataset voc2007 --memory 8G --compact` does, and
// again without parts.
func voc(ctx context.Context, dir string) error {
	const memory = 8 << 30
	debug.SetMemoryLimit(memory * 9 / 10)
	training, test, err := vocSplits(ctx)
	if err != nil {
		return err
	}
	for _, variant := range []struct {
		name  string
		parts int
	}{{"voc", 0}, {"voc-roots", train.NoParts}} {
		model, err := run.Model(ctx, dir, variant.name, training, train.Options{Mirror: train.MirrorAlways, Memory: memory, Compact: true, Parts: variant.parts})
		if err != nil {
			return err
		}
		printTree(model)
		found, err := run.Detect(ctx, model, test, false)
		if err != nil {
			return err
		}
		result, err := eval.Score(test, found, eval.Options{Protocol: eval.VOC07})
		if err != nil {
			return err
		}
		fmt.Printf("%s, test AP (voc07)   hdet  published\n", variant.name)
		for c, class := range result.Classes {
			fmt.Printf("%-20s %6.1f %6.1f\n", class.Name, 100*class.AP, published[c])
		}
		fmt.Printf("%-20s %6.1f %6.1f\n", "mean", 100*result.MAP, 33.7)
	}
	return nil
}
