package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
)

// ignoring returns a copy of a set in which the boxes of some classes are ignored.
func ignoring(d *dataset.Dataset, classes []string) *dataset.Dataset {
	out := *d
	out.Items = slices.Clone(d.Items)
	for i := range out.Items {
		it := &out.Items[i]
		it.Objects = slices.Clone(it.Objects)
		for k := range it.Objects {
			it.Objects[k].Ignore = it.Objects[k].Ignore || slices.Contains(classes, d.Classes[it.Objects[k].Class])
		}
	}
	return &out
}

// drawBoxes returns a set of n boxes of each of some classes, drawn at random from
// different photos. The other boxes in those photos are ignored.
func drawBoxes(d *dataset.Dataset, classes []string, n int, seed uint64) *dataset.Dataset {
	out, rng := ignoring(d, d.Classes), rand.New(rand.NewPCG(seed, 1))
	blank := out.Items
	out.Items = nil
	for _, name := range classes {
		taken := 0
		for _, i := range rng.Perm(len(d.Items)) {
			var boxes []int
			for k, o := range d.Items[i].Objects {
				if !o.Ignore && d.Classes[o.Class] == name {
					boxes = append(boxes, k)
				}
			}
			if len(boxes) > 0 && taken < n {
				it := blank[i]
				it.Objects = slices.Clone(it.Objects)
				it.Objects[boxes[rng.IntN(len(boxes))]].Ignore = false
				out.Items, taken = append(out.Items, it), taken+1
			}
		}
	}
	return out
}

const draws = 5

// fewGTSDB trains without the rare classes, and then adds each from one box.
func fewGTSDB(ctx context.Context, dir string) error {
	training, test, err := splits(ctx, "gtsdb")
	if err != nil {
		return err
	}
	var rare, old []string
	for c, n := range training.Counts() {
		if n <= eval.RareBoxes {
			rare = append(rare, training.Classes[c])
		} else {
			old = append(old, training.Classes[c])
		}
	}
	model, err := run.Model(ctx, dir, "gtsdb-frequent", ignoring(training, rare), train.Options{})
	if err != nil {
		return err
	}
	before, err := run.Score(ctx, model, test)
	if err != nil {
		return err
	}
	fmt.Printf("before: old classes %.3f\n", before.Mean(old))
	var newAP, oldAP float64
	for draw := range uint64(draws) {
		start := time.Now()
		added, err := train.Add(ctx, model, drawBoxes(training, rare, 1, draw), train.AddOptions{})
		if err != nil {
			return err
		}
		took := time.Since(start)
		after, err := run.Score(ctx, added.Model, test)
		if err != nil {
			return err
		}
		fmt.Printf("draw %d: new classes %.3f, old classes %.3f, %.2f s a class\n", draw, after.Mean(rare), after.Mean(old), took.Seconds()/float64(len(rare)))
		newAP, oldAP = newAP+after.Mean(rare)/draws, oldAP+after.Mean(old)/draws
	}
	fmt.Printf("mean AP50 (voc12): new classes %.3f, old classes %.3f (%+.3f)\n", newAP, oldAP, oldAP-before.Mean(old))
	return nil
}
