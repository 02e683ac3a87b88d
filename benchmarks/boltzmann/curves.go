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
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/webpage"
)

var (
	longest = flag.Float64("longest", 900, "the processor seconds of the longest training of curves")
	seeds   = flag.Uint64("seeds", 3, "the seeds of each figure of curves and modes")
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
	{"gibbs", temper.Options{Kind: temper.Gibbs}, 0},
	{"cast", temper.Options{Kind: temper.CAST}, 0},
	{"cast-tuned", temper.Options{Kind: temper.CAST, Levels: 5}, 0.6},
	{"transitions", temper.Options{Kind: temper.Transitions}, 0},
	{"transitions-tuned", temper.Options{Kind: temper.Transitions, Levels: 5}, 0.3},
}

// budgets are shares of the longest training. A machine that has learned little needs less annealing.
var budgets = []struct {
	share     float64
	annealing int
}{{1.0 / 60, 5000}, {1.0 / 15, 5000}, {1, 20000}}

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

// A trial is a contender on one set.
type trial struct {
	contender
	set         string
	train, test *dataset.Examples
}

// measure trains for some epochs, and scores the result by an annealing of so many steps, if any.
func (t trial) measure(ctx context.Context, name string, epochs, annealing int, seed uint64) (point, error) {
	path := filepath.Join(*out, fmt.Sprintf("curve-%s-%d-%s-rate%g-seed%d-%s.json", t.set, len(t.train.Items), t.name, *rate, seed, name))
	return kept(path, func() (p point, _ error) {
		m, seconds, err := timeTraining(ctx, t.train, dbm.Options{Work: dbm.Work{Seed: seed}, Epochs: epochs, Rate: *rate, Sampler: t.sampler, Acceptance: t.acceptance})
		if err != nil {
			return p, err
		}
		if p = (point{Epochs: epochs, Seconds: seconds, Sampler: m.Curves()[epochs-1].Sampler}); annealing == 0 {
			return p, nil
		}
		p.Likelihood, err = m.LogLikelihood(ctx, t.test.Items, dbm.LikelihoodOptions{Steps: annealing})
		return p, err
	})
}

// at returns the point of one budget. The first seed takes its pace from the budget before, and the
// others take theirs from the first. All have time to spare, since a machine's pace drifts.
func (t trial) at(ctx context.Context, budget int, seed uint64) (point, error) {
	const spare = 1.08
	if budget < 0 {
		return t.measure(ctx, "pace", 1, 0, 0)
	}
	before := budget
	if seed == 0 {
		before--
	}
	pace, err := t.at(ctx, before, 0)
	if err != nil {
		return pace, err
	}
	seconds, annealing := *longest*budgets[budget].share, budgets[budget].annealing
	if *quick {
		annealing = 20
	}
	return t.measure(ctx, fmt.Sprintf("%.3gs", seconds), max(1, int(math.Round(spare*seconds*float64(pace.Epochs)/pace.Seconds))), annealing, seed)
}

// curves gives test log-likelihood against processor time, for an RBM of 500 units under each sampler.
// The rate falls to 0 over a training, so each budget is a training of its own. Each finished one is
// kept, so a stopped run goes on.
func curves(ctx context.Context) error {
	var trials []trial
	var plots webpage.Plots
	for name := range strings.SplitSeq(*sets, ",") {
		train, errTrain := dataset.OpenExamples(ctx, name, dataset.Options{Split: "train"})
		test, errTest := dataset.OpenExamples(ctx, name, dataset.Options{Split: "test"})
		if err := errors.Join(errTrain, errTest); err != nil {
			return err
		}
		if *quick {
			train.Items, test.Items = train.Items[:300], test.Items[:300]
		}
		for _, c := range contenders {
			if slices.Contains(strings.Split(*chosen, ","), c.name) {
				trials = append(trials, trial{c, name, train, test})
			}
		}
	}
	for _, t := range trials {
		curve, err := t.curve(ctx)
		if err != nil {
			return err
		}
		if len(plots) == 0 || plots[len(plots)-1].Title != t.set {
			plots = append(plots, webpage.Plot{
				Name: "samplers-" + t.set, Title: t.set,
				X: webpage.Axis{Label: "Training, seconds of processor time", Min: *longest / 90, Max: *longest * 1.5, Log: true},
				Y: webpage.Axis{Label: "Test log-likelihood", Min: math.Inf(1), Max: math.Inf(-1)},
			})
		}
		plot := &plots[len(plots)-1]
		plot.Series = append(plot.Series, webpage.Series{Name: t.name, Points: curve, Style: webpage.LineAndDots})
		for _, p := range curve {
			plot.Y.Min, plot.Y.Max = min(plot.Y.Min, math.Floor(p.Y-1)), max(plot.Y.Max, math.Ceil(p.Y+1))
		}
	}
	page := webpage.Page{Title: "Learning with each sampler", Sections: []webpage.Section{{Title: "Means over the seeds", Blocks: []webpage.Block{plots}}}}
	return page.Write(*out)
}

// curve prints each budget's trainings, and returns their mean times and log-likelihoods.
func (t trial) curve(ctx context.Context) (eval.Curve, error) {
	curve := make(eval.Curve, len(budgets))
	for budget := range budgets {
		for seed := range *seeds {
			p, err := t.at(ctx, budget, seed)
			if err != nil {
				return nil, err
			}
			curve[budget].X += p.Seconds / float64(*seeds)
			curve[budget].Y += p.Likelihood.Mean / float64(*seeds)
			fmt.Printf("%-8s %-17s seed %d, %4d epochs in %4.0f s: %.2f ± %.2f, acceptance %.2f down to beta %.3f\n",
				t.set, t.name, seed, p.Epochs, p.Seconds, p.Likelihood.Mean, p.Likelihood.Error, p.Sampler.Acceptance, slices.Min(p.Sampler.Betas))
		}
	}
	return curve, nil
}
