package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

func loadModel(path string) (*detector.Model, error) {
	if path == "" {
		return nil, usagef("name a model with --model; `hdet train` and `hdet demo` write one")
	}
	return detector.Load(modelIn(path))
}

func (a *app) modelOrBuiltIn(path string) (*detector.Model, error) {
	if path != "" {
		return loadModel(path)
	}
	a.report.note("using the built-in model of PASCAL VOC's 20 classes; name your own with --model")
	return pretrained.VOC2007()
}

// A batch runs a model over many pictures.
type batch struct {
	model *detector.Model
	scan  detector.Options // without Jobs
	items []dataset.Item
	// inspect, if set, sees each picture with its detections. Calls are concurrent.
	inspect func(i int, m *imaging.Image, found []detector.Detection) error
	// emit gets each result in the items' order, one call at a time.
	emit func(i int, s scanned) error
}

// scanned is what was found in a picture.
type scanned struct {
	width, height int
	found         []detector.Detection
}

// runBatch reports the pictures that cannot be read and goes on. It fails if none can.
func (a *app) runBatch(ctx context.Context, b batch) error {
	// Pictures are shared out first; spare cores then work within a picture.
	workers := max(min(parallel.Jobs(a.jobs), len(b.items)), 1)
	b.scan.Jobs = parallel.Jobs(a.jobs) / workers
	scanners := make([]*detector.Scanner, workers)
	for w := range scanners {
		scanners[w] = b.model.NewScanner(b.scan)
	}
	meter := a.report.startMeter()
	defer meter.stop()

	var (
		mu         sync.Mutex
		waiting    = map[int]*scanned{} // finished out of turn; nil if unreadable
		next, read int
	)
	finish := func(i int, s *scanned) error {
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
			if s != nil {
				read++
				if err := b.emit(next-1, *s); err != nil {
					return err
				}
			}
		}
	}
	err := parallel.For(ctx, workers, len(b.items), func(worker, i int) error {
		m, err := b.items[i].Load()
		if err != nil {
			a.report.unreadable(err.Error())
			return finish(i, nil)
		}
		found, err := scanners[worker].Detect(ctx, m)
		if err == nil && b.inspect != nil {
			err = b.inspect(i, m, found)
		}
		if err != nil {
			return err
		}
		return finish(i, &scanned{m.Width, m.Height, found})
	})
	if err == nil && read == 0 {
		return errors.New("no picture could be read")
	}
	return err
}
