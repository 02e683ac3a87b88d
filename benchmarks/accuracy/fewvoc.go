package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
)

var (
	vocNew = []string{"bus", "cow", "motorbike", "sofa"}
	// vocGiven puts each new class in the group of a relative, and vocAlone in none.
	vocGiven = [][]string{{"bus", "car"}, {"cow", "horse"}, {"motorbike", "bicycle"}, {"sofa", "chair"}}
	vocAlone = [][]string{{"bus"}, {"cow"}, {"motorbike"}, {"sofa"}}
)

// fewVOC trains 16 classes without parts, and adds the other four from a few boxes:
// alone, to given groups, and to inferred ones.
func fewVOC(ctx context.Context, dir string) error {
	training, test, err := vocSplits(ctx)
	if err != nil {
		return err
	}
	model, err := run.Model(ctx, dir, "voc-16", ignoring(training, vocNew), train.Options{Mirror: train.MirrorAlways, Parts: train.NoParts})
	if err != nil {
		return err
	}
	printTree(model)
	test.Items = slices.Clone(test.Items[:min(len(test.Items), *testPhotos)])
	fmt.Printf("mean AP (voc07) of the four on %d test photos, over %d draws\nboxes   alone   given  inferred\n", len(test.Items), draws)
	for _, boxes := range []int{1, 5, 10} {
		var means [3]float64
		for draw := range uint64(draws) {
			for i, tree := range [][][]string{vocAlone, vocGiven, nil} {
				added, err := train.Add(ctx, model, drawBoxes(training, vocNew, boxes, draw), train.AddOptions{Tree: tree})
				if err != nil {
					return err
				}
				found, err := run.Detect(ctx, added.Model, test, false)
				if err != nil {
					return err
				}
				result, err := eval.Score(test, found, eval.Options{Protocol: eval.VOC07, Classes: vocNew})
				if err != nil {
					return err
				}
				means[i] += 100 * result.MAP / draws
			}
		}
		fmt.Printf("%5d %7.1f %7.1f %9.1f\n", boxes, means[0], means[1], means[2])
	}
	return nil
}
