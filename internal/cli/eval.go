package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/eval/report"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).evalCommand) }

const reportName = "report.html"

// quickIntervals is the most detections for which intervals cost too little to be worth asking for.
const quickIntervals = 100_000

type evalFlags struct {
	data                          dataFlags
	runner                        runnerFlags
	sources                       []*source
	network                       networkFlag
	out                           string
	protocol, intervals           oneOf
	threshold                     probability
	exact, knownOnly, skipUnknown bool
}

func (a *app) evalCommand() *cobra.Command {
	f := evalFlags{protocol: newOneOf(string(eval.VOC12), string(eval.VOC07), string(eval.COCO)), intervals: newOneOf("auto", "always", "never")}
	cmd := &cobra.Command{
		Use:   "eval (--model M | --results FILE)... --dataset D",
		Short: "Measure average precision on a data set, and report the mistakes",
		Long: "Measure the average precision of a model, or of any detector's COCO results, by class and\n" +
			"on average. Even weak detections are kept, as the measure requires. Given several models\n" +
			"or results, compare each with the first.",
		Example: "  hdet eval --model run --dataset photos --out report\n  hdet eval --results old.json --model run --dataset photos --protocol coco",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A run on the command line replaces those of the settings, of either kind.
			if model, results := cmd.Flags().Changed("model"), cmd.Flags().Changed("results"); model != results {
				f.sources = slices.DeleteFunc(f.sources, func(s *source) bool { return s.isModel != model })
			}
			if err := f.runner.check(cmd.Flags()); err != nil {
				return err
			}
			return a.eval(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	f.data.register(flags, "test")
	flags.Var(sourceFlag{&f.sources, true}, "model", "a model `M`: its file, its run folder, or everyday")
	flags.Var(sourceFlag{&f.sources, false}, "results", "a `FILE` of COCO results")
	flags.StringVar(&f.out, "out", "", "also write report.html, plots, metrics and predictions into `DIR`")
	flags.Var(&f.protocol, "protocol", "VOC's area under the curve, its mean at 11 points, or COCO's twelve figures")
	flags.Var(&f.intervals, "intervals", "whether to bootstrap; auto skips it for a lone run of over 100,000 detections without --out")
	flags.Var(&f.threshold, "threshold", "the score at which the report counts mistakes (default the model's suggestion, else the best)")
	flags.BoolVar(&f.exact, "exact", false, exactUsage)
	flags.BoolVar(&f.knownOnly, "known-only", false, "leave out classes that a model lacks, which otherwise score 0")
	flags.BoolVar(&f.skipUnknown, "skip-unknown", false, "leave out results whose picture or class is not in the set")
	f.network.register(flags)
	f.runner.registerWithFolder(flags)
	return cmd
}

func (a *app) eval(ctx context.Context, f *evalFlags) error {
	if f.data.name == "" {
		return usagef("name a data set with --dataset")
	}
	if err := a.loadModels(ctx, f); err != nil {
		return err
	}
	d, err := a.openData(ctx, &f.data)
	if err != nil {
		return err
	}
	if f.out != "" {
		if err := checkOutside(f.out, d.Path); err != nil {
			return err
		}
		if err := a.checkReportFree(f.out); err != nil {
			return err
		}
	}
	if err := f.runner.checkOutside(d.Path); err != nil {
		return err
	}
	a.describeData(d)
	words := []string{"eval", d.Path, d.Split, f.out, f.protocol.value, fmt.Sprint(f.exact)}
	for _, s := range f.sources {
		words = append(words, s.path)
	}
	return a.onSharedRunner(ctx, &f.runner, words, func(ctx context.Context) error { return a.measure(ctx, f, d) })
}

// measure scores the runs on a set, and prints or writes the result.
func (a *app) measure(ctx context.Context, f *evalFlags, d *dataset.Dataset) error {
	runs, opts, err := a.gatherRuns(ctx, f, d)
	if err != nil {
		return err
	}
	detections := 0
	for _, found := range runs[0].Found {
		detections += len(found)
	}
	if opts.NoIntervals = f.intervals.value == "never"; f.intervals.value == "auto" && f.out == "" && len(runs) == 1 && detections > quickIntervals {
		opts.NoIntervals = true
		a.report.note("leaving out the intervals, which take a while for so many detections; --intervals always gives them")
	}
	e, err := report.Measure(ctx, d, runs, opts)
	if err != nil {
		return err
	}
	if f.out != "" {
		if err := e.Write(ctx, f.out); err != nil {
			return err
		}
		a.report.note("wrote " + filepath.Join(f.out, reportName))
	}
	if a.json {
		return e.WriteJSON(a.stdout)
	}
	return a.printMetrics(e.Metrics, runs)
}

// checkReportFree fails if dir is a file, or holds an earlier report and --force was not given.
func (a *app) checkReportFree(dir string) error {
	if !isFolder(dir) {
		return a.checkFolderFree(dir)
	}
	for _, name := range []string{reportName, "metrics.json", "metrics.csv", "predictions.json"} {
		if err := a.checkFree(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// printMetrics prints each run's table, and then the runs side by side.
func (a *app) printMetrics(metrics []report.Metrics, runs []report.Run) error {
	// The rare classes are the same for all runs: those of the first that knows its training boxes.
	var counted report.Run
	if i := slices.IndexFunc(runs, knowsCounts); i >= 0 {
		counted = runs[i]
	}
	if len(metrics) == 1 {
		return metrics[0].WriteTable(a.stdout, counted.Classes, counted.Counts)
	}
	var out strings.Builder
	for _, m := range metrics {
		out.WriteString(textfile.Printable(m.Name) + "\n")
		if err := m.WriteTable(&out, counted.Classes, counted.Counts); err != nil {
			return err
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "%13s  %25s  run\n", "mean AP "+string(metrics[0].Protocol), "gain (95% interval)")
	for i, m := range metrics {
		gain := ""
		if m.Gain != nil {
			gain = m.Gain.String()
		} else if i > 0 {
			gain = fmt.Sprintf("%+.3f", m.MAP-metrics[0].MAP)
		}
		fmt.Fprintf(&out, "%13.3f  %25s  %s\n", m.MAP, gain, textfile.Printable(m.Name))
	}
	return a.print(out.String())
}

func knowsCounts(r report.Run) bool {
	return slices.ContainsFunc(r.Counts, func(n int) bool { return n > 0 })
}
