package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/textfile"
)

// dataFlags are the flags that name a data set.
type dataFlags struct {
	name, root, images, split string
	frame                     oneOf
	prefer                    string
}

// register adds the flags to a command that reads the split prefer by default.
func (f *dataFlags) register(flags *pflag.FlagSet, prefer string) {
	f.prefer, f.frame = prefer, newOneOf(string(dataset.FrameAuto), string(dataset.FrameUpright), string(dataset.FrameStored))
	flags.StringVar(&f.name, "dataset", "", "the data set `D`: a folder, a label file, or a name such as sun")
	flags.StringVar(&f.root, "root", "", "the `DIR` that holds data sets by name (default $HDET_DATA, else the cache folder)")
	flags.StringVar(&f.images, "images", "", "the `DIR` of the pictures, if they lie apart from the labels")
	flags.StringVar(&f.split, "split", "", "the `SPLIT` to read, or all (default "+prefer+"; a set without splits is read whole)")
	flags.Var(&f.frame, "frame", "whether boxes refer to pictures as EXIF turns them, or as stored")
}

func (a *app) openData(ctx context.Context, f *dataFlags) (*dataset.Dataset, error) {
	if f.name == "" {
		return nil, usagef("name a data set with --dataset")
	}
	return dataset.Open(ctx, f.name, dataset.Options{
		Root: f.root, Images: f.images, Split: f.split, Prefer: f.prefer, Frame: dataset.Frame(f.frame.value), Jobs: a.jobs,
	})
}

// describeData says what was read, names each file that could not be, and gives
// one line for each other kind of problem.
func (a *app) describeData(d *dataset.Dataset) {
	boxes, classes := 0, 0
	for _, n := range d.Counts() {
		boxes += n
		classes += min(n, 1)
	}
	part := "whole"
	if d.Split != "" {
		part = d.Split + " split"
	}
	a.report.note(fmt.Sprintf("%s (%s, %s): %s, %s of %s", d.Path, d.Format, part,
		textfile.Count(len(d.Items), "image"), textfile.Count(boxes, "box"), textfile.Count(classes, "class")))

	var firsts []dataset.Problem
	alike := map[string]int{}
	for _, p := range d.Problems {
		if p.Unreadable {
			a.report.unreadable(strings.TrimSuffix(p.String(), " ("+p.Action+")"))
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
