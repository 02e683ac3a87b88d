package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/eval/report"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/textfile"
)

// A source is a model or a file of results to be scored.
type source struct {
	path    string
	isModel bool
	model   *detector.Model
}

// sourceFlag is --model or --results. They add to one list, which keeps their order.
type sourceFlag struct {
	list    *[]*source
	isModel bool
}

func (sourceFlag) String() string { return "" }
func (sourceFlag) Type() string   { return "PATH" }

func (s sourceFlag) Set(path string) error {
	*s.list = append(*s.list, &source{path: path, isModel: s.isModel})
	return nil
}

func (a *app) loadModels(ctx context.Context, f *evalFlags) (err error) {
	if len(f.sources) == 0 {
		f.sources = []*source{{isModel: true}}
	}
	f.data.picturesOptional = true
	for _, s := range f.sources {
		if s.isModel {
			if s.model, err = a.loadModel(ctx, s.path, f.network); err != nil {
				return err
			}
			f.data.picturesOptional = false
		}
	}
	return nil
}

// runNames returns a short name for each source, or its whole path where that is needed to tell them apart.
func runNames(sources []*source) []string {
	names, uses := make([]string, len(sources)), map[string]int{}
	for i, s := range sources {
		path, _ := filepath.Abs(s.path) // without a working folder the file could not have been read
		if name := filepath.Base(path); name == modelName || name == "predictions.json" {
			path = filepath.Dir(path)
		}
		if names[i] = filepath.Base(path); s.path == "" {
			names[i] = "built-in model"
		} else if !isFolder(path) {
			names[i] = withoutExt(names[i])
		}
		uses[names[i]]++
	}
	for i, s := range sources {
		if uses[names[i]] > 1 {
			names[i] = s.path
		}
	}
	return names
}

func modelRun(name string, m *detector.Model, found [][]eval.Detection) report.Run {
	var borrows []string
	for _, c := range m.Content(inside.Pass{}).Borrowings() {
		borrows = append(borrows, c.String())
	}
	return report.Run{
		Name: name, Found: found, Threshold: new(m.Threshold()), Classes: m.Classes(), Counts: m.Counts(), Groups: m.Groups(), Borrows: borrows,
		Templates: func(group int) (pictures []*imaging.Image) {
			for _, view := range m.Templates(group) {
				pictures = append(pictures, view[0])
			}
			return pictures
		},
	}
}

// gatherRuns runs the models and reads the results. The quick checks come before any slow work.
func (a *app) gatherRuns(ctx context.Context, f *evalFlags, d *dataset.Dataset) ([]report.Run, report.Options, error) {
	opts := report.Options{Options: eval.Options{Protocol: eval.Protocol(f.protocol.value), IoU: f.iou.value, MaxDetections: f.maxDetections}, Seed: a.seed}
	if !slices.ContainsFunc(d.Counts(), func(n int) bool { return n > 0 }) {
		if d.Split != "val" && slices.Contains(d.Splits, "val") {
			return nil, opts, fmt.Errorf("the %s split of %s has no boxes to score; try --split val", d.Split, d.Path)
		}
		return nil, opts, fmt.Errorf("%s has no boxes to score", d.Path)
	}
	runs, known := make([]report.Run, len(f.sources)), slices.Clone(d.Classes)
	for i, name := range runNames(f.sources) {
		var err error
		if s := f.sources[i]; s.isModel {
			err = a.checkClasses(d, s.model, f.knownOnly)
			known = missingFrom(missingFrom(s.model.Classes(), known), known)
		} else {
			runs[i].Found, err = a.readResults(d, s.path, dataset.ResultOptions{SkipUnknown: f.skipUnknown, Names: f.names, ImageIDs: f.imageIDs.value})
		}
		if runs[i].Name = name; err != nil {
			return nil, opts, err
		}
	}
	if f.knownOnly {
		if opts.Classes = known; len(known) == 0 {
			return nil, opts, errors.New("no class of the set is known to all the models")
		}
	}
	for i, s := range f.sources {
		if s.isModel {
			found, seen, err := a.detectWeakly(ctx, d, s.model, f.effort)
			if err != nil {
				return nil, opts, err
			}
			if runs[i] = modelRun(runs[i].Name, s.model, found); seen > 0 {
				opts.Notes = append(opts.Notes, fmt.Sprintf("%s was trained on %d of these images, so the figures flatter it.", runs[i].Name, seen))
			}
		}
		if f.threshold.given {
			runs[i].Threshold = &f.threshold.value
		}
	}
	if f.out != "" && !slices.ContainsFunc(runs, knowsCounts) {
		opts.Notes = append(opts.Notes, a.countTrainingSplit(ctx, f.data, d, &runs[0])...)
	}
	return runs, opts, nil
}

// countTrainingSplit gives a run the counts of d's own training split, if it has one, and returns a note that says so.
func (a *app) countTrainingSplit(ctx context.Context, data dataFlags, d *dataset.Dataset, run *report.Run) []string {
	if d.Split == "" || len(d.Splits) < 2 {
		return nil
	}
	data.split, data.prefer = "", "train"
	training, err := a.openData(ctx, &data)
	if err != nil || training.Split == d.Split {
		return nil
	}
	run.Classes, run.Counts = training.Classes, training.Counts()
	return []string{"Training boxes are counted in the set's " + training.Split + " split."}
}

func (a *app) readResults(d *dataset.Dataset, path string, opts dataset.ResultOptions) ([][]eval.Detection, error) {
	results, err := d.ReadResults(path, opts)
	if errors.Is(err, dataset.ErrNotInSet) && !errors.Is(err, dataset.ErrCountsFromZero) {
		return nil, fmt.Errorf("%w; check --dataset and --split, or leave such detections out with --skip-unknown", err)
	} else if err != nil {
		return nil, err
	}
	for _, doubt := range results.Doubts {
		a.report.warn(path + ": " + doubt)
	}
	if results.Skipped > 0 {
		a.report.warn(path + ": left out " + textfile.Count(results.Skipped, "detection") + " whose picture or class is not in the set")
	}
	if results.ByID && d.Format != "coco" {
		a.report.warn(path + " gives ids, and a set in " + d.Format + " has none: they are taken for those that `hdet data convert --to coco` gives it")
	}
	return results.Found, nil
}

// checkClasses fails if there is nothing that the model could find in d.
func (a *app) checkClasses(d *dataset.Dataset, model *detector.Model, knownOnly bool) error {
	var present []string
	for c, n := range d.Counts() {
		if n > 0 {
			present = append(present, d.Classes[c])
		}
	}
	unknown := missingFrom(model.Classes(), present)
	switch {
	case len(unknown) == len(present):
		return fmt.Errorf("the model and the set share no class: the model has %s; the set has %s", someOf(model.Classes()), someOf(present))
	case len(unknown) > 0 && knownOnly:
		a.report.note("leaving out " + textfile.Count(len(unknown), "class") + " that the model lacks: " + someOf(unknown))
	case len(unknown) > 0:
		a.report.warn("the model lacks " + textfile.Count(len(unknown), "class") + " of the set, scored 0 unless --known-only is given: " + someOf(unknown))
	}
	return nil
}

// detectWeakly returns even the weak detections in each labelled item of d, and how many of them
// the model was trained on. It marks as unlabelled the items that cannot be read, so that no run is scored on them.
func (a *app) detectWeakly(ctx context.Context, d *dataset.Dataset, model *detector.Model, effort effortFlags) (found [][]eval.Detection, seen int, err error) {
	var (
		familiar []string
		items    []dataset.Item
		places   []int
		read     int
	)
	for i := range d.Items {
		if it := &d.Items[i]; !it.Unlabelled {
			items, places = append(items, *it), append(places, i)
			it.Unlabelled = true
		}
	}
	found = make([][]eval.Detection, len(d.Items))
	err = a.runBatch(ctx, batch{
		model: model, items: items, scan: effort.options(detector.WeakThreshold), recognise: true,
		emit: func(i int, s scanned) error {
			// What a damaged file has lost cannot be missed. The copy of an item shares its objects.
			for k := range items[i].Objects {
				o := &items[i].Objects[k]
				o.Ignore = o.Ignore || o.Box.Intersect(s.Lost).Area() > o.Box.Area()/4
			}
			if s.TrainedOn {
				seen, familiar = seen+1, append(familiar, items[i].Name)
			}
			found[places[i]], d.Items[places[i]].Unlabelled = plainDetections(s.Found), false
			read++
			return nil
		},
	})
	if seen > 0 && err == nil {
		advice := "train with --split train and evaluate with --split test"
		if d.Split == "test" || d.Split == "val" {
			advice = "if it was trained on another split, `hdet data check` names the copies"
		}
		a.report.warn(fmt.Sprintf("the model was trained on %d of the %s, so these figures flatter it (%s); %s", seen, textfile.Count(read, "image"), someOf(familiar), advice))
	}
	return found, seen, err
}
