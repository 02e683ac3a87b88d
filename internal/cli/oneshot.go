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
			err = a.drawInto(out, pictures.TreeFile, func(staged string) error { return pictures.OneShot(context.Background(), m, staged) })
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
	runner     runnerFlags
}

func (f *learningFlags) register(flags *pflag.FlagSet, prefer string) {
	f.data.register(flags, prefer)
	networkDescriptorFlag(flags, &f.options.Descriptor)
	flags.IntVar(&f.options.PerClass, "per-class", 0, "read at most `N` training items of each class (default all)")
	deep := &f.options.Deep
	flags.StringArrayVar(&f.unlabelled, "unlabelled-items", nil, "let the items in `PATH` join a Boltzmann machine's training")
	flags.IntSliceVar(&deep.Hidden, "hidden", nil, "the `SIZES` of a machine's binary layers (default 500, for clips 200, for dinov2 1200)")
	flags.IntVar(&deep.Features, "features", 0, "the `K` features of its top layer (default as many as the layer below has units)")
	flags.IntVar(&deep.Words, "words", 0, "the `M` words that an item draws from them (default 100, for clips 50)")
	flags.IntVar(&deep.Epochs, "epochs", 0, "train each layer for `N` epochs, and the machine for a quarter of that (default by the data)")
	flags.IntVar(&deep.Topics, "most-topics", 200, "infer at most `N` topics")
	flags.IntVar(&deep.Sweeps, "sweeps", 0, "sample the topics for `N` sweeps (default 100, for clips 50)")
	flags.IntVar(&deep.Tuning, "tuning", 0, "tune the machine under the topics for `N` passes, or -1 for none (default 2, for clips none)")
}

func (a *app) oneshotOptions(options oneshot.Options, m *meter) oneshot.Options {
	options.Seed, options.Jobs, options.Progress, options.Unreadable = a.seed, a.jobs, m.stages, a.skipUnreadable
	options.Warn = a.report.warn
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

// prepareMethods checks some methods, and readies their descriptors.
func (a *app) prepareMethods(ctx context.Context, f *learningFlags, names ...string) error {
	if err := checkMethods(names...); err != nil {
		return err
	}
	descriptors := []string{f.options.Descriptor}
	for _, name := range names {
		_, own, _ := strings.Cut(name, ":")
		descriptors = append(descriptors, own)
	}
	return a.prepareDescriptors(ctx, descriptors...)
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
	f.runner.register(cmd.Flags())
	return cmd
}

// treeSummary is the JSON of a command that learns a tree of classes.
type treeSummary struct {
	Model   string     `json:"model"`
	Classes []string   `json:"classes"`
	Groups  [][]string `json:"groups"`
}

func (a *app) oneshotTrain(cmd *cobra.Command, method string, f *learningFlags) error {
	if err := f.runner.check(cmd.Flags()); err != nil {
		return err
	}
	if err := a.prepareMethods(cmd.Context(), f, method); err != nil {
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
		var m *oneshot.Model
		f.runner.resume, f.options.Deep.Resume = run.resume, run.resume
		if err := a.onRunner(cmd.Context(), &f.runner, filepath.Join(run.dir, jobsName), func(ctx context.Context) (err error) {
			meter := a.report.startMeter()
			defer meter.stop()
			m, err = oneshot.Train(ctx, set, method, a.oneshotOptions(f.options, meter))
			return err
		}); err != nil {
			return err
		}
		a.adviseNetwork(f.options.Descriptor, m.Descriptor(), "")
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
