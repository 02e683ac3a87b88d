package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).addCommand) }

type addFlags struct {
	data             dataFlags
	model, out, tree string
	classes          []string
}

func (a *app) addCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:   "add --model M --dataset D --out M2",
		Short: "Teach a trained model new classes from a few boxes",
		Long: "Teach a trained model new classes, or more boxes of its own. One box is enough, and the\n" +
			"photos that the model was trained on are not needed. A new class joins the group that\n" +
			"it resembles, or stays alone.",
		Example: "  hdet add --model run --dataset more-photos --classes van --out with-van.hdet",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.add(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	f.data.register(flags, "train")
	flags.StringVar(&f.model, "model", "", "the model `M`: its file, or its run folder")
	flags.StringVar(&f.out, "out", "", "the `FILE` of the new model")
	flags.StringSliceVar(&f.classes, "classes", nil, "add only the classes `a,b`")
	flags.StringVar(&f.tree, "tree", "", "a YAML or JSON `FILE` of groups, to place new classes yourself")
	return cmd
}

// addSummary is the JSON of `hdet add`.
type addSummary struct {
	Model string        `json:"model"`
	Added []train.Added `json:"added"`
}

func (a *app) add(ctx context.Context, f *addFlags) error {
	if f.out == "" {
		return usagef("name the new model with --out")
	}
	model, err := loadModel(f.model)
	if err != nil {
		return err
	}
	opts := train.AddOptions{Classes: classNames(f.classes), Seed: a.seed, Jobs: a.jobs}
	if opts.Tree, err = readTree(f.tree); err != nil {
		return err
	}
	if err := a.prepareOut(f.out); err != nil {
		return err
	}
	d, err := a.openData(ctx, &f.data)
	if err != nil {
		return err
	}
	if err := checkOutside(f.out, d.Path); err != nil {
		return err
	}
	a.describeData(d)
	meter := a.report.startMeter()
	opts.Progress = func(p train.Progress) { meter.update(p.Stage, p.Done, p.Total, p.Fraction) }
	result, err := train.Add(ctx, model, d, opts)
	meter.stop()
	if err != nil {
		return err
	}
	for _, err := range result.Unreadable {
		a.report.unreadable(err.Error())
	}
	if err := result.Model.Save(f.out); err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, addSummary{f.out, result.Added})
	}
	var out strings.Builder
	for _, added := range result.Added {
		fmt.Fprintln(&out, textfile.Printable(describeAdded(added)))
	}
	return a.print(out.String() + "model: " + textfile.Printable(f.out) + "\n")
}

func describeAdded(added train.Added) string {
	boxes := textfile.Count(added.Boxes, "box")
	switch {
	case !added.New:
		return fmt.Sprintf("%q learned from %s more", added.Class, boxes)
	case len(added.Siblings) == 0:
		return fmt.Sprintf("%q, from %s, stands alone", added.Class, boxes)
	}
	return fmt.Sprintf("%q, from %s, joins the group of %s", added.Class, boxes, someOf(added.Siblings))
}
