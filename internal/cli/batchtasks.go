package cli

import (
	"context"
	"path/filepath"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/task"
)

// scanOrder is what the tasks of a batch share.
type scanOrder struct {
	Model     []byte
	Scan      detector.Options
	Recognise bool
	Chosen    selection
}

// scanItem is a picture of a batch, and where to draw it.
type scanItem struct {
	Path, Drawing string
	Stored        bool
}

func (it scanItem) Files() (source string, folders []string) {
	if it.Drawing != "" {
		folders = []string{filepath.Dir(it.Drawing)}
	}
	return it.Path, folders
}

var scanning = task.NewMapping("detect", func(o scanOrder) (func(context.Context, scanItem) (scanned, error), error) {
	model, err := detector.Decode("the jobs' copy of the model", o.Model)
	if err != nil {
		return nil, err
	}
	o.Scan.Jobs = 1
	b, scanner := batch{model: model, scan: o.Scan, recognise: o.Recognise, chosen: o.Chosen}, model.NewScanner(o.Scan)
	return func(ctx context.Context, it scanItem) (scanned, error) {
		return b.scanItem(ctx, scanner, &dataset.Item{Path: it.Path, Stored: it.Stored}, it.Drawing)
	}, nil
})

// delegate has the context's runner scan the pictures, and then hands on the results in order.
func (b *batch) delegate(ctx context.Context, meter *meter, deliver func(int, scanned) error) error {
	order := scanOrder{Scan: b.scan, Recognise: b.recognise, Chosen: b.chosen}
	file, err := b.model.Content(inside.Pass{}).File()
	if err == nil {
		order.Model, err = modelfile.Encode(file)
	}
	if err != nil {
		return err
	}
	list := make([]scanItem, len(b.items))
	for i, it := range b.items {
		list[i] = scanItem{Path: it.Path, Drawing: b.drawing(i), Stored: it.Stored}
	}
	results, err := scanning.Run(ctx, order, list, func(done int) { meter.count("detecting", done, len(list)) })
	if err != nil {
		return err
	}
	for i := range list {
		s, err := results.At(i)
		if err != nil {
			return err
		}
		if s.Failure != "" { // the set may know better why, and where else it looked
			if _, known := b.items[i].Load(); known != nil {
				s.Failure = known.Error()
			}
		}
		if err := deliver(i, s); err != nil {
			return err
		}
	}
	return nil
}
