package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/task"
)

// A batch runs a model over many pictures.
type batch struct {
	model  *detector.Model
	scan   detector.Options // without Jobs
	items  []dataset.Item
	chosen selection
	// top, if set, is the number of pictures to report of those in most doubt.
	top int
	// numbers holds each class's, for the JSON.
	numbers map[string]int
	// drawings, if set, names a file for each item, to draw its detections in.
	drawings []string
	// recognise asks whether the model was trained on each picture.
	recognise bool
	// emit gets each result in the items' order, one call at a time.
	emit func(i int, s scanned) error
	// fail, if set, gets in its turn each picture that cannot be read.
	fail func(i int, s scanned) error
}

// scanned is what was found in a picture.
type scanned struct {
	Width, Height int
	Found         []detector.Detection
	Lost          imaging.Box // as [imaging.Image.Lost]
	TrainedOn     bool
	Doubt         *float64 `json:",omitempty"` // if the selection asks
	Failure       string   // why the picture cannot be read
}

var errNoPicture = errors.New("no picture could be read")

// runBatch reports the pictures that cannot be read and goes on. It fails if none can.
func (a *app) runBatch(ctx context.Context, b batch) error {
	meter := a.report.startMeter()
	defer meter.stop()
	read := 0
	deliver := func(i int, s scanned) error {
		if s.Failure != "" {
			if a.report.unreadable(s.Failure); b.fail != nil {
				return b.fail(i, s)
			}
			return nil
		}
		read++
		return b.emit(i, s)
	}
	var err error
	if task.RunnerOf(ctx) != nil {
		err = b.delegate(ctx, meter, deliver)
	} else {
		err = b.scanHere(ctx, parallel.Jobs(a.jobs), meter, deliver)
	}
	if err == nil && read == 0 {
		return errNoPicture
	}
	return err
}

// scanHere scans the pictures in this process, and hands on the results in order as they come.
func (b *batch) scanHere(ctx context.Context, jobs int, meter *meter, deliver func(int, scanned) error) error {
	// Pictures are shared out first; spare cores then work within a picture.
	workers := max(min(jobs, len(b.items)), 1)
	b.scan.Jobs = jobs / workers
	scanners := make([]*detector.Scanner, workers)
	for w := range scanners {
		scanners[w] = b.model.NewScanner(b.scan)
	}
	var (
		mu      sync.Mutex
		waiting = map[int]scanned{} // finished out of turn
		next    int
	)
	return parallel.For(ctx, workers, len(b.items), func(worker, i int) error {
		s, err := b.scanItem(ctx, scanners[worker], &b.items[i], b.drawing(i))
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		waiting[i] = s
		for {
			s, finished := waiting[next]
			if !finished {
				meter.count("detecting", next+len(waiting), len(b.items))
				return nil
			}
			delete(waiting, next)
			next++
			if err := deliver(next-1, s); err != nil {
				return err
			}
		}
	})
}

func (b *batch) drawing(i int) string {
	if b.drawings == nil {
		return ""
	}
	return b.drawings[i]
}

// scanItem scans one picture, and draws it if drawing names a file.
func (b *batch) scanItem(ctx context.Context, scanner *detector.Scanner, it *dataset.Item, drawing string) (s scanned, err error) {
	var seen, whole *imaging.Image
	var bounds imaging.Box
	if pixels := b.model.EnoughPixels(inside.Pass{}); pixels > 0 && !b.scan.Exact {
		seen, bounds = it.LoadReduced(inside.Pass{}, pixels)
	}
	if seen == nil || b.recognise || drawing != "" {
		var failure error
		if whole, failure = it.Load(); failure != nil {
			return scanned{Failure: failure.Error()}, nil //nolint:nilerr // the batch goes on without it
		}
		seen, bounds = cmp.Or(seen, whole), whole.Bounds()
	}
	s = scanned{Width: int(bounds.W), Height: int(bounds.H), Lost: seen.Lost, TrainedOn: b.recognise && b.model.TrainedOn(whole, it.Path)}
	if s.Found, err = scanner.Detect(ctx, seen); err != nil {
		return s, err
	}
	if seen != whole {
		for i, d := range s.Found {
			s.Found[i].Box = d.Box.Scale(bounds.W/float64(seen.Width), bounds.H/float64(seen.Height)).Intersect(bounds)
		}
	}
	s.Doubt = b.chosen.doubt(s.Found)
	if s.Found = b.chosen.keep(s.Found); drawing != "" {
		err = pictures.NewPen(b.model).Save(drawing, whole, b.chosen.drawn(s.Found))
	}
	return s, err
}
