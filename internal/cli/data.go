package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	more                              []string // the sets after the first
	exclude                           []string
	audit                             bool
	frame, unlabelled                 oneOf
	prefer                            string
	picturesOptional                  bool
}

// register adds the flags to a command that reads the split prefer by default, or all if that is "".
func (f *dataFlags) register(flags *pflag.FlagSet, prefer string) {
	f.prefer, f.frame = prefer, newOneOf(string(dataset.FrameAuto), string(dataset.FrameUpright), string(dataset.FrameStored))
	f.unlabelled = newOneOf("skip", "background")
	flags.Var(setsFlag{f}, "dataset", "the data set `D`: a folder, a label file, a zip file, or a name such as sun; several are joined")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave out the files and folders that match a `PATTERN`, such as '*_aug*'")
	flags.StringVar(&f.root, "root", "", rootUsage)
	flags.StringVar(&f.images, "images", "", "the `DIR` of the pictures, if they lie apart from the labels")
	flags.StringVar(&f.split, "split", "", "the `SPLIT` to read, or all (default "+cmp.Or(prefer, "all")+"; a set without splits is read whole)")
	flags.Var(&f.frame, "frame", "whether boxes refer to pictures as EXIF turns them, or as stored")
	flags.StringVar(&f.rename, "rename", "", "a table `FILE` with a class's name and its new name on each row")
	flags.Var(&f.unlabelled, "unlabelled", "whether a picture with no label file is left out, or has no objects")
}

// setsFlag is --dataset, which may be repeated.
type setsFlag struct{ *dataFlags }

func (f setsFlag) String() string { return f.name }
func (setsFlag) Type() string     { return "string" }

func (f setsFlag) Set(name string) error { return f.Append(name) }

func (f setsFlag) Append(name string) error {
	if f.name == "" {
		f.name = name
	} else {
		f.more = append(f.more, name)
	}
	return nil
}

func (f setsFlag) Replace(names []string) error {
	if f.name, f.more = "", nil; len(names) > 0 {
		f.name, f.more = names[0], names[1:]
	}
	return nil
}

func (f setsFlag) GetSlice() []string { return append([]string{f.name}, f.more...) }

// arguments takes the sets that a command's arguments name, before those of its flags and in place of those of its settings.
func (f *dataFlags) arguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	} else if cmd.Flags().Changed("dataset") {
		args = slices.Concat(args, setsFlag{f}.GetSlice())
	}
	return setsFlag{f}.Replace(args)
}

func (a *app) dataOptions(f *dataFlags) (opts dataset.Options, err error) {
	if f.name == "" {
		return opts, usagef("name a data set with --dataset")
	}
	opts = dataset.Options{
		Root: f.root, Images: f.images, Split: f.split, Prefer: f.prefer, Frame: dataset.Frame(f.frame.value), Jobs: a.jobs,
		UnlabelledIsBackground: f.unlabelled.value == "background", PicturesOptional: f.picturesOptional, Exclude: f.exclude, Audit: f.audit,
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
	var sets []*dataset.Dataset
	for _, name := range (setsFlag{f}).GetSlice() {
		d, err := dataset.Open(ctx, name, opts)
		if err != nil {
			return nil, err
		}
		sets = append(sets, d)
	}
	return dataset.Join(sets[0], sets[1:]...), nil
}

// openSplits reads each of the named splits. Of several sets, one without splits is for training.
func (a *app) openSplits(ctx context.Context, f dataFlags, splits []string) (parts []*dataset.Dataset) {
	names := setsFlag{&f}.GetSlice()
	for _, split := range splits {
		part := &dataset.Dataset{Split: split}
		for _, name := range names {
			f.name, f.more, f.split, f.prefer = name, nil, "", split
			if len(names) == 1 || split == "train" {
				f.split = split
			}
			d, err := a.openData(ctx, &f)
			if err == nil && len(d.Splits) == 0 && split == "train" {
				f.split = "all"
				d, err = a.openData(ctx, &f)
			}
			if err != nil && len(names) == 1 {
				a.report.warn("the split " + split + " cannot be read: " + err.Error())
			} else if err == nil && (d.Split == split || d.Split == "" && split == "train") {
				part.Items = append(part.Items, d.Items...)
			}
		}
		if len(part.Items) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

const namesUsage = "a data.yaml or a list of classes, the `FILE` that gives each class its number"

// numberAs applies --names, if it was given.
func (a *app) numberAs(d *dataset.Dataset, names string) error {
	if names == "" {
		return nil
	}
	unlisted, err := d.NumberAs(names)
	if len(unlisted) > 0 {
		a.report.warn(names + " lacks " + textfile.Count(len(unlisted), "class") + ", numbered after its own: " + someOf(unlisted))
	}
	return err
}

// checkOutside fails if writing to out would change the set at path, or one of those that were joined.
func checkOutside(out, path string) error {
	sets := []string{path}
	if path != "" && !exists(path) {
		sets = filepath.SplitList(path)
	}
	for _, set := range sets {
		if !isStdout(out) && within(realPath(out), realPath(set)) {
			return usagef("writing %s would change the data set %s; name a place outside it", out, set)
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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
