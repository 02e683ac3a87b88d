package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
)

const network = "dinov2"

// printScores prints each class's test AP under a protocol, their mean, and COCO's AP50:95.
func printScores(ctx context.Context, model *detector.Model, test *dataset.Dataset, protocol eval.Protocol) error {
	found, err := run.Detect(ctx, model, test)
	if err != nil {
		return err
	}
	result, err := eval.Score(test, found, eval.Options{Protocol: protocol})
	if err != nil {
		return err
	}
	for _, class := range result.Classes {
		if c := slices.Index(model.Classes(), class.Name); c >= 0 {
			fmt.Printf("%-20s %6d training boxes %6.3f\n", class.Name, model.Counts()[c], class.AP)
		}
	}
	tight, err := eval.Score(test, found, eval.Options{Protocol: eval.COCO})
	if err == nil {
		fmt.Printf("mean AP50 (%s) %.3f, AP50:95 %.3f\n", protocol, result.MAP, tight.MAP)
	}
	return err
}

// networkOn trains on a set's training split, and scores its test split.
func networkOn(name string) func(context.Context, string) error {
	return func(ctx context.Context, dir string) error {
		training, test, err := splits(ctx, name)
		if err != nil {
			return err
		}
		model, err := run.Model(ctx, dir, "network-"+name, training, train.Options{Features: network})
		if err != nil {
			return err
		}
		if printTree(model); name == "cocotail" {
			fmt.Printf("adjusted Rand index against COCO's super-categories: %.3f\n", againstCOCO(model, training))
		}
		return printScores(ctx, model, test, eval.VOC12)
	}
}

// againstCOCO compares a tree with COCO's, whose groups are runs of its classes.
func againstCOCO(model *detector.Model, set *dataset.Dataset) float64 {
	firsts := []int{0, 1, 9, 14, 24, 29, 39, 46, 56, 62, 68, 73}
	var learned, given []int
	for g, group := range model.Groups() {
		for _, name := range group {
			before, _ := slices.BinarySearch(firsts, slices.Index(set.Classes, name)+1)
			learned, given = append(learned, g), append(given, before)
		}
	}
	return eval.AdjustedRand(learned, given)
}

func networkVOC(ctx context.Context, dir string) error {
	const memory = 8 << 30
	debug.SetMemoryLimit(memory * 9 / 10)
	training, test, err := vocSplits(ctx)
	if err != nil {
		return err
	}
	model, err := run.Model(ctx, dir, "network-voc", training, train.Options{Features: network, Memory: memory})
	if err != nil {
		return err
	}
	return printScores(ctx, model, test, eval.VOC07)
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v / float64(len(values))
	}
	return sum
}

// drawPhotos returns n of a set's photos, or all for 0.
func drawPhotos(d *dataset.Dataset, n int, seed uint64) *dataset.Dataset {
	if n == 0 {
		return d
	}
	out := *d
	out.Items = nil
	for _, i := range rand.New(rand.NewPCG(seed, 2)).Perm(len(d.Items))[:n] {
		out.Items = append(out.Items, d.Items[i])
	}
	return &out
}

func networkFewSteel(ctx context.Context, _ string) error {
	const photos = 20
	training, test, err := splits(ctx, "steel")
	if err != nil {
		return err
	}
	scores := make([]float64, draws)
	for draw := range scores {
		model, _, err := trainUncached(ctx, drawPhotos(training, photos, uint64(draw)), network)
		if err != nil {
			return err
		}
		result, err := run.Score(ctx, model, test)
		if err != nil {
			return err
		}
		scores[draw] = result.MAP
	}
	fmt.Printf("mean AP50 from %d photos: %.3f, of %.3f\n", photos, mean(scores), scores)
	return nil
}
