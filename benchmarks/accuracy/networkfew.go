package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/benchmarks/internal/clock"
	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/inside"
)

// networkFewVOC trains 15 classes, from a head that never saw the other five, and adds those from a few boxes.
func networkFewVOC(ctx context.Context, dir, head string) error {
	const draws, sure = 10, 0.8
	novel := []string{"bird", "bus", "cow", "motorbike", "sofa"}
	rows := []struct{ boxes, unlabelled int }{{1, 0}, {5, 0}, {10, 0}, {1, 2000}}
	if head == "" {
		return errors.New("name the head with -head; see detector/internal/boxhead/make")
	}
	training, test, err := vocSplits(ctx)
	if err != nil {
		return err
	}
	base, err := run.Model(inside.WithHead(ctx, head), dir, "network-voc-15", ignoring(training, novel), train.Options{Features: network})
	if err != nil {
		return err
	}
	models := []*detector.Model{base}
	for _, row := range rows {
		var options train.AddOptions
		for _, item := range drawPhotos(training, row.unlabelled, 0).Items[:row.unlabelled] {
			options.Unlabelled = append(options.Unlabelled, item.Path)
		}
		spent := clock.Processor()
		for draw := range uint64(draws) {
			added, err := train.Add(ctx, base, drawBoxes(training, novel, row.boxes, draw), options)
			if err != nil {
				return err
			}
			models = append(models, added.Model)
		}
		fmt.Printf("%+v: %.2f s of processor time a class, with the cells in the cache\n", row, (clock.Processor()-spent).Seconds()/float64(draws*len(novel)))
	}
	// The old classes are followed through the first draw of each row, which bounds the memory.
	found, err := run.DetectEach(ctx, models, test, func(model int, class string) bool {
		return slices.Contains(novel, class) || model == 0 || (model-1)%draws == 0
	})
	if err != nil {
		return err
	}
	score := func(model int, protocol eval.Protocol, classes []string) float64 {
		result, failure := eval.Score(test, found[model], eval.Options{Protocol: protocol, Classes: classes})
		if err = errors.Join(err, failure); failure != nil {
			return 0
		}
		return 100 * result.MAP
	}
	fmt.Printf("old classes before: %.1f\n", score(0, eval.VOC07, base.Classes()))
	for i, row := range rows {
		var voc07, voc12, precisions, recalls []float64
		for model := 1 + i*draws; model <= (i+1)*draws; model++ {
			voc07, voc12 = append(voc07, score(model, eval.VOC07, novel)), append(voc12, score(model, eval.VOC12, novel))
			at, failure := operatingPoint(test, found[model], novel, sure)
			precisions, recalls, err = append(precisions, at.Precision), append(recalls, at.Recall), errors.Join(err, failure)
		}
		fmt.Printf("%+v: new classes %.1f by voc07 (%.1f to %.1f) and %.1f by voc12; old classes %.1f; above %g, precision %.2f and recall %.2f\n",
			row, mean(voc07), slices.Min(voc07), slices.Max(voc07), mean(voc12), score(1+i*draws, eval.VOC07, base.Classes()), sure, mean(precisions), mean(recalls))
	}
	return err
}

func operatingPoint(test *dataset.Dataset, found [][]eval.Detection, classes []string, threshold float64) (eval.OperatingPoint, error) {
	analysis, err := eval.Analyse(test, found, eval.AnalysisOptions{Threshold: &threshold, Classes: classes})
	if err != nil {
		return eval.OperatingPoint{}, err
	}
	return analysis.Used, nil
}
