package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/detector/importer"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).importCommand) }

type importFlags struct {
	data    dataFlags
	out     string
	options importer.Options
}

func (a *app) importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import FILE... --out M",
		Short: "Convert published part models into one model",
		Long: "Convert the star models of voc-release5 (.mat) or of OpenCV's dpm module (.xml) into one\n" +
			"model, with a class for each file. Given --dataset, it learns a cascade from a sample of\n" +
			"the photos, which makes detection several times faster. Otherwise the model is always exact.",
		Example: "  hdet import car_final.mat person_final.mat --dataset voc2007 --out street.hdet",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usagef("name the files to import")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.importModels(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	f.data.register(flags, "train")
	flags.StringVar(&f.out, "out", "", "the `FILE` of the model")
	flags.IntVar(&f.options.Levels, "levels", 0, "scan `N` scales an octave (default the most that a file asks for)")
	flags.IntVar(&f.options.Photos, "photos", 0, "learn the cascade from `N` photos (default 150)")
	flags.Float64Var(&f.options.Caution, "caution", 0, "drop a window `Z` standard deviations short; less is faster and finds less (default 1.5)")
	return cmd
}

// importSummary is the JSON of `hdet import`.
type importSummary struct {
	Model   string   `json:"model"`
	Classes []string `json:"classes"`
	Levels  int      `json:"levels"`
	// Photos is 0 for a model without a cascade.
	Photos int `json:"photos"`
}

func (a *app) importModels(ctx context.Context, paths []string, f *importFlags) error {
	if f.out == "" {
		return usagef("name the model with --out")
	}
	opts := f.options
	opts.Seed, opts.Jobs = a.seed, a.jobs
	if err := opts.Validate(); err != nil {
		return usagef("%v", err)
	}
	if err := a.prepareOut(f.out); err != nil {
		return err
	}
	if f.data.name != "" {
		var err error
		if opts.Dataset, err = a.openData(ctx, &f.data); err != nil {
			return err
		}
		a.describeData(opts.Dataset)
	}
	meter := a.report.startMeter()
	opts.Progress = func(done, total int) { meter.count("learning the cascade", done, total) }
	result, err := importer.Import(ctx, paths, opts)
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
	classes := result.Model.Classes()
	if a.json {
		return writeJSON(a.stdout, importSummary{f.out, classes, result.Levels, result.Photos})
	}
	cascade := "always exact; give --dataset to learn a faster cascade"
	if result.Photos > 0 {
		cascade = "cascade learned from " + textfile.Count(result.Photos, "photo")
	}
	return a.print(fmt.Sprintf("imported %s: %s\n%s an octave, %s\nmodel: %s\n", textfile.Count(len(classes), "class"),
		textfile.Printable(someOf(classes)), textfile.Count(result.Levels, "level"), cascade, textfile.Printable(f.out)))
}
