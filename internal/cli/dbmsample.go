package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

type dbmSampleFlags struct {
	model, out string
	complete   []string
	options    dbm.SampleOptions
	sampler    samplerFlags
}

func (a *app) dbmSampleCommand() *cobra.Command {
	var f dbmSampleFlags
	cmd := &cobra.Command{
		Use:     "sample --model M --out PATH",
		Short:   "Draw samples, or complete half-pictures",
		Example: "  hdet dbm sample --model runs/digits --sampler cast --out samples.png\n  hdet dbm sample --model runs/digits --complete scans --out completed.png",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.dbmSample(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	modelFlag(flags, &f.model)
	f.sampler.register(flags)
	flags.IntVar(&f.options.Count, "count", 100, "draw `N` samples")
	flags.IntVar(&f.options.Steps, "steps", 5000, "spend `N` Gibbs steps, whatever the sampler")
	flags.StringSliceVar(&f.options.Tags, "given", nil, "fill in pictures that have just the `TAGS` a,b")
	flags.StringArrayVar(&f.complete, "complete", nil, "draw anew the lower halves of the pictures in `PATH`")
	flags.StringVar(&f.out, "out", "", "a picture, a .npy file or a folder `PATH` (default samples.png, or samples.npy for other inputs than pixels)")
	return cmd
}

// sampleSummary is the JSON of `hdet dbm sample`.
type sampleSummary struct {
	Out  string     `json:"out"`
	Tags [][]string `json:"tags,omitempty"`
	temper.Stats
}

func (a *app) dbmSample(ctx context.Context, f *dbmSampleFlags) (err error) {
	options := f.options
	if options.Sampler, err = f.sampler.resolve(); err != nil {
		return err
	}
	if options.Count < 1 || options.Steps < 1 {
		return usagef("--count and --steps must be 1 or more")
	}
	m, err := loadMachine(f.model)
	if err != nil {
		return err
	}
	name := "samples.png"
	if len(m.Filters()) == 0 {
		if name = "samples.npy"; hasSuffix(f.out, pictureSuffixes...) {
			return usagef("this machine does not take pixels, so its samples need a .npy file")
		}
	}
	out, err := a.prepareFile(cmp.Or(f.out, name), name, append(pictureSuffixes, ".npy")...)
	if err != nil {
		return err
	}
	meter := a.report.startMeter()
	defer meter.stop()
	if options.Work = a.work(meter); len(f.complete) > 0 {
		return a.dbmComplete(ctx, m, f.complete, out, options)
	}
	samples, err := m.Sample(ctx, options)
	if meter.stop(); err != nil {
		return err
	}
	if hasSuffix(out, ".npy") {
		err = npyfile.WriteRows(out, samples.Vectors)
	} else {
		err = pictures.Samples(out, fmt.Sprintf("Samples after %d steps of %s", samples.Stats.Steps, options.Sampler.Kind), m, samples.Vectors)
	}
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, sampleSummary{out, samples.Tags, samples.Stats})
	}
	text := describeSampling(samples.Stats)
	for _, tags := range samples.Tags {
		text += textfile.Printable(strings.Join(tags, ", ")) + "\n"
	}
	return a.print(text + "samples: " + textfile.Printable(out) + "\n")
}

func (a *app) dbmComplete(ctx context.Context, m *dbm.Model, paths []string, out string, options dbm.SampleOptions) error {
	if hasSuffix(out, ".npy") {
		return usagef("--complete needs a machine of pixels, and a picture for --out")
	}
	list, err := a.findItems(ctx, paths)
	if err != nil {
		return err
	}
	completions, err := m.Complete(ctx, list[:min(len(list), options.Count)], options.Work)
	if err != nil {
		return err
	}
	if err := pictures.Completions(out, completions); err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, sampleSummary{Out: out})
	}
	return a.print("completions: " + textfile.Printable(out) + "\n")
}
