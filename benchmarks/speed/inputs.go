package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/importer"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
)

// open reads a split once.
func (b *bench) open(ctx context.Context, name, split string) (data *dataset.Dataset, err error) {
	key := name + "/" + split
	if b.sets[key] == nil {
		b.sets[key], err = run.Open(ctx, name, split)
	}
	return b.sets[key], err
}

// photos returns the first n colour photos of VOC2007 that are 4:3 and show the class,
// unless that is empty, enlarged to width x height.
func (b *bench) photos(ctx context.Context, n int, class string) (photos []*imaging.Image, err error) {
	data, err := b.open(ctx, "voc2007", b.split)
	if err != nil {
		return nil, err
	}
	for _, item := range data.Items {
		shown := func(o dataset.Object) bool { return data.Classes[o.Class] == class }
		if len(photos) == n || item.Width*height != item.Height*width || class != "" && !slices.ContainsFunc(item.Objects, shown) {
			continue
		}
		photo, err := item.Load()
		if err != nil {
			return nil, err
		}
		if photo.Channels == 3 {
			photos = append(photos, imaging.Resize(photo, width, height))
		}
	}
	return photos, nil
}

func published(file string) string { return filepath.Join(os.Getenv("HDET_DATA"), "dpm-models", file) }

func (b *bench) path(model string) string { return filepath.Join(b.models, model+".hdet") }

// stored returns the model of that name, which it makes if the folder lacks it.
func (b *bench) stored(name string, create func() (*detector.Model, error)) (*detector.Model, error) {
	if _, err := os.Stat(b.path(name)); err == nil {
		return detector.Load(b.path(name))
	}
	log.Printf("making %s", b.path(name))
	if err := os.MkdirAll(b.models, 0o755); err != nil {
		return nil, err
	}
	model, err := create()
	if err != nil {
		return nil, err
	}
	return model, model.Save(b.path(name))
}

// imported is `hdet import`, by default of the twenty models of VOC2007. The cascade is learned on its trainval.
func (b *bench) imported(ctx context.Context, name string, levels int, cascade bool, files ...string) (*detector.Model, error) {
	return b.stored(name, func() (*detector.Model, error) {
		data, err := b.open(ctx, "voc2007", "trainval")
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			for _, class := range data.Classes {
				files = append(files, published(class+"_final.mat"))
			}
		}
		options := importer.Options{Levels: levels}
		if cascade {
			options.Dataset = data
		}
		result, err := importer.Import(ctx, files, options)
		if err != nil {
			return nil, err
		}
		return result.Model, nil
	})
}

// trained is `hdet train` on the photos that choose picks from a split, and for the classes that it names.
func (b *bench) trained(ctx context.Context, name, set, split string, options train.Options, choose func(*dataset.Dataset) ([]dataset.Item, []string)) (*detector.Model, error) {
	return b.stored(name, func() (*detector.Model, error) {
		data, err := b.open(ctx, set, split)
		if err != nil {
			return nil, err
		}
		part := *data
		part.Items, options.Classes = choose(data)
		result, err := train.Train(ctx, &part, options)
		if err != nil {
			return nil, err
		}
		return result.Model, nil
	})
}
