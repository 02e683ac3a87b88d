package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).trainCommand) }

type trainFlags struct {
	data                dataFlags
	out, tree, features string
	cells               int
	prior, mirror, turn oneOf
	parts               partCount
	runner              runnerFlags
	unlabelled          unlabelledFlag
	compact             bool
	classes             []string
	maxClasses          int
	memory              byteSize
}

func (a *app) trainCommand() *cobra.Command {
	f := trainFlags{prior: newOneOf("tree", "flat", "none"), mirror: newOneOf("auto", "always", "never"), turn: newOneOf("auto", "always", "never"), memory: defaultMemory}
	cmd := &cobra.Command{
		Use:   "train --dataset D",
		Short: "Train one detector for all classes of a data set",
		Long: "Train one detector for all classes of a data set, and write RUN/model.hdet.\n" +
			"Template shapes, scales and the tree of classes are chosen from the data.",
		Example: "  hdet train --dataset photos --out run\n  hdet train --dataset photos --features dinov2\n  hdet train --dataset sun --root ~/data --runner slurm --slurm-partition short",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.train(cmd, &f) },
	}
	flags := cmd.Flags()
	f.data.register(flags, "train")
	flags.StringVar(&f.out, "out", "", "the `RUN` folder (default runs/NAME, after the data set)")
	flags.StringVar(&f.features, "features", "hog", "the features `F`: hog; a network ("+strings.Join(backbone.Names(), ", ")+", or its folder), which is downloaded; or auto, to try hog and dinov2")
	flags.IntVar(&f.cells, "cells", 0, "divide each photo into `N` cells for the network (default by the sizes of the boxes)")
	flags.Var(&f.prior, "prior", "what classes share: their group's weights, one set for all, or nothing")
	flags.StringVar(&f.tree, "tree", "", "a YAML or JSON `FILE` of your own groups, in place of learned ones")
	flags.StringSliceVar(&f.classes, "classes", nil, "train only the classes `a,b`")
	flags.IntVar(&f.maxClasses, "max-classes", 0, "train only the `N` classes with the most boxes, unless --classes is given")
	flags.Var(&f.mirror, "mirror", "for hog, whether an object's mirror image is of the same class")
	flags.Var(&f.turn, "turn", "for hog, whether to learn from turned and tilted copies of the photos too")
	flags.Var(&f.parts, "parts", "for hog, the number of deformable parts, or auto to keep 8 if they pay")
	flags.BoolVar(&f.compact, "compact", false, "write a much smaller model, to which classes cannot be added")
	flags.BoolVar(&f.runner.resume, "resume", false, "go on from the checkpoints in the run folder")
	flags.Var(&f.memory, "memory", "the memory budget")
	f.unlabelled.register(flags)
	f.runner.register(flags)
	return cmd
}

func (a *app) trainOptions(f *trainFlags) (train.Options, error) {
	opts := train.Options{
		Prior: train.Prior(f.prior.value), Mirror: train.Mirror(f.mirror.value), Classes: classNames(f.classes),
		Turn: train.Turn(f.turn.value), Parts: int(f.parts), Compact: f.compact, Resume: f.runner.resume,
		Features: f.features, Cells: f.cells, Memory: int64(f.memory), CrossValidate: true, Seed: a.seed, Jobs: a.jobs,
	}
	switch {
	case f.cells < 0 || f.cells > backbone.MaxCells:
		return opts, usagef("--cells is outside the limits of 1 to 16,384")
	case f.cells > 0 && f.features == "hog":
		return opts, usagef("--cells is for a network; give --features dinov2 or auto")
	case f.maxClasses < 0:
		return opts, usagef("--max-classes cannot be negative")
	case f.memory < leastMemory:
		return opts, usagef("--memory %s is too small; give at least %s", &f.memory, new(byteSize(leastMemory)))
	case f.tree == "":
		return opts, nil
	case f.prior.value != "tree":
		return opts, usagef("--tree gives groups, which --prior %s does not use", f.prior.value)
	}
	var err error
	opts.Tree, err = readTree(f.tree)
	return opts, err
}

// trainSummary is the JSON of `hdet train`.
type trainSummary struct {
	Model     string       `json:"model"`
	Features  string       `json:"features"`
	Classes   []string     `json:"classes"`
	Groups    [][]string   `json:"groups"`
	Threshold float64      `json:"threshold"`
	HeldOut   *eval.Result `json:"held_out"`
	Seconds   float64      `json:"seconds"`
	Warnings  []string     `json:"warnings"`
}

func (a *app) train(cmd *cobra.Command, f *trainFlags) (err error) {
	start := time.Now()
	opts, err := a.trainOptions(f)
	if err = cmp.Or(err, f.runner.check(cmd.Flags())); err != nil {
		return err
	}
	d, err := a.openData(cmd.Context(), &f.data)
	if err != nil {
		return err
	}
	if opts.Unlabelled, err = a.unlabelledPhotos(cmd.Context(), f.unlabelled); err != nil {
		return err
	}
	out := cmp.Or(f.out, filepath.Join("runs", withoutExt(d.Name)))
	if f.out == "" && within(out, d.Path) {
		return usagef("the run folder %s would lie inside the data set; name another with --out", out)
	}
	if err := checkOutside(out, d.Path); err != nil {
		return err
	}
	config, err := resolvedConfig(cmd)
	if err != nil {
		return err
	}
	if exists(out) { // refuse it before a network is downloaded
		if _, err := a.claimRun(out, config, f.runner.resume); err != nil {
			return err
		}
	}
	if network := f.features; network != "hog" {
		if network == "auto" {
			network = "dinov2"
		}
		if _, err := a.openBackbone(cmd.Context(), network, backbone.Options{Download: true}); err != nil {
			return err
		}
	}
	run, err := a.openRun(out, config, f.runner.resume)
	if err != nil {
		return err
	}
	defer func() { err = run.close(err) }()
	opts.Resume, f.runner.resume = run.resume, run.resume

	a.summariseData(d)
	if len(opts.Classes) == 0 {
		if opts.Classes = mostFrequent(d, f.maxClasses); opts.Classes != nil {
			a.report.note("keeping the " + textfile.Count(len(opts.Classes), "class") + " with the most boxes")
		}
	}
	opts.Checkpoints = filepath.Join(out, checkpointsName)
	var result *train.Result
	if err := a.onRunner(cmd.Context(), &f.runner, filepath.Join(out, jobsName), func(ctx context.Context) (err error) {
		result, err = a.fit(ctx, d, opts, run.modelPath())
		return err
	}); err != nil {
		return err
	}
	if err := run.writeConfig(); err != nil {
		return err
	}
	m := result.Model
	summary := trainSummary{
		Model: run.modelPath(), Features: m.Features(), Classes: m.Classes(), Groups: m.Groups(), Threshold: m.Threshold(),
		HeldOut: result.HeldOut, Seconds: time.Since(start).Seconds(), Warnings: append([]string{}, result.Warnings...),
	}
	a.report.log.Info("done", "summary", summary)
	if a.json {
		return writeJSON(a.stdout, summary)
	}
	return a.print(describeTraining(summary, result))
}

// fit trains with a meter, reports what went wrong on the way, and saves the model.
func (a *app) fit(ctx context.Context, d *dataset.Dataset, opts train.Options, path string) (*train.Result, error) {
	defer limitHeap(cmp.Or(opts.Memory, defaultMemory))()
	meter := a.report.startMeter()
	defer meter.stop()
	warned := map[string]bool{}
	opts.Progress = func(p train.Progress) {
		switch {
		case p.Note != "":
			a.report.note(p.Note)
		case p.Warning != "":
			a.report.warn(p.Warning)
			warned[p.Warning] = true
		default:
			meter.update(p.Stage, p.Done, p.Total, p.Fraction)
		}
	}
	result, err := train.Train(ctx, d, opts)
	if err != nil {
		if ctx.Err() != nil && opts.Checkpoints != "" {
			a.report.note("to go on from here, repeat the command with --resume")
		}
		return nil, err
	}
	for _, err := range result.Unreadable {
		a.report.unreadable(err.Error())
	}
	for _, warning := range result.Warnings {
		if !warned[warning] { // it comes from before the run was resumed
			a.report.warn(warning)
		}
	}
	return result, result.Model.Save(path)
}

// mostFrequent returns the n classes with the most boxes, ties going by name, or
// nil if n is 0 or leaves none out.
func mostFrequent(d *dataset.Dataset, n int) []string {
	counts := d.Counts()
	var order []int
	for c, count := range counts {
		if count > 0 {
			order = append(order, c)
		}
	}
	if n == 0 || len(order) <= n {
		return nil
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(d.Classes[a], d.Classes[b])) })
	names := make([]string, n)
	for i := range names {
		names[i] = d.Classes[order[i]]
	}
	return names
}

func describeTraining(s trainSummary, result *train.Result) string {
	var out strings.Builder
	fmt.Fprintf(&out, "trained %s in %s in %s\n", textfile.Count(len(s.Classes), "class"), textfile.Count(len(s.Groups), "group"),
		roughly(time.Duration(s.Seconds*float64(time.Second))))
	if s.HeldOut == nil {
		out.WriteString("held-out AP: not measured, as there are too few images; run `hdet eval` on others\n")
	} else {
		fmt.Fprintf(&out, "held-out mean AP (%s, IoU 0.5): %.3f over %s in %s", s.HeldOut.Protocol, s.HeldOut.MAP,
			textfile.Count(len(s.HeldOut.Classes), "class"), textfile.Count(result.HeldOutImages, "image"))
		if result.CrossValidated {
			out.WriteString(", by cross-validation")
		}
		fmt.Fprintf(&out, "\n95%% interval: %s\n", s.HeldOut.Interval)
	}
	fmt.Fprintf(&out, "suggested threshold: %.2f\nmodel: %s\n", s.Threshold, textfile.Printable(s.Model))
	return out.String()
}
