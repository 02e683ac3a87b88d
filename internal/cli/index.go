package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/similarity"
)

func init() {
	register((*app).indexCommand)
	inspectors["index"] = func(_ *app, path, _ string) (inspection, error) {
		x, err := similarity.Load(path)
		if err != nil {
			return inspection{}, err
		}
		return inspection{about: fmt.Sprintf("%s of %s, described by %s", textfile.Count(x.Len(), "item"), x.Root(), x.Descriptor())}, nil
	}
}

type indexFlags struct {
	background, out, descriptor string
	runner                      runnerFlags
}

func (a *app) indexCommand() *cobra.Command {
	var f indexFlags
	cmd := &cobra.Command{
		Use:   "index DIR --out INDEX",
		Short: "Describe a folder once, for retrieval",
		Long: "Describe the pictures, clips or vectors in a folder. Run it again to take in added, changed\n" +
			"and removed files; --force starts afresh. What varies within a class is learned from\n" +
			"--background, or else from the folder's own class folders, or else from its clusters.\n" +
			"For photos add --descriptor dinov2, which needs no labels and can be searched by a box.",
		Example: "  hdet index photos --descriptor dinov2 --out photos.index\n  hdet index photos --background labelled-photos --out photos.index",
		Args:    oneArgument("one folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.runner.check(cmd.Flags()); err != nil {
				return err
			}
			return a.index(cmd.Context(), args[0], &f)
		},
	}
	cmd.Flags().StringVar(&f.background, "background", "", "a `DIR` with a folder for each of some classes, to learn the metrics from")
	cmd.Flags().StringVar(&f.out, "out", "", "the `INDEX` file to write or bring up to date")
	networkDescriptorFlag(cmd.Flags(), &f.descriptor)
	f.runner.registerWithFolder(cmd.Flags())
	return cmd
}

// indexSummary is the JSON of `hdet index`.
type indexSummary struct {
	Index   string             `json:"index"`
	Items   int                `json:"items"`
	Metrics similarity.Teacher `json:"metrics"`
	similarity.Changes
}

func (a *app) similarityOptions(descriptor string, m *meter) similarity.Options {
	return similarity.Options{Descriptor: descriptor, Seed: a.seed, Jobs: a.jobs, Progress: m.stages, Unreadable: a.skipUnreadable, Warn: a.report.warn}
}

func (a *app) index(ctx context.Context, dir string, f *indexFlags) error {
	if f.out == "" {
		return usagef("name the index with --out")
	}
	if !isStream(f.out) {
		if err := a.hold(f.out); err != nil {
			return err
		}
	}
	old, err := a.earlierIndex(dir, f)
	if err != nil {
		return err
	}
	descriptor := f.descriptor
	if old.Len() > 0 {
		descriptor = old.Descriptor()
	}
	if err := a.prepareDescriptors(ctx, descriptor); err != nil {
		return err
	}
	var background *dataset.Examples
	if f.background != "" {
		if background, err = a.openExamples(ctx, exampleFlags{name: f.background, prefer: "train"}); err != nil {
			return err
		}
	}
	return a.onSharedRunner(ctx, &f.runner, []string{"index", f.out}, func(ctx context.Context) error {
		return a.updateIndex(ctx, old, dir, background, f)
	})
}

func (a *app) updateIndex(ctx context.Context, old *similarity.Index, dir string, background *dataset.Examples, f *indexFlags) error {
	meter := a.report.startMeter()
	x, changes, err := old.Update(ctx, dir, background, a.similarityOptions(f.descriptor, meter))
	meter.stop()
	if err != nil {
		return err
	}
	if err := x.Save(f.out); err != nil {
		return err
	}
	a.adviseNetwork(f.descriptor, x.Descriptor(), " --force")
	if a.json {
		return writeJSON(a.stdout, indexSummary{f.out, x.Len(), x.Source(), changes})
	}
	return a.print(fmt.Sprintf("%s: %s (%d added, %d changed, %d removed), with metrics from the %s\n",
		textfile.Printable(f.out), textfile.Count(x.Len(), "item"), changes.Added, changes.Changed, changes.Removed, x.Source()))
}

// earlierIndex returns the index to bring up to date, which may be empty.
func (a *app) earlierIndex(dir string, f *indexFlags) (*similarity.Index, error) {
	if !exists(f.out) || a.force {
		return &similarity.Index{}, a.prepareOut(f.out)
	}
	old, err := similarity.Load(f.out)
	if err != nil {
		return nil, fmt.Errorf("%w; replace it with --force", err)
	}
	if f.descriptor != "" && f.descriptor != old.Descriptor() {
		return nil, fmt.Errorf("%s describes its items by %s; start afresh with --force", f.out, old.Descriptor())
	}
	root := dir
	if !isFolder(dir) {
		root = filepath.Dir(dir)
	}
	// A gallery may have moved, but one that is still there keeps its index.
	now, errNow := os.Stat(root)
	if then, err := os.Stat(old.Root()); err == nil && errNow == nil && exists(dir) && !os.SameFile(now, then) {
		return nil, fmt.Errorf("%s is the index of %s; choose another place, or replace it with --force", f.out, old.Root())
	}
	return old, atomicfile.Check(f.out)
}
