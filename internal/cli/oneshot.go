package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/oneshot"
)

func init() {
	register(func(a *app) *cobra.Command {
		return group("oneshot", "Recognise and draw a new class from a few examples", a.oneshotTrainCommand(), a.oneshotClassifyCommand(), a.oneshotGenerateCommand(), a.oneshotEvalCommand())
	})
	inspectors["oneshot"] = func(a *app, path, out string) (inspection, error) {
		m, err := oneshot.Load(path)
		if err != nil {
			return inspection{}, err
		}
		if out != "" {
			err = a.drawTreeInto(out, func() error { return pictures.OneShot(context.Background(), m, out) })
		}
		return inspection{about: "method " + m.Method()}, err
	}
}

// learningFlags are shared by the commands that fit few-shot methods.
type learningFlags struct {
	data       exampleFlags
	options    oneshot.Options
	out        string
	unlabelled []string
}

func (f *learningFlags) register(flags *pflag.FlagSet, prefer string) {
	f.data.register(flags, prefer)
	descriptorFlag(flags, &f.options.Descriptor)
	flags.IntVar(&f.options.PerClass, "per-class", 0, "read at most `N` training items of each class (default all)")
	deep := &f.options.Deep
	flags.StringArrayVar(&f.unlabelled, "unlabelled-items", nil, "let the items in `PATH` join a Boltzmann machine's training")
	flags.IntSliceVar(&deep.Hidden, "hidden", nil, "the `SIZES` of a machine's binary layers (default 500, for clips 200)")
	flags.IntVar(&deep.Features, "features", 0, "the `K` features of its top layer (default as many as the layer below has units)")
	flags.IntVar(&deep.Words, "words", 0, "the `M` words that an item draws from them (default 100, for clips 50)")
	flags.IntVar(&deep.Epochs, "epochs", 0, "train each layer for `N` epochs, and the machine for a quarter of that (default by the data)")
	flags.IntVar(&deep.Topics, "most-topics", 200, "infer at most `N` topics")
	flags.IntVar(&deep.Sweeps, "sweeps", 0, "sample the topics for `N` sweeps (default 100, for clips 50)")
	flags.IntVar(&deep.Tuning, "tuning", 0, "tune the machine under the topics for `N` passes, or -1 for none (default 2, for clips none)")
}

func (a *app) oneshotOptions(options oneshot.Options, m *meter) oneshot.Options {
	options.Seed, options.Jobs, options.Progress, options.Unreadable = a.seed, a.jobs, m.stages, a.skipUnreadable
	return options
}

// checkMethods refuses a name that is no method, with or without a descriptor after it.
func checkMethods(names ...string) error {
	for _, name := range names {
		known := newOneOf(oneshot.Methods()...)
		if method, _, _ := strings.Cut(name, ":"); known.Set(method) != nil || known.value != method {
			return usagef("there is no method %q; use one of %s", method, strings.Join(known.words, ", "))
		}
	}
	return nil
}

func (a *app) oneshotTrainCommand() *cobra.Command {
	var f learningFlags
	var method string
	cmd := &cobra.Command{
		Use:     "train --dataset D --out RUN",
		Short:   "Learn from known classes how classes vary",
		Example: "  hdet oneshot train --dataset omniglot --out runs/characters",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.oneshotTrain(cmd, method, &f) },
	}
	f.register(cmd.Flags(), "train")
	cmd.Flags().StringVar(&method, "method", "normal-gamma", "the `METHOD`: "+strings.Join(oneshot.Methods(), ", "))
	cmd.Flags().BoolVar(&f.options.Deep.Resume, "resume", false, "go on from the checkpoint of a Boltzmann machine")
	cmd.Flags().StringVar(&f.out, "out", "", "the `RUN` folder")
	return cmd
}

// treeSummary is the JSON of a command that learns a tree of classes.
type treeSummary struct {
	Model   string     `json:"model"`
	Classes []string   `json:"classes"`
	Groups  [][]string `json:"groups"`
}

func (a *app) oneshotTrain(cmd *cobra.Command, method string, f *learningFlags) error {
	if err := checkMethods(method); err != nil {
		return err
	}
	set, err := a.openExamples(cmd.Context(), f.data)
	if err != nil {
		return err
	}
	if f.options.Unlabelled, err = a.findItems(cmd.Context(), f.unlabelled); err != nil {
		return err
	}
	return a.inRun(cmd, f.out, set.Path, f.options.Deep.Resume, func(run *runFolder) error {
		f.options.Deep.Checkpoint = filepath.Join(run.dir, checkpointsName, stateName)
		meter := a.report.startMeter()
		m, err := oneshot.Train(cmd.Context(), set, method, a.oneshotOptions(f.options, meter))
		if meter.stop(); err != nil {
			return err
		}
		if err := m.Save(run.modelPath()); err != nil {
			return err
		}
		if a.json {
			return writeJSON(a.stdout, treeSummary{run.modelPath(), m.Classes(), m.Groups()})
		}
		return a.print(fmt.Sprintf("%s knows %s in %s\nmodel: %s\n", m.Method(),
			textfile.Count(len(m.Classes()), "class"), textfile.Count(len(m.Groups()), "group"), textfile.Printable(run.modelPath())))
	})
}

func loadOneshot(path string) (*oneshot.Model, error) {
	if path == "" {
		return nil, usagef("name a model with --model; `hdet oneshot train` writes one")
	}
	return oneshot.Load(modelIn(path))
}

func (a *app) oneshotClassifyCommand() *cobra.Command {
	var model, examples string
	cmd := &cobra.Command{
		Use:     "classify --model M --examples DIR ITEM...",
		Short:   "Sort items into classes that have a few examples each",
		Example: "  hdet oneshot classify --model runs/characters --examples my-letters scans",
		Args:    someArguments("the items to classify"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.oneshotClassify(cmd.Context(), model, examples, args)
		},
	}
	modelFlag(cmd.Flags(), &model)
	cmd.Flags().StringVar(&examples, "examples", "", "a `DIR` with a folder or a file for each class, named after it")
	return cmd
}

func (a *app) oneshotClassify(ctx context.Context, model, dir string, paths []string) error {
	if dir == "" {
		return usagef("name the examples with --examples")
	}
	m, err := loadOneshot(model)
	if err != nil {
		return err
	}
	examples, err := a.openExamples(ctx, exampleFlags{name: dir, prefer: "train"})
	if err != nil {
		return err
	}
	list, err := a.findItems(ctx, paths)
	if err != nil {
		return err
	}
	meter := a.report.startMeter()
	labels, err := m.Classify(ctx, examples, list, a.oneshotOptions(oneshot.Options{}, meter))
	if meter.stop(); err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, itemList[oneshot.Label]{labels})
	}
	var out strings.Builder
	for _, l := range labels {
		fmt.Fprintf(&out, "%s\t%s\t%.3f\n", textfile.Printable(l.Path), textfile.Printable(l.Class), l.Score)
	}
	return a.print(out.String())
}
