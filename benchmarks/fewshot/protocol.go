package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/oneshot"
)

var metrics = []string{"normal-gamma", "normal-gamma-flat", "nearest-whitened", "nearest"}

func init() {
	benchmarks["mnist"] = func(ctx context.Context) error {
		return protocol(ctx, "mnist", append(metrics, "normal-gamma:strokes+patches"), []int{1, 2, 4, 20}, oneshot.Options{Descriptor: "pixels", PerClass: 100})
	}
	benchmarks["msrc"] = func(ctx context.Context) error {
		return protocol(ctx, "msrc", metrics, []int{1, 3, 5}, oneshot.Options{})
	}
	benchmarks["cifar100"] = func(ctx context.Context) error {
		return protocol(ctx, "cifar100", metrics, []int{1, 3, 5}, oneshot.Options{PerClass: 200})
	}
	benchmarks["runs"] = func(ctx context.Context) error {
		return runs(ctx, []string{"normal-gamma", "nearest-whitened", "nearest"}, oneshot.Options{})
	}
}

func protocol(ctx context.Context, name string, methods []string, shots []int, options oneshot.Options) error {
	train, test, err := splits(ctx, name)
	if err != nil {
		return err
	}
	result, err := oneshot.Evaluate(ctx, train, test, methods, eval.FewShotOptions{Shots: shots}, options)
	if err == nil {
		fmt.Print(result)
	}
	return err
}

// runs takes Omniglot's official runs, having trained on its background alphabets.
func runs(ctx context.Context, methods []string, options oneshot.Options) error {
	train, _, err := splits(ctx, "omniglot")
	if err != nil {
		return err
	}
	for _, method := range methods {
		model, err := oneshot.Train(ctx, train, method, options)
		if err != nil {
			return err
		}
		result, err := model.Runs(ctx, filepath.Join(train.Path, "all_runs"), options)
		if err != nil {
			return err
		}
		fmt.Printf("%-18s %d errors in %d trials: %.2f%%\n", method, result.Errors, result.Trials, 100*float64(result.Errors)/float64(result.Trials))
	}
	return nil
}
