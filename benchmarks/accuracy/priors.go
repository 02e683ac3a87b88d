package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/inside/comparing"
)

var priors = []string{"none", "flat", "tree"}

// longTail is a comparison of the priors on the rare classes of a set.
type longTail struct {
	set, features string
	// rare picks the classes that are scored, from each one's number of training boxes.
	rare func(counts []int) []int
	// cuts lists the numbers of boxes that those keep. 0 is all, and the draws then differ in their seed alone.
	cuts []int
}

// upTo20 picks the classes that have 20 boxes or fewer.
func upTo20(counts []int) (classes []int) {
	for c, n := range counts {
		if n > 0 && n <= 20 {
			classes = append(classes, c)
		}
	}
	return classes
}

// thirty picks that many at random, of those that have 20 to 200 boxes.
func thirty(counts []int) []int {
	order := rand.New(rand.NewPCG(0, 3)).Perm(len(counts))
	return slices.DeleteFunc(order, func(c int) bool { return counts[c] < 20 || counts[c] > 200 })[:30]
}

// cut returns a set in which some classes keep only n boxes, from different photos. Their others are ignored.
func cut(d *dataset.Dataset, classes []string, n int, seed uint64) *dataset.Dataset {
	if n == 0 {
		return d
	}
	out := ignoring(d, classes)
	for _, kept := range drawBoxes(d, classes, n, seed).Items {
		it := &out.Items[slices.IndexFunc(out.Items, func(it dataset.Item) bool { return it.Path == kept.Path })]
		for k, o := range kept.Objects {
			it.Objects[k].Ignore = it.Objects[k].Ignore && o.Ignore
		}
	}
	return out
}

func (l longTail) run(ctx context.Context, dir string) error {
	const draws = 10
	training, test, err := splits(ctx, l.set)
	if err != nil {
		return err
	}
	var rare []string
	for _, c := range l.rare(training.Counts()) {
		rare = append(rare, training.Classes[c])
	}
	debug.SetMemoryLimit(8 << 30) // the photos stay decoded
	trainer, err := l.trainer(ctx, dir, training, rare)
	if err != nil {
		return err
	}
	fmt.Printf("mean AP50 of %d classes over %d draws, with paired 95%% intervals\nboxes  none  flat  tree  tree - none               tree - flat\n", len(rare), draws)
	for _, boxes := range l.cuts {
		var aps [3][]float64
		for draw := range uint64(draws) {
			name := filepath.Join(dir, fmt.Sprintf("priors-%s-%d-%d", l.set, boxes, draw))
			scores, err := remembered(name+".json", func() ([]float64, error) {
				return comparePriors(ctx, trainer, cut(training, rare, boxes, draw), test, rare, draw)
			})
			if err != nil {
				return err
			}
			for i, ap := range scores {
				aps[i] = append(aps[i], ap)
			}
		}
		fmt.Printf("%5d %.3f %.3f %.3f  %s %s\n", boxes, mean(aps[0]), mean(aps[1]), mean(aps[2]), paired(aps[2], aps[0]), paired(aps[2], aps[1]))
	}
	return nil
}

// trainer returns that of all draws. On a network they have one box head, which is tuned without any box that a draw may lack.
func (l longTail) trainer(ctx context.Context, dir string, training *dataset.Dataset, rare []string) (comparing.Trainer, error) {
	if l.features != network {
		return comparing.New(nil), nil
	}
	name := "network-" + l.set
	if l.cuts[0] > 0 {
		name, training = name+"-frequent", ignoring(training, rare)
	}
	head, err := run.Model(ctx, dir, name, training, train.Options{Features: network})
	if err != nil {
		return nil, err
	}
	return comparing.New(head), nil
}

// remembered keeps the figures of one draw in a file.
func remembered(path string, measure func() ([]float64, error)) (figures []float64, _ error) {
	if data, err := os.ReadFile(path); err == nil {
		return figures, json.Unmarshal(data, &figures)
	}
	figures, err := measure()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(figures)
	return figures, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

// comparePriors returns the mean test AP of some classes under each prior.
func comparePriors(ctx context.Context, trainer comparing.Trainer, training, test *dataset.Dataset, classes []string, seed uint64) (aps []float64, _ error) {
	models, err := trainer(ctx, training, seed, priors)
	if err != nil {
		return nil, err
	}
	found, err := run.DetectAll(ctx, models, test, classes)
	if err != nil {
		return nil, err
	}
	for _, ofModel := range found {
		result, err := eval.Score(test, ofModel, eval.Options{Classes: classes})
		if err != nil {
			return nil, err
		}
		aps = append(aps, result.MAP)
	}
	return aps, nil
}

// paired returns the mean of a - b, with Student's interval.
func paired(a, b []float64) eval.Difference {
	gains := make([]float64, len(a))
	for i := range gains {
		gains[i] = a[i] - b[i]
	}
	n := float64(len(gains))
	gain, deviation := stat.MeanStdDev(gains, nil)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
	return eval.Difference{Gain: gain, Low: gain - margin, High: gain + margin}
}
