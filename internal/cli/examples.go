package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

// exampleFlags are the flags that name a set with one label an item.
type exampleFlags struct {
	name, root, split, prefer string
}

// register adds the flags to a command that reads the split prefer by default. With "",
// the command chooses the splits.
func (f *exampleFlags) register(flags *pflag.FlagSet, prefer string) {
	f.prefer = prefer
	flags.StringVar(&f.name, "dataset", "", "the data set `D`: a folder for each class, an array, or a name such as mnist")
	flags.StringVar(&f.root, "root", "", rootUsage)
	if prefer != "" {
		flags.StringVar(&f.split, "split", "", "the `SPLIT` to read, or all (default "+prefer+"; a set without splits is read whole)")
	}
}

func (a *app) openExamples(ctx context.Context, f exampleFlags) (*dataset.Examples, error) {
	if f.name == "" {
		return nil, usagef("name a data set with --dataset")
	}
	set, err := dataset.OpenExamples(ctx, f.name, dataset.Options{Root: f.root, Split: f.split, Prefer: f.prefer})
	if err != nil {
		return nil, err
	}
	part := "whole"
	if set.Split != "" {
		part = set.Split + " split"
	}
	a.report.note(fmt.Sprintf("%s (%s, %s): %s of %s", set.Path, set.Format, part, textfile.Count(len(set.Items), "item"), textfile.Count(len(set.Classes), "class")))
	a.warnOfProblems(&dataset.Dataset{Problems: set.Problems})
	return set, nil
}

// findItems lists the items in some files and folders.
func (a *app) findItems(ctx context.Context, paths []string) ([]dataset.Example, error) {
	list, problems, err := dataset.FindExamples(ctx, paths...)
	a.warnOfProblems(&dataset.Dataset{Problems: problems})
	return list, err
}

func (a *app) skipUnreadable(err error) { a.report.unreadable(err.Error()) }

func someArguments(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usagef("name %s", what)
		}
		return nil
	}
}

func oneArgument(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usagef("name %s", what)
		}
		return nil
	}
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: noArguments, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// A shelf is a titled row of items on a contact sheet.
type shelf struct {
	title string
	paths []string
	// boxes, if set, holds one to draw on each item.
	boxes []imaging.Box
}

// drawShelves writes a contact sheet of at most a few rows of each shelf.
func (a *app) drawShelves(ctx context.Context, path string, shelves []shelf) error {
	sheet, err := pictures.NewContactSheet(a.jobs, a.skipUnreadable)
	if err != nil {
		return err
	}
	for _, shelf := range shelves {
		if err := sheet.AddItems(ctx, shelf.title, shelf.paths, shelf.boxes...); err != nil {
			return err
		}
	}
	if err := sheet.Save(path); err != nil {
		return err
	}
	a.report.note("wrote " + path)
	return nil
}

// prepareSheet checks that a picture can be written at out, or in it if it names a
// folder, and returns its path.
func (a *app) prepareSheet(out, name string) (string, error) {
	return a.prepareFile(out, name, pictureSuffixes...)
}

var pictureSuffixes = []string{".png", ".jpg", ".jpeg"}

// prepareFile is prepareSheet for files with other extensions.
func (a *app) prepareFile(out, name string, extensions ...string) (string, error) {
	if out == "" {
		return "", nil
	}
	if !hasSuffix(out, extensions...) {
		out = filepath.Join(out, name)
	}
	return out, a.prepareOut(out)
}

func hasSuffix(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// inRun does some training inside a run folder, which keeps its settings and its log.
func (a *app) inRun(cmd *cobra.Command, out, data string, resume bool, train func(run *runFolder) error) (err error) {
	if out == "" {
		return usagef("name the run folder with --out")
	}
	if err := checkOutside(out, data); err != nil {
		return err
	}
	config, err := resolvedConfig(cmd)
	if err != nil {
		return err
	}
	run, err := a.openRun(out, config, resume)
	if err != nil {
		return err
	}
	if err = train(run); err == nil {
		err = run.writeConfig()
	}
	return run.close(err)
}
