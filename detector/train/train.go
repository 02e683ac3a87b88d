package train

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/features"
)

// Result is a trained model, and what its user should know about it.
type Result struct {
	Model *detector.Model
	// HeldOut scores the model, before its last refit, on HeldOutImages photos that
	// it had not seen. It is nil if no photo could be spared. A class's last boxes
	// are never held out, so the rarest classes are missing from it.
	HeldOut       *eval.Result
	HeldOutImages int
	Warnings      []string
	// Unreadable has an error for each photo that was left out.
	Unreadable []error
}

// trainer is the state that the stages hand on to each other.
type trainer struct {
	Options
	data   *dataset.Dataset
	meter  meter
	result Result

	classes    []class
	photos     []photo
	instances  []instance // the boxes that are learned from, in the order of the photos
	background *features.Background
	model      *roots.Model
	viewBoxes  []int // instances of each view
	samples    []sample
	threshold  float64
}

type class struct {
	name     string
	boxes    int // in all photos
	taught   int // among the instances
	group    int
	mirrored bool
}

// Train learns a detector of the data set's classes. Classes without boxes are
// left out, and so are photos that cannot be read.
func Train(ctx context.Context, data *dataset.Dataset, options Options) (*Result, error) {
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	t := &trainer{Options: options, data: data, meter: meter{report: options.Progress}}
	for _, stage := range []func(context.Context) error{
		t.readPhotos, t.chooseGeometry, t.studyClasses, t.fitTemplates, t.collectSamples, t.fitJudge,
	} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	d := &stored.Detector{Prior: string(t.Prior), Threshold: t.threshold, Roots: t.model}
	for _, c := range t.classes {
		d.Classes = append(d.Classes, stored.Class{Name: c.name, Boxes: c.boxes, Mirrored: c.mirrored})
	}
	for i := range t.photos {
		d.Fingerprints = append(d.Fingerprints, t.photos[i].fingerprint)
	}
	if t.result.Model, err = detector.New(d); err != nil {
		return nil, fmt.Errorf("training gave an unusable model: %w", err)
	}
	return &t.result, nil
}

func (t *trainer) warn(message string) { t.result.Warnings = append(t.result.Warnings, message) }

// stream names a use of random numbers.
type stream uint64

const (
	streamFolds stream = iota + 1
	streamInstances
	streamBackground
	streamViews
	streamJitter
	streamSubset
	streamPlacement // and the following, one for each round
)

// random returns the generator for one use and one item, so that what is drawn
// does not depend on the order in which the work is done.
func (t *trainer) random(use stream, item int) *rand.Rand {
	const spread = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG((t.Seed+1)*spread+uint64(use), (uint64(item)+1)*spread))
}

// atMost returns all of items if there are at most n, and else n evenly spaced ones.
func atMost[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	out := make([]T, n)
	for i := range out {
		out[i] = items[i*len(items)/n]
	}
	return out
}

func clamp[T int | float64](x, low, high T) T { return min(max(x, low), high) }
