package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).dataCommand) }

func (a *app) dataCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "data",
		Short: "Check, convert or download a data set",
		Args:  noArguments,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.dataCheckCommand(), a.dataConvertCommand(), a.dataGetCommand())
	return cmd
}

const rootUsage = "the `DIR` that holds data sets by name (default $HDET_DATA, else the cache folder)"

// dataFlags are the flags that name a data set.
type dataFlags struct {
	name, root, images, split, rename string
	frame, unlabelled                 oneOf
	prefer                            string
	picturesOptional                  bool
}

// register adds the flags to a command that reads the split prefer by default, or all if that is "".
func (f *dataFlags) register(flags *pflag.FlagSet, prefer string) {
	f.prefer, f.frame = prefer, newOneOf(string(dataset.FrameAuto), string(dataset.FrameUpright), string(dataset.FrameStored))
	f.unlabelled = newOneOf("skip", "background")
	flags.StringVar(&f.name, "dataset", "", "the data set `D`: a folder, a label file, or a name such as sun")
	flags.StringVar(&f.root, "root", "", rootUsage)
	flags.StringVar(&f.images, "images", "", "the `DIR` of the pictures, if they lie apart from the labels")
	flags.StringVar(&f.split, "split", "", "the `SPLIT` to read, or all (default "+cmp.Or(prefer, "all")+"; a set without splits is read whole)")
	flags.Var(&f.frame, "frame", "whether boxes refer to pictures as EXIF turns them, or as stored")
	flags.StringVar(&f.rename, "rename", "", "a table `FILE` with a class's name and its new name on each row")
	flags.Var(&f.unlabelled, "unlabelled", "whether a picture with no label file is left out, or has no objects")
}

// argument takes the set's name from the command's only argument, if it has one.
func (f *dataFlags) argument(args []string) error {
	if len(args) > 1 {
		return usagef("name one data set")
	}
	if len(args) == 1 {
		f.name = args[0]
	}
	return nil
}

func (a *app) dataOptions(f *dataFlags) (opts dataset.Options, err error) {
	if f.name == "" {
		return opts, usagef("name a data set with --dataset")
	}
	opts = dataset.Options{
		Root: f.root, Images: f.images, Split: f.split, Prefer: f.prefer, Frame: dataset.Frame(f.frame.value), Jobs: a.jobs,
		UnlabelledIsBackground: f.unlabelled.value == "background", PicturesOptional: f.picturesOptional,
	}
	if f.rename != "" {
		opts.Rename, err = dataset.ReadRenames(f.rename)
	}
	return opts, err
}

func (a *app) openData(ctx context.Context, f *dataFlags) (*dataset.Dataset, error) {
	opts, err := a.dataOptions(f)
	if err != nil {
		return nil, err
	}
	return dataset.Open(ctx, f.name, opts)
}

// checkOutside fails if writing to out would change the set at path.
func checkOutside(out, path string) error {
	if !isStdout(out) && within(realPath(out), realPath(path)) {
		return usagef("writing %s would change the data set %s; name a place outside it", out, path)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checkFolderFree fails if dir is a file, or holds anything and --force was not given.
func (a *app) checkFolderFree(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && exists(dir) {
		return usagef("--out needs a folder here: %w", err)
	}
	if len(entries) == 0 {
		return nil
	}
	return a.checkFree(dir)
}

// describeData says in one line what was read, and warns of its problems.
func (a *app) describeData(d *dataset.Dataset) {
	a.report.note(countData(d).headline())
	a.warnOfProblems(d)
}

// summariseData is describeData with all the summary of `hdet data check`.
func (a *app) summariseData(d *dataset.Dataset) {
	s := countData(d)
	for _, line := range append([]string{s.headline()}, s.details()...) {
		a.report.note(line)
	}
	a.warnOfProblems(d)
}

// warnOfProblems names each file that could not be read, and gives one line for each other kind of problem.
func (a *app) warnOfProblems(d *dataset.Dataset) {
	var firsts []dataset.Problem
	alike := map[string]int{}
	for _, p := range d.Problems {
		if p.Unreadable {
			a.reportUnreadable(p)
			continue
		}
		a.report.log.Info("problem", "file", p.File, "line", p.Line, "message", p.Message, "action", p.Action)
		if alike[p.Action]++; alike[p.Action] == 1 {
			firsts = append(firsts, p)
		}
	}
	for _, p := range firsts {
		if more := alike[p.Action] - 1; more > 0 {
			a.report.warn(fmt.Sprintf("%s, and %d more like it", p, more))
		} else {
			a.report.warn(p.String())
		}
	}
}

func (a *app) reportUnreadable(p dataset.Problem) {
	a.report.unreadable(strings.TrimSuffix(p.String(), " ("+p.Action+")"))
}

// classNames tidies names from the command line as the readers do.
func classNames(given []string) []string {
	var names []string
	for _, name := range given {
		if name = textfile.Name(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// someOf quotes the first few names.
func someOf(names []string) string {
	const shown = 5
	quoted := make([]string, min(len(names), shown))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%q", names[i])
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-shown)
	}
	return strings.Join(quoted, ", ")
}
