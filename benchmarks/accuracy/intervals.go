package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
)

// intervalsOn counts how often the interval that training prints holds the test AP of the model's
// classes. With a class, both splits are cut to the photos that show it.
func intervalsOn(set, class, features string) func(context.Context, string) error {
	return func(ctx context.Context, dir string) error {
		const draws = 30
		training, test, err := splits(ctx, set)
		if err != nil {
			return err
		}
		options := train.Options{Features: features, CrossValidate: true}
		if class != "" {
			options.Classes = []string{class}
			training, test = showing(training, options.Classes, len(training.Items)), showing(test, options.Classes, len(test.Items))
		}
		for _, photos := range []int{5, 20} {
			held, widths := 0, []float64{}
			for draw := range uint64(draws) {
				f, err := remembered(filepath.Join(dir, fmt.Sprintf("intervals-%s-%s-%d-%d.json", set, features, photos, draw)), func() ([]float64, error) {
					return boundsAndTruth(ctx, drawPhotos(training, photos, draw), test, options)
				})
				if err != nil {
					return err
				}
				if widths = append(widths, f[1]-f[0]); f[0] <= f[2] && f[2] <= f[1] {
					held++
				}
			}
			fmt.Printf("%2d photos: %d of %d intervals hold the test AP; mean width %.2f, widest %.2f\n", photos, held, draws, mean(widths), slices.Max(widths))
		}
		return nil
	}
}

// boundsAndTruth returns the interval's ends and the test AP. A model that is said to be untested has the whole range.
func boundsAndTruth(ctx context.Context, training, test *dataset.Dataset, options train.Options) ([]float64, error) {
	trained, err := train.Train(ctx, training, options)
	if err != nil {
		return nil, err
	}
	result, err := run.Score(ctx, trained.Model, test)
	if err != nil {
		return nil, err
	}
	figures := []float64{0, 1, result.Mean(trained.Model.Classes())}
	if trained.HeldOut != nil {
		figures[0], figures[1] = trained.HeldOut.Interval.Low, trained.HeldOut.Interval.High
	}
	return figures, nil
}
