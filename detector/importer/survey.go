package importer

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/star"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

const usualPhotos, leastPhotos = 200, 20

// photo is what the exact scan made of an item.
type photo struct {
	item        *dataset.Item
	fingerprint uint64
	found       []star.Found
	samples     []star.Sample
	err         error
}

// survey scans a sample of the set. It also returns why some photos were left out.
func survey(ctx context.Context, model *star.Model, o Options) (photos []photo, unreadable []error, err error) {
	order := rand.New(rand.NewPCG(o.Seed, 0)).Perm(len(o.Dataset.Items))
	photos = make([]photo, min(len(order), cmp.Or(o.Photos, usualPhotos)))
	plan, detectors := star.NewPlan(model), make([]*star.Detector, parallel.Jobs(o.Jobs))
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
	// A photo that is too small for some component has fewer samples than there are components.
	components := 0
	for _, m := range model.Mixtures {
		components += len(m.Components)
	}
	if photos = slices.DeleteFunc(photos, func(p photo) bool { return len(p.samples) < components }); len(photos) < leastPhotos {
		return nil, nil, fmt.Errorf("%s: the sample has %s of at least 40x40 pixels, and a cascade needs %d",
			o.Dataset.Path, textfile.Count(len(photos), "readable photo"), leastPhotos)
	}
	return photos, unreadable, nil
}
