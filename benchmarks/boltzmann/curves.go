package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/atomicfile"
)

var (
	longest = flag.Float64("longest", 900, "the processor seconds of the longest training of curves")
	seeds   = flag.Uint64("seeds", 3, "the seeds of each point of curves")
	rate    = flag.Float64("rate", 0, "the first learning rate of curves, in place of the default")
	sets    = flag.String("sets", "mnist,omniglot", "the data sets of curves")
	chosen  = flag.String("samplers", "gibbs,cast,transitions", "the samplers of curves; cast-tuned and transitions-tuned tune a ladder of five levels")
	quick   = flag.Bool("quick", false, "try curves out on 300 items, with a short annealing")
)

func init() { benchmarks["curves"] = curves }

// A contender is a sampler, and any acceptance that its ladder is tuned to.
type contender struct {
	name       string
	sampler    temper.Options
	acceptance float64
}

var contenders = []contender{
	{"gibbs", temper.Options{}, 0},
	{"cast", temper.Options{Kind: temper.CAST}, 0},
	{"cast-tuned", temper.Options{Kind: temper.CAST, Levels: 5}, 0.6},
	{"transitions", temper.Options{Kind: temper.Transitions}, 0},
	{"transitions-tuned", temper.Options{Kind: temper.Transitions, Levels: 5}, 0.3},
}

// A point is one finished training.
type point struct {
	Epochs     int            `json:"epochs"`
	Seconds    float64        `json:"seconds"`
	Likelihood dbm.Likelihood `json:"likelihood"`
	Sampler    temper.Stats   `json:"sampler"`
}

// kept returns the point in a file, or else measures it and writes the file.
func kept(path string, measure func() (point, error)) (p point, _ error) {
	text, err := os.ReadFile(path)
	if err == nil {
		return p, json.Unmarshal(text, &p)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}
	if p, err = measure(); err != nil {
		return p, err
	}
	return p, atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(p) })
}

func (c contender) measure(ctx context.Context, train, test *dataset.Examples, epochs int, seed uint64) (p point, _ error) {
	m, seconds, err := timeTraining(ctx, train, dbm.Options{Work: dbm.Work{Seed: seed}, Epochs: epochs, Rate: *rate, Sampler: c.sampler, Acceptance: c.acceptance})
	if err != nil {
		return p, err
	}
	p = point{Epochs: epochs, Seconds: seconds, Sampler: m.Curves()[epochs-1].Sampler}
	if test != nil {
		p.Likelihood, err = m.LogLikelihood(ctx, test.Items, dbm.LikelihoodOptions{Steps: map[bool]int{true: 20}[*quick]})
	}
	return p, err
}

// curves gives test log-likelihood against processor time, for an RBM of 500 units under each sampler.
// The rate falls to 0 over a training, so each budget is a training of its own, of as many epochs as
// the pace of the one before allows. Each finished one is kept, so a stopped run goes on.
func curves(ctx context.Context) error {
	fmt.Println("| Set | Sampler | Seed | Epochs | Seconds | Log-likelihood | Acceptance | Lowest beta |\n|---|---|---|---|---|---|---|---|")
	for name := range strings.SplitSeq(*sets, ",") {
		train, errTrain := dataset.OpenExamples(ctx, name, dataset.Options{Split: "train"})
		test, errTest := dataset.OpenExamples(ctx, name, dataset.Options{Split: "test"})
		if err := errors.Join(errTrain, errTest); err != nil {
			return err
		}
		if *quick {
			train.Items, test.Items = train.Items[:300], test.Items[:300]
		}
		for seed := range *seeds {
			for _, c := range contenders {
				if !slices.Contains(strings.Split(*chosen, ","), c.name) {
					continue
				}
				if err := c.curve(ctx, name, train, test, seed); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c contender) curve(ctx context.Context, name string, train, test *dataset.Examples, seed uint64) error {
	file := func(budget float64) string {
		return filepath.Join(*out, fmt.Sprintf("curve-%s-%d-%s-rate%g-seed%d-%gs.json", name, len(train.Items), c.name, *rate, seed, budget))
	}
	p, err := kept(file(0), func() (point, error) { return c.measure(ctx, train, nil, 1, seed) })
	for _, budget := range []float64{*longest / 36, *longest / 12, *longest} {
		if err != nil {
			break
		}
		epochs := int(math.Ceil(budget * float64(p.Epochs) / p.Seconds))
		if p, err = kept(file(budget), func() (point, error) { return c.measure(ctx, train, test, epochs, seed) }); err == nil {
			fmt.Printf("| %s | %s | %d | %d | %.0f | %.2f ± %.2f | %.2f | %.3f |\n",
				name, c.name, seed, p.Epochs, p.Seconds, p.Likelihood.Mean, p.Likelihood.Error, p.Sampler.Acceptance, p.Sampler.Betas[len(p.Sampler.Betas)-1])
		}
	}
	return err
}
