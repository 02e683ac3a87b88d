package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/oneshot"
)

type classifyFlags struct {
	model, examples, descriptor string
	reject                      bool
	runner                      runnerFlags
}

func (a *app) oneshotClassifyCommand() *cobra.Command {
	var f classifyFlags
	cmd := &cobra.Command{
		Use:   "classify (--model M | --descriptor dinov2) --examples DIR ITEM...",
		Short: "Sort items into classes that have a few examples each",
		Example: "  hdet oneshot classify --model runs/characters --examples my-letters scans\n" +
			"  hdet oneshot classify --descriptor dinov2 --examples my-birds --reject new-photos",
		Args: someArguments("the items to classify"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.runner.check(cmd.Flags()); err != nil {
				return err
			}
			return a.oneshotClassify(cmd.Context(), args, &f)
		},
	}
	flags := cmd.Flags()
	modelFlag(flags, &f.model)
	flags.StringVar(&f.examples, "examples", "", "a `DIR` with a folder or a file for each class, named after it")
	flags.StringVar(&f.descriptor, "descriptor", "", "without a model, describe pictures by the `NETWORK` "+embedding.Name)
	flags.BoolVar(&f.reject, "reject", false, `without a model, answer "none of these" for an item that fits no class`)
	f.runner.registerWithFolder(flags)
	return cmd
}

// classified is an item in the JSON of `hdet oneshot classify`.
type classified struct {
	Path  string   `json:"path"`
	Class *string  `json:"class"`
	Score float64  `json:"score"`
	Known *float64 `json:"known,omitempty"`
}

type classifier func(context.Context, *dataset.Examples, []dataset.Example, oneshot.Options) ([]classified, error)

func (a *app) openClassifier(ctx context.Context, f *classifyFlags) (classifier, error) {
	switch {
	case f.model != "" && f.reject:
		return nil, usagef("--reject works with --descriptor %s in place of --model", embedding.Name)
	case f.model == "" && f.descriptor != embedding.Name:
		return nil, usagef("name a model with --model, which `hdet oneshot train` writes, or for photos add --descriptor %s, which needs none", embedding.Name)
	case f.model == "":
		return func(ctx context.Context, examples *dataset.Examples, list []dataset.Example, options oneshot.Options) ([]classified, error) {
			verdicts, err := oneshot.Classify(ctx, examples, list, options)
			found := make([]classified, len(verdicts))
			for i, v := range verdicts {
				if found[i] = (classified{v.Path, &v.Class, v.Score, &v.Known}); f.reject && v.Rejected() {
					found[i].Class, found[i].Score = nil, 1-v.Known
				}
			}
			return found, err
		}, a.prepareDescriptors(ctx, f.descriptor)
	}
	m, err := loadOneshot(f.model)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, examples *dataset.Examples, list []dataset.Example, options oneshot.Options) ([]classified, error) {
		labels, err := m.Classify(ctx, examples, list, options)
		found := make([]classified, len(labels))
		for i, l := range labels {
			found[i] = classified{Path: l.Path, Class: &l.Class, Score: l.Score}
		}
		return found, err
	}, a.prepareDescriptors(ctx, m.Descriptor())
}

func (a *app) oneshotClassify(ctx context.Context, paths []string, f *classifyFlags) error {
	if f.examples == "" {
		return usagef("name the examples with --examples")
	}
	classify, err := a.openClassifier(ctx, f)
	if err != nil {
		return err
	}
	examples, err := a.openExamples(ctx, exampleFlags{name: f.examples, prefer: "train"})
	if err != nil {
		return err
	}
	list, err := a.findItems(ctx, paths)
	if err != nil {
		return err
	}
	var found []classified
	if err := a.onSharedRunner(ctx, &f.runner, append([]string{"classify", f.examples}, paths...), func(ctx context.Context) (err error) {
		meter := a.report.startMeter()
		defer meter.stop()
		found, err = classify(ctx, examples, list, a.oneshotOptions(oneshot.Options{}, meter))
		return err
	}); err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, itemList[classified]{found})
	}
	var out strings.Builder
	for _, item := range found {
		class := "none of these"
		if item.Class != nil {
			class = textfile.Printable(*item.Class)
		}
		fmt.Fprintf(&out, "%s\t%s\t%.3f\n", textfile.Printable(item.Path), class, item.Score)
	}
	return a.print(out.String())
}
