package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/clock"
	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
)

// trainUncached starts from an empty cache of cells. It returns the seconds of processor time too.
func trainUncached(ctx context.Context, training *dataset.Dataset, features string) (_ *detector.Model, seconds float64, err error) {
	const variable = "HDET_CACHE"
	cache, err := os.MkdirTemp("", "hdet-cells-")
	if err != nil {
		return nil, 0, err
	}
	usual := os.Getenv(variable)
	defer func() { err = errors.Join(err, os.Setenv(variable, usual), os.RemoveAll(cache)) }()
	if err := os.Setenv(variable, cache); err != nil {
		return nil, 0, err
	}
	start, spent := time.Now(), clock.Processor()
	trained, err := train.Train(ctx, training, train.Options{Features: features, Progress: func(p train.Progress) {
		if p.Note != "" {
			fmt.Println("   ", p.Note)
		}
	}})
	if err != nil {
		return nil, 0, err
	}
	seconds = (clock.Processor() - spent).Seconds()
	fmt.Printf("%s: trained on %s in %.0f s, or %.0f s of processor time\n", features, trained.Model.Features(), time.Since(start).Seconds(), seconds)
	path := filepath.Join(cache, "model.hdet") // read again, it takes the usual cache
	if err := trained.Model.Save(path); err != nil {
		return nil, 0, err
	}
	model, err := detector.Load(path)
	return model, seconds, err
}

// autoOn compares the choice of features with both kinds, on so many of a set's training and test photos, or on all for 0.
func autoOn(name string, photos, tests int) func(context.Context, string) error {
	return func(ctx context.Context, dir string) error {
		training, test, err := splits(ctx, name)
		if err != nil {
			return err
		}
		var aps, times [3]float64
		for i, features := range []string{"hog", network, "auto"} {
			stem := filepath.Join(dir, "auto-"+name+"-"+features)
			seconds, err := remembered(stem+".json", func() ([]float64, error) {
				model, seconds, err := trainUncached(ctx, drawPhotos(training, photos, 0), features)
				if err == nil {
					err = errors.Join(os.MkdirAll(dir, 0o755), model.Save(stem+".hdet"))
				}
				return []float64{seconds}, err
			})
			if err != nil {
				return err
			}
			if aps[i], err = scoreFile(ctx, stem+".hdet", drawPhotos(test, tests, 0)); err != nil {
				return err
			}
			times[i] = seconds[0]
			fmt.Printf("%-6s AP50 %.3f, trained in %.0f s of processor time\n", features, aps[i], times[i])
		}
		fmt.Printf("auto is %.3f below the better, in %.2f times the slower one's time\n", max(aps[0], aps[1])-aps[2], times[2]/max(times[0], times[1]))
		return nil
	}
}

// scoreFile returns a stored model's mean AP. Files of the same bytes are scored once.
func scoreFile(ctx context.Context, path string, test *dataset.Dataset) (float64, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	ap, err := remembered(filepath.Join(filepath.Dir(path), fmt.Sprintf("ap-%x.json", sha256.Sum256(content))), func() ([]float64, error) {
		model, err := detector.Load(path)
		if err != nil {
			return nil, err
		}
		result, err := run.Score(ctx, model, test)
		if err != nil {
			return nil, err
		}
		return []float64{result.MAP}, nil
	})
	if err != nil {
		return 0, err
	}
	return ap[0], nil
}
