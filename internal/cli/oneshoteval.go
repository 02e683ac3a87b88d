package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/eval/report"
	"github.com/hierdet/hdet/oneshot"
)

type oneshotEvalFlags struct {
	learningFlags
	methods  []string
	protocol eval.FewShotOptions
	kind     oneOf
	runs     string
}

func (a *app) oneshotEvalCommand() *cobra.Command {
	f := oneshotEvalFlags{kind: newOneOf("auroc", "runs")}
	cmd := &cobra.Command{
		Use:   "eval --dataset D",
		Short: "Compare few-shot methods on held-out classes",
		Long: "Hold classes out of training, give each method a few examples of one, and rank its test\n" +
			"items against all others. --protocol runs takes Omniglot's official 20-way runs.",
		Example: "  hdet oneshot eval --dataset mnist --methods normal-gamma,nearest:pixels --shots 1,5 --out report",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.runner.check(cmd.Flags()); err != nil {
				return err
			}
			return a.onSharedRunner(cmd.Context(), &f.runner, []string{"oneshot", f.data.name, f.out}, func(ctx context.Context) error { return a.oneshotEval(ctx, &f) })
		},
	}
	flags := cmd.Flags()
	f.register(flags, "")
	f.runner.registerWithFolder(flags)
	flags.StringSliceVar(&f.methods, "methods", []string{"normal-gamma", "normal-gamma-flat", "nearest"}, "the methods `a,b`, each perhaps with :DESCRIPTOR, from "+strings.Join(oneshot.Methods(), ", "))
	flags.IntSliceVar(&f.protocol.Shots, "shots", []int{1, 3, 5}, "the `NUMBERS` of examples")
	flags.IntVar(&f.protocol.Draws, "draws", 10, "draw `N` sets of examples for each class")
	flags.IntVar(&f.protocol.Folds, "folds", 0, "hold the classes out in `N` parts (default one by one up to 20 classes, else 5)")
	flags.Var(&f.kind, "protocol", "what to measure")
	flags.StringVar(&f.runs, "runs", "", "the `DIR` of the official runs (default all_runs in the data set)")
	flags.StringVar(&f.out, "out", "", "also write report.html, its plots and the figures into `DIR`")
	return cmd
}

func (a *app) oneshotEval(ctx context.Context, f *oneshotEvalFlags) error {
	switch {
	case len(f.methods) == 0 || len(f.protocol.Shots) == 0 || slices.Min(f.protocol.Shots) < 1 || f.protocol.Draws < 1:
		return usagef("give at least one method, one example and one draw")
	case f.protocol.Folds < 0 || f.protocol.Folds == 1:
		return usagef("--folds must be 2 or more")
	case f.kind.value == "runs" && f.out != "":
		return usagef("--protocol runs writes no report; leave out --out")
	}
	if err := a.prepareMethods(ctx, &f.learningFlags, f.methods...); err != nil {
		return err
	}
	f.data.prefer = "train"
	train, err := a.openExamples(ctx, f.data)
	if err != nil {
		return err
	}
	if f.options.Unlabelled, err = a.findItems(ctx, f.unlabelled); err != nil {
		return err
	}
	if f.kind.value == "runs" {
		return a.oneshotRuns(ctx, train, f)
	}
	if f.out != "" {
		if err := checkOutside(f.out, train.Path); err != nil {
			return err
		}
		if err := a.prepareFolder(f.out, reportName); err != nil {
			return err
		}
	}
	var test *dataset.Examples
	if len(train.Splits) > 1 {
		f.data.prefer = "test"
		if test, err = a.openExamples(ctx, f.data); err != nil {
			return err
		}
	}
	meter := a.report.startMeter()
	f.protocol.Seed = a.seed
	result, err := oneshot.Evaluate(ctx, train, test, f.methods, f.protocol, a.oneshotOptions(f.options, meter))
	if meter.stop(); err != nil {
		return err
	}
	if f.out != "" {
		if err := report.WriteFewShot(f.out, train.Name, result); err != nil {
			return err
		}
		a.report.note("wrote " + filepath.Join(f.out, "report.html"))
	}
	if a.json {
		return writeJSON(a.stdout, result)
	}
	return a.print("Scores are normalised against the known classes, unless raw. Intervals are 95%, over classes.\n" + result.String())
}

// runsSummary is one method's part of the JSON of --protocol runs.
type runsSummary struct {
	Method string  `json:"method"`
	Error  float64 `json:"error"`
	oneshot.RunsResult
}

func (a *app) oneshotRuns(ctx context.Context, train *dataset.Examples, f *oneshotEvalFlags) error {
	dir := cmp.Or(f.runs, filepath.Join(train.Path, "all_runs"))
	if !isFolder(dir) {
		return fmt.Errorf("%s: found no folder of runs; name it with --runs", dir)
	}
	var out strings.Builder
	var all struct {
		Methods []runsSummary `json:"methods"`
	}
	meter := a.report.startMeter()
	defer meter.stop()
	options := a.oneshotOptions(f.options, meter)
	for _, method := range f.methods {
		m, err := oneshot.Train(ctx, train, method, options)
		if err != nil {
			return err
		}
		r, err := m.Runs(ctx, dir, options)
		if err != nil {
			return err
		}
		share := float64(r.Errors) / float64(max(r.Trials, 1))
		all.Methods = append(all.Methods, runsSummary{method, share, r})
		fmt.Fprintf(&out, "%s: %.2f%% error, %d of %d trials in %d runs\n", method, 100*share, r.Errors, r.Trials, r.Runs)
	}
	if meter.stop(); a.json {
		return writeJSON(a.stdout, all)
	}
	return a.print(out.String())
}
