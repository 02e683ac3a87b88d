package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).detectCommand) }

type detectFlags struct {
	data                     dataFlags
	runner                   runnerFlags
	network                  networkFlag
	next                     nextFlags
	model, out, draw         string
	format                   oneOf
	threshold                probability
	effort                   effortFlags
	labelsOnly               bool
	names                    string
	classes, classThresholds []string
	drawParts, stdin         bool
}

func (a *app) detectCommand() *cobra.Command {
	f := detectFlags{format: newOneOf("jsonl", "coco", "coco-dataset", "yolo", "voc")}
	cmd := &cobra.Command{
		Use:   "detect [--model M] (IMAGE|DIR|VIDEO... | --dataset D | --stdin)",
		Short: "Find objects in pictures and video",
		Long: "Find objects in pictures, and print a line of JSON for each picture.\n" +
			"Boxes are [x, y, width, height] in pixels from 0; scores run from 0 to 1.\n" +
			"A build with OpenCV also reads video files, stream URLs and cameras (camera:0), with a line for each frame.",
		Example: "  hdet detect photo.jpg --draw drawn\n  hdet detect --model run --dataset photos --format coco --out results.json\n" +
			"  hdet detect --model run street.mp4 --draw drawn --out street.jsonl",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.effort.check(); err != nil {
				return err
			}
			if f.stdin {
				return a.detectLines(cmd, &f, args)
			}
			if len(args) > 0 && cmd.Flags().Changed("dataset") && !f.next.unlabelledOnly {
				return usagef("give pictures or --dataset, not both")
			}
			if len(args) == 0 && f.data.name == "" {
				return usagef("name pictures, folders or a --dataset")
			}
			if err := f.runner.check(cmd.Flags()); err != nil {
				return err
			}
			return a.detect(cmd.Context(), &f, args)
		},
	}
	flags := cmd.Flags()
	f.data.register(flags, "test")
	flags.StringVar(&f.model, "model", "", "the model `M`: its file, its run folder, or everyday (default the built-in one on HOG, of PASCAL VOC's 20 classes)")
	flags.Var(&f.format, "format", "a line of JSON for each picture, COCO's list of results, or labels for a labelling tool")
	flags.StringVar(&f.out, "out", "", "write the results to `PATH` in place of stdout; a folder for yolo and voc")
	flags.BoolVar(&f.labelsOnly, "labels-only", false, labelsOnlyUsage)
	flags.Var(&f.threshold, "threshold", "the least score to report (default the model's suggestion)")
	flags.StringSliceVar(&f.classThresholds, "class-threshold", nil, "the least score of some classes, as `CLASS=P,...`")
	flags.StringSliceVar(&f.classes, "classes", nil, "report only these `CLASSES`, apart by commas")
	flags.StringVar(&f.names, "names", "", namesUsage)
	flags.BoolVar(&f.drawParts, "draw-parts", false, "with --draw, also show each detection's parts")
	flags.StringVar(&f.draw, "draw", "", "also write each picture or video, with its boxes, into `DIR`")
	flags.BoolVar(&f.stdin, "stdin", false, "read a picture's path from each line of standard input, and answer it at once")
	f.effort.register(flags)
	f.next.register(flags)
	f.network.register(flags)
	f.runner.registerWithFolder(flags)
	return cmd
}

func (a *app) detect(ctx context.Context, f *detectFlags, paths []string) error {
	model, err := a.modelOrBuiltIn(ctx, f.model, f.network)
	if err != nil {
		return err
	}
	chosen, threshold, err := f.selectDetections(model)
	if err != nil {
		return err
	}
	labels := labelTarget{format: strings.TrimSuffix(f.format.value, "-dataset"), out: f.out, names: f.names, labelsOnly: f.labelsOnly}
	pictures, videos, err := a.separateVideos(f, paths)
	if err != nil {
		return err
	}
	if err := f.next.check(len(videos)); err != nil {
		return err
	} else if f.next.byDoubt() {
		chosen, threshold = chosen.doubting(model, threshold)
	}
	var d *dataset.Dataset
	if len(paths) > 0 {
		if d, err = a.listPictures(ctx, pictures, model.Classes(), f.data.exclude); err == nil && len(d.Items)+len(videos) == 0 {
			err = fmt.Errorf("found no pictures in %s", someOf(paths))
		}
	} else if d, err = a.openData(ctx, &f.data); err == nil {
		a.describeData(d)
	}
	if err == nil && f.next.unlabelledOnly {
		err = a.dropLabelled(ctx, &f.data, d, paths)
	}
	if err != nil {
		return err
	}

	if len(paths) == 0 {
		if err := cmp.Or(checkOutside(f.out, d.Path), checkOutside(f.draw, d.Path), f.runner.checkOutside(d.Path)); err != nil {
			return err
		}
	}
	if err := a.prepareLabels(labels, d); err != nil {
		return err
	}

	if err := a.numberAs(d, f.names); err != nil {
		return err
	}
	numbered := withClasses(d, model.Classes())
	a.noteNumbers(labels, numbered)

	b := batch{model: model, items: d.Items, scan: f.effort.options(threshold), chosen: chosen, top: f.next.top, numbers: classNumbers(numbered)}
	if f.draw != "" {
		// A resumed run finds its own drawings there.
		if b.drawings, err = a.drawingPaths(f.draw, d.Items, f.runner.resume && f.runner.onSlurm()); err != nil {
			return err
		}
	}
	words := append([]string{"detect", f.model, d.Path, d.Split, f.out, f.draw, f.format.value, fmt.Sprintf("{%v %v 0}", b.scan.Threshold, f.effort.word())}, paths...)
	words = slices.Concat(words, f.classes, f.classThresholds)
	return stageDrawings(f, b.drawings, videos, func() error {
		if len(videos) > 0 {
			return a.writeOut(f.out, func(w io.Writer) error { return a.writeLines(ctx, b, d, videos, w) })
		}
		return a.onSharedRunner(ctx, &f.runner, words, func(ctx context.Context) error { return a.writeDetections(ctx, f, b, d, labels) })
	})
}

// writeLines writes the lines of the pictures, and then those of the videos' frames.
func (a *app) writeLines(ctx context.Context, b batch, d *dataset.Dataset, videos []videoJob, w io.Writer) error {
	ofPictures := a.emitResults(ctx, b, d, lineWriter{w, b.numbers}, terminalWidth(w) > 0)
	if ofPictures != nil && !errors.Is(ofPictures, errNoPicture) {
		return ofPictures
	}
	read, err := a.detectInVideos(ctx, b, videos, w)
	if err == nil && read == 0 && ofPictures != nil {
		return errors.New("no picture or video could be read")
	}
	return err
}

// writeDetections runs a batch over a set, and writes the results in the chosen format.
func (a *app) writeDetections(ctx context.Context, f *detectFlags, b batch, d *dataset.Dataset, labels labelTarget) error {
	if f.format.value != "jsonl" && f.format.value != "coco" {
		kept := newLabelCollector(withClasses(d, b.model.Classes()), labels.format == "voc")
		if err := a.emitResults(ctx, b, d, kept, false); err != nil {
			return err
		}
		return a.writeLabels(ctx, labels, kept.labelled(), nil)
	}
	return a.writeOut(f.out, func(w io.Writer) error {
		var results resultWriter = lineWriter{w, b.numbers}
		if f.format.value == "coco" {
			results = a.newCOCOWriter(w, d, b.model.Classes())
		}
		return a.emitResults(ctx, b, d, results, terminalWidth(w) > 0)
	})
}

// emitResults runs a batch, and hands each picture's detections to results.
func (a *app) emitResults(ctx context.Context, b batch, d *dataset.Dataset, results resultWriter, sharesTerminal bool) error {
	if b.chosen.Doubt {
		results = &doubtRanker{resultWriter: results, top: b.top}
	}
	pictures, objects := 0, 0
	b.emit = func(i int, s scanned) error {
		if s.Lost.Area() > 0 && d.Path == "" { // a labelled set lists this among its problems
			a.report.warn(fmt.Sprintf("%s is cut short, and %.0f%% of the picture is lost", b.items[i].Path, 100*s.Lost.Area()/float64(s.Width*s.Height)))
		}
		if sharesTerminal {
			a.report.erase()
		}
		pictures, objects = pictures+1, objects+len(s.Found)
		return results.add(&b.items[i], s)
	}
	if lines, ok := results.(lineWriter); ok {
		b.fail = func(i int, s scanned) error { return lines.add(&b.items[i], s) }
	}
	if err := a.runBatch(ctx, b); err != nil {
		return err
	}
	if err := results.finish(); err != nil {
		return err
	}
	a.report.note(textfile.Count(objects, "detection") + " in " + textfile.Count(pictures, "image"))
	return nil
}

// listPictures makes an unlabelled set of files, and of the pictures in and below
// folders. Pictures and classes are numbered from 1.
func (a *app) listPictures(ctx context.Context, paths, classes, exclude []string) (*dataset.Dataset, error) {
	excluded, err := filetree.NewExclusion(exclude)
	if err != nil {
		return nil, err
	}
	d := &dataset.Dataset{Classes: classes}
	for i := range classes {
		d.ClassIDs = append(d.ClassIDs, dataset.ID(fmt.Sprint(i+1)))
	}
	add := func(path, name string) {
		if excluded.Covers(filepath.ToSlash(name)) {
			return
		}
		d.Items = append(d.Items, dataset.Item{Path: path, Name: filepath.ToSlash(name), ID: dataset.ID(fmt.Sprint(len(d.Items) + 1)), Unlabelled: true})
	}
	for _, path := range paths {
		if !isFolder(path) {
			add(path, filepath.Base(path))
			continue
		}
		files, failed, err := filetree.Files(ctx, path)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			failed = append(failed, err)
		}
		for _, err := range failed {
			a.report.unreadable(err.Error())
		}
		before := len(d.Items)
		for _, file := range files {
			if name, err := filepath.Rel(path, file); err == nil && filetree.IsPicture(file) {
				add(file, name)
			}
		}
		if len(d.Items) == before && len(paths) > 1 {
			a.report.warn(path + " holds no pictures")
		}
	}
	return d, nil
}
