package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() {
	register(func(a *app) *cobra.Command {
		return group("dbm", "Train and use deep Boltzmann machines", a.dbmTrainCommand(), a.dbmSampleCommand(), a.dbmLoglikCommand(), a.dbmEncodeCommand())
	})
	inspectors["dbm"] = func(a *app, path, out string) (inspection, error) {
		m, err := dbm.Load(path)
		if err != nil {
			return inspection{}, err
		}
		if out != "" {
			err = a.drawInto(out, reportName, func(staged string) error { return pictures.Machine(m, describeMachine(m), staged) })
		}
		return inspection{about: describeMachine(m)}, err
	}
}

func describeMachine(m *dbm.Model) string {
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(m.Sizes()), "[]"), " ", "-")
	return fmt.Sprintf("%s units with %s input", sizes, m.Units())
}

// samplerFlags choose a sampler.
type samplerFlags struct {
	kind    oneOf
	options temper.Options
}

// register offers some kinds before the samplers. The first of all is the default.
func (f *samplerFlags) register(flags *pflag.FlagSet, kinds ...string) {
	for _, kind := range temper.Kinds() {
		kinds = append(kinds, string(kind))
	}
	f.kind = newOneOf(kinds...)
	flags.Var(&f.kind, "sampler", "how the chains move")
	flags.IntVar(&f.options.Levels, "levels", 20, "temper over `N` levels")
	flags.Float64Var(&f.options.Lowest, "lowest", 0.9, "the lowest inverse temperature `BETA`")
}

func (f *samplerFlags) resolve() (temper.Options, error) {
	if f.options.Kind = temper.Kind(strings.TrimPrefix(f.kind.value, "auto")); f.options.Levels < 2 || !(f.options.Lowest > 0 && f.options.Lowest < 1) {
		return f.options, usagef("--levels must be 2 or more, and --lowest between 0 and 1")
	}
	return f.options, nil
}

func describeSampling(s temper.Stats) string {
	if len(s.Betas) < 2 {
		return ""
	}
	text := fmt.Sprintf("%.0f%% of the tempered moves were accepted\nshare of the steps at each beta:", 100*s.Acceptance)
	for k, beta := range s.Betas {
		text += fmt.Sprintf(" %.3f: %.0f%%,", beta, 100*s.Occupancy[k])
	}
	return strings.TrimSuffix(text, ",") + "\n"
}

func (a *app) work(m *meter) dbm.Work {
	return dbm.Work{Seed: a.seed, Jobs: a.jobs, Progress: m.stages, Unreadable: a.skipUnreadable}
}

type dbmTrainFlags struct {
	data    exampleFlags
	options dbm.Options
	sampler samplerFlags
	units   oneOf
	tags    bool
	out     string
}

func (a *app) dbmTrainCommand() *cobra.Command {
	f := dbmTrainFlags{units: newOneOf("auto", "binary", "gaussian", "count")}
	cmd := &cobra.Command{
		Use:     "train --dataset D --out RUN",
		Short:   "Train a restricted or a deep Boltzmann machine",
		Long:    "Train a machine on pictures, vectors, counts or motion. One hidden layer makes an RBM. The run\nfolder also gets the learning curves and the filters.",
		Example: "  hdet dbm train --dataset mnist --hidden 500,1000 --fine-tuning 20 --out runs/digits\n  hdet dbm train --config mnist-dbm --out runs/digits",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.dbmTrain(cmd, &f) },
	}
	flags, o := cmd.Flags(), &f.options
	f.data.register(flags, "train")
	f.sampler.register(flags, "auto")
	descriptorFlag(flags, &o.Descriptor)
	flags.IntSliceVar(&o.Hidden, "hidden", []int{500}, "the `SIZES` of the hidden layers, from the bottom")
	flags.Var(&f.units, "units", "the kind of the input's units")
	flags.BoolVar(&f.tags, "tags", false, "read a set with boxes, and learn its pictures together with the classes in each")
	flags.IntVar(&o.Epochs, "epochs", 0, "train the whole machine for `N` epochs (default 30, or more for a small set)")
	flags.IntVar(&o.Pretraining, "pretraining", 0, "first train each layer of a deep machine for `N` epochs (default --epochs; -1 for none)")
	flags.IntVar(&o.FineTuning, "fine-tuning", 0, "then tune a classifier on the labels for `N` epochs")
	flags.IntVar(&o.Batch, "batch", 100, "the `N` items in a step, and persistent chains")
	flags.Float64Var(&o.Rate, "rate", 0, "the first learning `RATE` (default by the depth)")
	flags.IntVar(&o.Steps, "steps", 0, "advance the sampler `N` times for each batch (default 3 for auto and gibbs, else 1)")
	flags.Float64Var(&o.Acceptance, "acceptance", 0, "after each epoch, move the lowest beta so that this `SHARE` of tempered moves is accepted")
	flags.BoolVar(&o.Resume, "resume", false, "go on from the run folder's checkpoint")
	flags.StringVar(&f.out, "out", "", "the `RUN` folder")
	return cmd
}

// dbmSummary is the JSON of `hdet dbm train`.
type dbmSummary struct {
	Model  string      `json:"model"`
	Sizes  []int       `json:"sizes"`
	Curves []dbm.Epoch `json:"curves"`
}

func (a *app) dbmTrain(cmd *cobra.Command, f *dbmTrainFlags) (err error) {
	ctx, options := cmd.Context(), f.options
	if options.Sampler, err = f.sampler.resolve(); err != nil {
		return err
	}
	if options.Epochs < 0 || options.Batch < 1 {
		return usagef("--epochs cannot be negative, and --batch must be 1 or more")
	}
	if options.Acceptance != 0 && cmp.Or(options.Sampler.Kind, temper.Gibbs) == temper.Gibbs {
		return usagef("--acceptance needs a tempered --sampler")
	}
	options.Units, options.Checkpoint = strings.TrimPrefix(f.units.value, "auto"), filepath.Join(f.out, checkpointsName, stateName)
	var train func() (*dbm.Model, error)
	var source string
	if f.tags {
		set, err := a.openTagged(ctx, f.data)
		if err != nil {
			return err
		}
		source, train = set.Path, func() (*dbm.Model, error) { return dbm.TrainTagged(ctx, set, options) }
	} else {
		set, err := a.openExamples(ctx, f.data)
		if err != nil {
			return err
		}
		source, train = set.Path, func() (*dbm.Model, error) { return dbm.Train(ctx, set, options) }
	}
	return a.inRun(cmd, f.out, source, options.Resume, func(run *runFolder) error {
		meter := a.report.startMeter()
		options.Work, options.Resume = a.work(meter), run.resume
		m, err := train()
		if meter.stop(); errors.Is(err, dbm.ErrDiverged) {
			return fmt.Errorf("%w; the last sound epoch is kept in %s", err, options.Checkpoint)
		} else if err != nil {
			return err
		}
		// The model comes last, since it marks the run as finished. The checkpoint keeps the work until then.
		if err := atomicfile.WriteFolder(run.dir, func(staged string) error { return pictures.Machine(m, describeMachine(m), staged) }); err != nil {
			return err
		}
		if err := m.Save(run.modelPath()); err != nil {
			return err
		}
		curves := m.Curves()
		if a.json {
			return writeJSON(a.stdout, dbmSummary{run.modelPath(), m.Sizes(), curves})
		}
		return a.print(fmt.Sprintf("trained %s\n%smodel: %s\n", describeMachine(m), describeSampling(curves[len(curves)-1].Sampler), textfile.Printable(run.modelPath())))
	})
}

func (a *app) openTagged(ctx context.Context, f exampleFlags) (*dataset.Dataset, error) {
	set, err := a.openData(ctx, &dataFlags{name: f.name, root: f.root, split: f.split, prefer: f.prefer})
	if err == nil {
		a.describeData(set)
	}
	return set, err
}

func loadMachine(path string) (*dbm.Model, error) {
	if path == "" {
		return nil, usagef("name a model with --model; `hdet dbm train` writes one")
	}
	return dbm.Load(modelIn(path))
}

func modelFlag(flags *pflag.FlagSet, to *string) {
	flags.StringVar(to, "model", "", "the model `M`: its file, or its run folder")
}
