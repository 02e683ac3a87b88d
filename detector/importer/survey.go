package importer

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

const usualPhotos, leastPhotos = 150, 20

// photo is what the open cascade made of an item.
type photo struct {
	item        *dataset.Item
	fingerprint uint64
	found       []dpm.Found
	samples     []dpm.Sample
	err         error
}

// survey gives the model an open cascade, and runs it on a sample of the set. It also
// returns why some photos were left out.
func survey(ctx context.Context, model *dpm.Model, o Options) (photos []photo, unreadable []error, err error) {
	order := rand.New(rand.NewPCG(o.Seed, 0)).Perm(len(o.Dataset.Items))
	photos = make([]photo, min(len(order), cmp.Or(o.Photos, usualPhotos)))
	var moments dpm.Moments
	for _, i := range order[:min(len(photos), 2*leastPhotos)] {
		// A photo that cannot be read is reported below.
		if picture, err := o.Dataset.Items[i].Load(); err == nil && ctx.Err() == nil {
			moments.Add(picture)
		}
	}
	basis, err := moments.Basis(model)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", o.Dataset.Path, err)
	}
	model.Open(basis)
	plan, detectors := dpm.NewPlan(model), make([]*dpm.Detector, parallel.Jobs(o.Jobs))
	var (
		mu   sync.Mutex
		done int
	)
	err = parallel.For(ctx, len(detectors), len(photos), func(worker, i int) (err error) {
		if detectors[worker] == nil {
			detectors[worker] = plan.NewDetector(1)
		}
		p := &photos[i]
		p.item = &o.Dataset.Items[order[i]]
		picture, loadErr := p.item.Load()
		if p.err = loadErr; loadErr == nil {
			p.fingerprint = stored.Fingerprint(picture)
			p.found, p.samples, err = detectors[worker].Survey(ctx, picture)
		}
		mu.Lock()
		defer mu.Unlock()
		if done++; o.Progress != nil {
			o.Progress(done, len(photos))
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, p := range photos {
		if p.err != nil {
			unreadable = append(unreadable, p.err)
		}
	}
	useless := func(p photo) bool {
		return !slices.ContainsFunc(p.samples, func(s dpm.Sample) bool { return len(s.Sums) > 0 })
	}
	if photos = slices.DeleteFunc(photos, useless); len(photos) < leastPhotos {
		return nil, nil, fmt.Errorf("%s: the sample has %s of at least 40x40 pixels, and a cascade needs %d",
			o.Dataset.Path, textfile.Count(len(photos), "readable photo"), leastPhotos)
	}
	return photos, unreadable, nil
}
