package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/textfile"
)

// getSummary is the JSON of `hdet data get`.
type getSummary struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func (a *app) dataGetCommand() *cobra.Command {
	var opts dataset.GetOptions
	cmd := &cobra.Command{
		Use:   "get sun|sun2012|voc2007|cifar100|omniglot|mnist",
		Short: "Download a public data set",
		Long: "Download a public data set, check it, and unpack it into ROOT/NAME, where other commands\n" +
			"find it by name. A download that breaks off is resumed by the next run.",
		Example: "  hdet data get voc2007\n  hdet data get sun --url ~/Downloads",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("name one data set")
			}
			return a.dataGet(cmd, args[0], opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Root, "root", "", rootUsage)
	flags.StringVar(&opts.URL, "url", "", "a mirror's `URL`, or an archive already downloaded, or their folder")
	flags.BoolVar(&opts.NoVerify, "no-verify", false, "accept archives whose checksums are not the published ones")
	return cmd
}

func (a *app) dataGet(cmd *cobra.Command, name string, opts dataset.GetOptions) error {
	meter, current := a.report.startMeter(), ""
	opts.Replace = a.force
	opts.Progress = func(stage string, done, total int64) {
		if stage != current {
			meter.stop()
			a.report.note(stage)
			meter, current = a.report.startMeter(), stage
		}
		fraction := 0.0
		if total > 0 {
			fraction = float64(done) / float64(total)
		}
		meter.update(stage+", MB", int(done/1e6), int(total/1e6), fraction)
	}
	dir, err := dataset.Get(cmd.Context(), name, opts)
	meter.stop()
	switch {
	case errors.Is(err, dataset.ErrUnknownSet):
		return usageError{err}
	case err != nil:
		return err
	case a.json:
		return writeJSON(a.stdout, getSummary{name, dir})
	}
	return a.print(textfile.Printable(dir) + "\n")
}
