package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
)

func splits(ctx context.Context, name string) (training, test *dataset.Dataset, err error) {
	if training, err = run.Open(ctx, name, "train"); err != nil {
		return nil, nil, err
	}
	test, err = run.Open(ctx, name, "test")
	return training, test, err
}

func printTree(m *detector.Model) {
	for _, group := range m.Groups() {
		fmt.Println("  -", strings.Join(group, ", "))
	}
}

// gtsdb trains on the official training split and scores the test split.
func gtsdb(ctx context.Context, dir string) error {
	training, test, err := splits(ctx, "gtsdb")
	if err != nil {
		return err
	}
	model, err := run.Model(ctx, dir, "gtsdb-tree", training, train.Options{})
	if err != nil {
		return err
	}
	printTree(model)
	result, err := run.Score(ctx, model, test)
	if err != nil {
		return err
	}
	return result.WriteTable(os.Stdout, model.Classes(), model.Counts())
}

// folds compares the tree with no sharing over three folds of all 900 scenes. The
// folds' detections are pooled, so each scene is tested once. The rare classes are
// the 15 of the official split.
func folds(ctx context.Context, dir string) error {
	training, test, err := splits(ctx, "gtsdb")
	if err != nil {
		return err
	}
	if !slices.Equal(training.Classes, test.Classes) {
		return fmt.Errorf("the splits of %s list different classes", training.Name)
	}
	all := *training
	all.Items = slices.Concat(training.Items, test.Items)

	const k = 3
	var results []*eval.Result
	for _, prior := range []train.Prior{train.Tree, train.None} {
		var found [][]eval.Detection
		for fold := range k {
			// Folds are runs of consecutive scenes; the last is the official test split.
			from, to := fold*len(all.Items)/k, (fold+1)*len(all.Items)/k
			fit, try := all, all
			fit.Items, try.Items = slices.Concat(all.Items[:from], all.Items[to:]), all.Items[from:to]
			name := fmt.Sprintf("gtsdb-%s-fold%d", prior, fold)
			if to == len(all.Items) {
				name = fmt.Sprintf("gtsdb-%s", prior)
			}
			model, err := run.Model(ctx, dir, name, &fit, train.Options{Prior: prior})
			if err != nil {
				return err
			}
			some, err := run.Detect(ctx, model, &try, false)
			if err != nil {
				return err
			}
			found = append(found, some...)
		}
		result, err := eval.Score(&all, found, eval.Options{})
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	var rare []string
	inTest := test.Counts()
	for c, n := range training.Counts() {
		if n <= eval.RareBoxes && inTest[c] > 0 {
			rare = append(rare, training.Classes[c])
		}
	}
	return compare(results[0], results[1], rare)
}

// miniplaces compares the tree with no sharing on the stand-in for SUN.
func miniplaces(ctx context.Context, dir string) error {
	training, test, err := splits(ctx, "miniplaces")
	if err != nil {
		return err
	}
	var results []*eval.Result
	for _, prior := range []train.Prior{train.Tree, train.None} {
		model, err := run.Model(ctx, dir, "miniplaces-"+string(prior), training, train.Options{Prior: prior})
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d classes in %d groups\n", prior, len(model.Classes()), len(model.Groups()))
		result, err := run.Score(ctx, model, test)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	return compare(results[0], results[1], results[0].Rare(training.Classes, training.Counts()))
}

func compare(tree, none *eval.Result, rare []string) error {
	var all []string
	for _, c := range tree.Classes {
		all = append(all, c.Name)
	}
	fmt.Println("AP50 (voc12)     tree   none   gain   95% paired interval")
	for _, row := range []struct {
		name    string
		classes []string
	}{{"all", all}, {"rare", rare}} {
		if len(row.classes) == 0 {
			continue
		}
		d, err := eval.Compare(tree, none, eval.CompareOptions{Classes: row.classes})
		if err != nil {
			return err
		}
		fmt.Printf("%-4s %3d classes %.3f  %.3f  %+.3f  %+.3f to %+.3f\n",
			row.name, len(row.classes), tree.Mean(row.classes), none.Mean(row.classes), d.Gain, d.Low, d.High)
	}
	return nil
}
