package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).addCommand) }

type addFlags struct {
	data             dataFlags
	model, out, tree string
	classes          []string
	network          networkFlag
	unlabelled       unlabelledFlag
	onlyNew          bool
	name             string
	boxes            boxList
}

func (a *app) addCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:   "add [--model M] (--dataset D | PHOTO --box x,y,w,h --name CLASS) --out M2",
		Short: "Teach a trained model new classes from a few boxes",
		Long: "Teach a trained model new classes, or more boxes of its own. One box is enough, and the\n" +
			"photos that the model was trained on are not needed. A new class joins the group\n" +
			"that it resembles, or stays alone. Without --model, start from the built-in everyday model,\n" +
			"whose network is downloaded the first time.",
		Example: "  hdet add photo.jpg --box 120,80,200,150 --name mug --only-new --out mug.hdet\n  hdet add --model run --dataset more-photos --classes van --out with-van.hdet",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch drawn := len(f.boxes) > 0 || f.name != ""; {
			case !drawn && len(args) > 0:
				return usagef("give the boxes in %s with --box and --name, or a labelled set with --dataset", args[0])
			case !drawn && f.data.name == "":
				return usagef("name a data set with --dataset, or a photo with --box and --name")
			case drawn && (len(args) != 1 || len(f.boxes) == 0 || strings.TrimSpace(f.name) == "" || cmd.Flags().Changed("dataset")):
				return usagef("--box and --name go together, with one photo and no --dataset")
			}
			return a.add(cmd.Context(), &f, args)
		},
	}
	flags := cmd.Flags()
	f.data.register(flags, "train")
	flags.StringVar(&f.model, "model", "", "the model `M`: its file, or its run folder (default everyday)")
	flags.StringVar(&f.out, "out", "", "the `FILE` of the new model")
	flags.StringSliceVar(&f.classes, "classes", nil, "add only the classes `a,b`")
	flags.StringVar(&f.tree, "tree", "", "a YAML or JSON `FILE` of groups, to place new classes yourself")
	flags.BoolVar(&f.onlyNew, "only-new", false, "leave the classes that the data set does not teach out of the new model's results")
	flags.Var(&f.boxes, "box", "a box in PHOTO, in pixels from its top left corner; repeat it for more")
	flags.StringVar(&f.name, "name", "", "the `CLASS` of those boxes")
	f.unlabelled.register(flags)
	f.network.register(flags)
	return cmd
}

// addSummary is the JSON of `hdet add`.
type addSummary struct {
	Model string        `json:"model"`
	Added []train.Added `json:"added"`
}

func (a *app) add(ctx context.Context, f *addFlags, photos []string) error {
	if f.out == "" {
		return usagef("name the new model with --out")
	}
	if f.model == "" {
		f.model = everydayName
		a.report.note("starting from the built-in everyday model; name your own with --model")
	}
	d, err := a.boxesToAdd(ctx, f, photos)
	if err != nil {
		return err
	}
	opts := train.AddOptions{Classes: classNames(f.classes), OnlyNew: f.onlyNew, Seed: a.seed, Jobs: a.jobs}
	if opts.Tree, err = readTree(f.tree); err != nil {
		return err
	}
	if opts.Unlabelled, err = a.unlabelledPhotos(ctx, f.unlabelled); err != nil {
		return err
	}
	if err := a.prepareOut(f.out); err != nil {
		return err
	}
	model, err := a.loadModel(ctx, f.model, f.network)
	if err != nil {
		return err
	}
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

// boxesToAdd reads the data set, or makes one of a photo and the boxes on the command line.
func (a *app) boxesToAdd(ctx context.Context, f *addFlags, photos []string) (*dataset.Dataset, error) {
	if len(photos) == 0 {
		d, err := a.openData(ctx, &f.data)
		if err != nil {
			return nil, err
		}
		a.describeData(d)
		return d, checkOutside(f.out, d.Path)
	}
	header, err := imaging.LoadHeader(photos[0])
	if err != nil {
		return nil, err
	}
	item := dataset.Item{Name: filepath.Base(photos[0]), Path: photos[0], Width: header.Width, Height: header.Height}
	for _, box := range f.boxes {
		visible := box.Intersect(imaging.Box{W: float64(item.Width), H: float64(item.Height)})
		if visible.Area() < box.Area()/2 {
			return nil, usagef("the box %s lies mostly outside %s, which is %dx%d; a box is x,y,width,height", &boxList{box}, item.Path, item.Width, item.Height)
		}
		item.Objects = append(item.Objects, dataset.Object{Box: visible})
	}
	return &dataset.Dataset{Name: item.Path, Classes: classNames([]string{f.name}), Items: []dataset.Item{item}}, nil
}

func describeAdded(added train.Added) string {
	boxes := textfile.Count(added.Boxes, "box")
	if added.Matches > 0 {
		boxes += " and " + textfile.Count(added.Matches, "match") + " in the unlabelled photos"
	}
	switch {
	case !added.New:
		return fmt.Sprintf("%q learned from %s more", added.Class, boxes)
	case len(added.Siblings) == 0:
		return fmt.Sprintf("%q, from %s, stands alone", added.Class, boxes)
	}
	return fmt.Sprintf("%q, from %s, joins the group of %s", added.Class, boxes, someOf(added.Siblings))
}
