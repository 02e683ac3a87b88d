package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/read"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
)

// Up to fewPhotos are cross-validated in so many folds: a sixth of them would say too little.
const fewPhotos, folds = 48, 3

// trainAndTest trains on one kind of features, and says how good the model is and how sure that is.
func trainAndTest(ctx context.Context, data *dataset.Dataset, o Options) (*Result, error) {
	labelled := slices.DeleteFunc(slices.Clone(data.Items), func(it dataset.Item) bool { return it.Unlabelled })
	few, share := o.CrossValidate && len(labelled) <= fewPhotos, 1.0
	if few {
		share = 1.0 / folds
	}
	result, err := trainOn(ctx, data, o.part(0, share))
	if err != nil {
		return nil, err
	}
	tested := len(result.set.Where(func(p *photos.Photo) bool { return !p.IsTraining() && p.Turn == 0 && len(p.Objects) > 0 }))
	if few {
		if tested, err = crossValidate(ctx, data, o.part(share, 1-share), result); err != nil {
			return nil, err
		}
	}
	run := newRun(o.Jobs, o.Seed, o.Memory, o.part(1, 0).Progress)
	run.Warnings = result.Warnings
	if calibrate.Warn(run, result.HeldOut, result.tried); result.HeldOut != nil {
		err = calibrate.Bound(ctx, run, result.HeldOut, tested)
	}
	result.Warnings = run.Warnings
	return result, err
}

// crossValidate replaces a result's figures by those of whole runs that each leave a fold out. It
// counts the independent photos of objects that were tested.
func crossValidate(ctx context.Context, data *dataset.Dataset, o Options, result *Result) (tested int, _ error) {
	all := slices.DeleteFunc(slices.Clone(result.set.Photos), func(p photos.Photo) bool { return p.Turn != 0 })
	families, err := read.Families(ctx, o.Jobs, all, nil)
	if err != nil {
		return 0, err
	}
	// In this order, dealing in turn spreads each class over the folds, the rarest first.
	slices.SortStableFunc(families, func(a, b []int) int { return rarity(result.set, all[a[0]]) - rarity(result.set, all[b[0]]) })
	truth := &dataset.Dataset{Name: data.Name, Classes: data.Classes}
	var found [][]eval.Detection
	for fold := range min(folds, len(families)) {
		training, boxes := *data, 0
		training.Items = nil
		for k, family := range families {
			for _, i := range family {
				if k%folds != fold {
					training.Items, boxes = append(training.Items, data.Items[all[i].Item]), boxes+len(all[i].Objects)
				}
			}
		}
		if boxes == 0 {
			continue
		}
		trial, err := trainOn(ctx, &training, o.part(float64(fold)/folds, 1.0/folds).trial("cross-validating").within(fmt.Sprint("fold-", fold)))
		if err != nil {
			return 0, err
		}
		scanner := trial.Model.NewScanner(detector.Options{Threshold: detector.WeakThreshold, Jobs: o.Jobs})
		for k := fold; k < len(families); k += folds {
			for n, i := range families[k] {
				item := knownTo(trial.Model, data, data.Items[all[i].Item])
				picture, err := item.Load()
				if err != nil {
					return 0, err
				}
				detections, err := detect(ctx, scanner, picture)
				if err != nil {
					return 0, err
				}
				if truth.Items, found = append(truth.Items, item), append(found, detections); n == 0 && showsAny(item) {
					tested++
				}
			}
		}
	}
	if tested == 0 {
		result.HeldOut, result.HeldOutImages = nil, 0
		return 0, nil
	}
	result.HeldOut, err = eval.Score(truth, found, eval.Options{Classes: result.set.Names()})
	result.tried, result.HeldOutImages, result.CrossValidated = result.HeldOut, len(truth.Items), true
	return tested, err
}

// rarity orders photos by their rarest class.
func rarity(set *photos.Set, p photos.Photo) int {
	if len(p.Objects) == 0 {
		return -1
	}
	rarest := slices.MinFunc(p.Objects, func(a, b photos.Object) int {
		return cmp.Or(set.Classes[a.Class].Boxes-set.Classes[b.Class].Boxes, a.Class-b.Class)
	})
	return set.Classes[rarest.Class].Boxes*len(set.Classes) + rarest.Class
}

// knownTo returns an item whose boxes are ignored if a model lacks their class.
func knownTo(m *detector.Model, data *dataset.Dataset, item dataset.Item) dataset.Item {
	classes := m.Classes()
	item.Objects = wire.Each(item.Objects, func(o dataset.Object) dataset.Object {
		o.Ignore = o.Ignore || !slices.Contains(classes, data.Classes[o.Class])
		return o
	})
	return item
}

func showsAny(item dataset.Item) bool {
	return slices.ContainsFunc(item.Objects, func(o dataset.Object) bool { return !o.Ignore })
}

func detect(ctx context.Context, scanner *detector.Scanner, picture *imaging.Image) ([]eval.Detection, error) {
	found, err := scanner.Detect(ctx, picture)
	return wire.Each(found, func(d detector.Detection) eval.Detection {
		return eval.Detection{Class: d.Class, Score: d.Score, Box: d.Box}
	}), err
}
