package main

import (
	"context"
	"fmt"
	"os"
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

// miniplaces trains HOG on the stand-in for SUN.
func miniplaces(ctx context.Context, dir string) error {
	training, test, err := splits(ctx, "miniplaces")
	if err != nil {
		return err
	}
	model, err := run.Model(ctx, dir, "miniplaces", training, train.Options{})
	if err != nil {
		return err
	}
	fmt.Printf("%d classes in %d groups\n", len(model.Classes()), len(model.Groups()))
	return printScores(ctx, model, test, eval.VOC12)
}
