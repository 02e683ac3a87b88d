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
	data                   dataFlags
	runner                 runnerFlags
	sources                []*source
	network                networkFlag
	out                    string
	protocol, intervals    oneOf
	threshold              probability
	effort                 effortFlags
	knownOnly, skipUnknown bool
	iou                    probability
	maxDetections          int
	names                  string
	imageIDs               oneOf
}

func (a *app) evalCommand() *cobra.Command {
	f := evalFlags{
		protocol:  newOneOf(string(eval.VOC12), string(eval.VOC07), string(eval.COCO), string(eval.LVIS)),
		intervals: newOneOf("auto", "always", "never"), imageIDs: newOneOf("auto", "ids", "names"),
	}
	cmd := &cobra.Command{
		Use:   "eval (--model M | --results FILE)... --dataset D",
		Short: "Measure average precision on a data set, and report the mistakes",
		Long: "Measure the average precision of a model, or of any detector's COCO or YOLO results, by class and\n" +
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
	flags.Var(sourceFlag{&f.sources, false}, "results", "a `FILE` of COCO results, or a folder of YOLO's text files with scores")
	flags.StringVar(&f.names, "names", "", "a data.yaml or a list of classes, the `FILE` that names the results' class numbers from 0")
	flags.Var(&f.imageIDs, "image-ids", "whether numbers in the results' image_id are the set's ids, or the names of files")
	flags.Var(&f.iou, "iou", "the least overlap of a hit (default the protocol's)")
	flags.IntVar(&f.maxDetections, "max-detections", 0, "count the best `N` in a picture, under coco for each class (default 100 for coco, 300 for lvis, else all)")
	flags.StringVar(&f.out, "out", "", "also write report.html, plots, metrics and predictions into `DIR`")
	flags.Var(&f.protocol, "protocol", "VOC's area under the curve, its mean at 11 points, COCO's twelve figures, or LVIS's thirteen")
	flags.Var(&f.intervals, "intervals", "whether to bootstrap; auto skips it for a lone run of over 100,000 detections without --out")
	flags.Var(&f.threshold, "threshold", "the score at which the report counts mistakes (default the model's suggestion, else the best)")
	f.effort.register(flags)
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
	if f.iou.given && f.iou.value == 0 || f.maxDetections < 0 {
		return usagef("--iou and --max-detections must be above 0")
	}
	if err := f.effort.check(); err != nil {
		return err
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
		if err := a.prepareFolder(f.out, reportName, "metrics.json", "metrics.csv", "predictions.json"); err != nil {
			return err
		}
	}
	if err := f.runner.checkOutside(d.Path); err != nil {
		return err
	}
	a.describeData(d)
	words := []string{"eval", d.Path, d.Split, f.out, f.protocol.value, f.effort.word()}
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
	if m := e.Metrics[0]; m.Overfull > 0 {
		a.report.warn(fmt.Sprintf("the limit of %d detections holds the figures down, since there are more boxes in %s; raise it with --max-detections", m.Limit(), textfile.Count(m.Overfull, "picture")))
	}
	if opts.Protocol != eval.LVIS && d.Frequency(d.Classes[0]) != "" {
		a.report.note("--protocol lvis gives this set's own figures, for rare, common and frequent classes")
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

// printMetrics prints each run's table, and then the runs side by side.
func (a *app) printMetrics(metrics []report.Metrics, runs []report.Run) error {
	// A run that does not know its training boxes shows those of the first that does.
	var counted report.Run
	if i := slices.IndexFunc(runs, knowsCounts); i >= 0 {
		counted = runs[i]
	}
	if len(metrics) == 1 {
		return metrics[0].WriteTable(a.stdout, counted.Classes, counted.Counts)
	}
	var out strings.Builder
	for i, m := range metrics {
		out.WriteString(textfile.Printable(m.Name) + "\n")
		own := counted
		if knowsCounts(runs[i]) {
			own = runs[i]
		}
		if err := m.WriteTable(&out, own.Classes, own.Counts); err != nil {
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
