package cli

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
)

const labelsOnlyUsage = "for yolo and voc, do not copy the pictures"

// A labelTarget is where labels are to be written, and how.
type labelTarget struct {
	format, out, names string
	labelsOnly         bool
}

func (t labelTarget) isFolder() bool { return t.format == "voc" || t.format == "yolo" }

func (a *app) dataConvertCommand() *cobra.Command {
	data, to := dataFlags{picturesOptional: true}, oneOf{words: []string{"coco", "voc", "yolo"}}
	var target labelTarget
	cmd := &cobra.Command{
		Use:     "convert D... --to FORMAT --out PATH",
		Short:   "Write a data set as COCO, VOC or YOLO",
		Long:    "Write a data set as one COCO file, or as a VOC or YOLO folder with its pictures and splits.\nWhatever the format cannot hold is counted in a warning.",
		Example: "  hdet data convert photos --to coco --out labels.json\n  hdet data convert photos --to yolo --out photos-yolo",
		RunE: func(cmd *cobra.Command, args []string) error {
			if target.format = to.value; to.value == "" || target.out == "" {
				return usagef("name the format with --to, and the place with --out")
			}
			if err := data.arguments(cmd, args); err != nil {
				return err
			}
			return a.dataConvert(cmd.Context(), data, target)
		},
	}
	flags := cmd.Flags()
	data.register(flags, "")
	flags.Var(&to, "to", "the format to write")
	flags.StringVar(&target.out, "out", "", "the `PATH` to write: a file for coco, a folder for voc and yolo")
	flags.StringVar(&target.names, "names", "", namesUsage)
	flags.BoolVar(&target.labelsOnly, "labels-only", false, labelsOnlyUsage)
	return cmd
}

// convertSummary is the JSON of `hdet data convert`.
type convertSummary struct {
	Format string `json:"format"`
	Out    string `json:"out"`
	Images int    `json:"images"`
	Boxes  int    `json:"boxes"`
}

func (a *app) dataConvert(ctx context.Context, data dataFlags, target labelTarget) error {
	d, err := a.openData(ctx, &data)
	if err != nil {
		return err
	}
	if err := checkOutside(target.out, d.Path); err != nil {
		return err
	}
	if err := a.prepareLabels(target, d); err != nil {
		return err
	}
	a.describeData(d)
	if err := a.numberAs(d, target.names); err != nil {
		return err
	}
	a.noteNumbers(target, d)
	var splits []*dataset.Dataset
	if d.Split == "" && len(d.Splits) > 1 && !target.isFolder() {
		a.report.warn("one COCO file cannot hold splits, so they are joined; convert each with --split to keep them")
	} else if d.Split == "" && target.isFolder() {
		splits = a.openSplits(ctx, data, d.Splits)
	}
	if err := a.writeLabels(ctx, target, d, splits); err != nil || isStdout(target.out) {
		return err
	}
	if s := countData(d); a.json {
		return writeJSON(a.stdout, convertSummary{target.format, target.out, s.Images, s.Boxes})
	}
	a.report.note("wrote " + target.out)
	return nil
}

// noteNumbers says how YOLO's classes are numbered, unless the user's own files settle it.
func (a *app) noteNumbers(t labelTarget, d *dataset.Dataset) {
	if t.format == "yolo" && t.names == "" && d.Format != "yolo" && len(d.Classes) > 1 {
		a.report.note("classes are numbered from 0 in the order " + someOf(d.Classes) + "; --names FILE keeps the numbers of your own YOLO set")
	}
}

// prepareLabels checks, before the work is done, that what is said of d's pictures can be written.
func (a *app) prepareLabels(t labelTarget, d *dataset.Dataset) error {
	switch {
	case !t.isFolder() && isStdout(t.out):
		return nil
	case !t.isFolder():
		return a.prepareOut(t.out)
	case isStdout(t.out):
		return usagef("%s has a file for each picture; name their folder with --out", t.format)
	}
	folders := map[string]bool{}
	for i := range d.Items {
		folders[filepath.Dir(d.Items[i].Path)] = true
	}
	if err := a.prepareFolder(t.out); err != nil {
		return err
	}
	if holdsFiles(t.out) {
		for _, folder := range append(slices.Collect(maps.Keys(folders)), d.Path) {
			if folder != "" && within(realPath(folder), realPath(t.out)) {
				return usagef("--out %s holds the pictures or labels being read; name another folder", t.out)
			}
		}
		if a.force {
			a.report.warn(t.out + " is not empty; its files stay unless new ones have their names")
		}
		return a.checkFree(t.out)
	}
	return nil
}

// writeLabels writes d, and warns of what the format could not hold.
func (a *app) writeLabels(ctx context.Context, t labelTarget, d *dataset.Dataset, splits []*dataset.Dataset) (err error) {
	var losses []string
	if t.isFolder() {
		meter := a.report.startMeter()
		losses, err = d.Write(ctx, t.out, dataset.WriteOptions{
			Format: t.format, LabelsOnly: t.labelsOnly, Splits: splits, Jobs: a.jobs,
			Progress: func(done, total int) { meter.count("writing", done, total) },
		})
		meter.stop()
	} else {
		err = a.writeOut(t.out, func(w io.Writer) (err error) {
			losses, err = d.WriteCOCO(w)
			return err
		})
	}
	for _, loss := range losses {
		a.report.warn(loss)
	}
	return err
}
