package train

import (
	"context"
	"errors"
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

// state is what the stages hand on to each other, and what a checkpoint holds.
type state struct {
	// Stages counts those that are finished.
	Stages  int
	Classes []class
	// Photos are seen Shrink times smaller than they are, and so are all boxes.
	Photos     []photo
	Shrink     int
	Instances  []instance // the boxes that are learned from, in the order of the photos
	Background *features.Background
	Model      *roots.Model
	ViewBoxes  []int // instances of each view
	// Trials are the model as learned without one fold each, and Found is what they
	// detect in the photos of those folds.
	Trials []fit
	Found  [][]roots.Found
	Notes  stored.Notes

	Warnings, Unreadable []string
}

type trainer struct {
	settings
	state
	Jobs        int
	data        *dataset.Dataset
	meter       meter
	cache       photoCache
	checkpoints *checkpoints // nil if none are kept
	portraits   [][]uint8    // by instance, while classes are being studied
}

type class struct {
	Name     string
	Boxes    int // in all photos
	Taught   int // among the instances
	Group    int
	Mirrored bool
	// Turned is set if the photos of its group were copied at other angles.
	Turned bool
}

// stage is one step of the recipe, with its usual share of the time.
type stage struct {
	run    func(context.Context) error
	weight float64
}

func (t *trainer) recipe() []stage {
	stages := []stage{{t.readPhotos, 6}, {t.studyClasses, 6}, {t.fitTemplates, 25}, {t.collectCandidates, 35}, {t.fitRootJudge, 28}}
	if t.partCount() > 0 {
		stages = append(stages, stage{t.fitParts, 70})
	}
	return stages
}

// Train learns a detector of the data set's classes. Classes without boxes are
// left out, and so are photos that cannot be read.
func Train(ctx context.Context, data *dataset.Dataset, options Options) (*Result, error) {
	t, err := newTrainer(data, options)
	if err != nil {
		return nil, err
	}
	if options.Checkpoints != "" {
		if err := t.openCheckpoints(ctx, options.Checkpoints, options.Resume); err != nil {
			return nil, err
		}
	}
	stages, total := t.recipe(), 0.0
	for _, s := range stages {
		total += s.weight
	}
	for i, s := range stages {
		t.meter.enter(s.weight / total)
		if i < t.Stages {
			continue
		}
		if err := s.run(ctx); err != nil {
			return nil, err
		}
		if t.Stages++; t.Stages == len(stages) {
			t.dropCandidates()
		}
		if err := t.saveStage(); err != nil {
			return nil, err
		}
	}
	defer t.meter.finish()
	return t.conclude()
}

func newTrainer(data *dataset.Dataset, options Options) (*trainer, error) {
	s, err := options.resolve()
	if err != nil {
		return nil, err
	}
	t := &trainer{settings: s, Jobs: options.jobs(), data: data, meter: meter{report: options.Progress}}
	t.cache.room = t.share(photoShare)
	return t, nil
}

// conclude tries context, scores the held-out photos and packs the model.
func (t *trainer) conclude() (*Result, error) {
	if err := t.fitContext(); err != nil {
		return nil, err
	}
	result := &Result{}
	if err := t.scoreHeldOut(result); err != nil {
		return nil, err
	}
	t.Model.Enlarge(float64(t.Shrink))
	d := &stored.Detector{Prior: string(t.Prior), Threshold: t.suggestThreshold(), Roots: t.Model}
	if !t.Compact {
		d.Notes = &t.Notes
		d.Notes.Background = t.Background
	}
	for _, c := range t.Classes {
		d.Classes = append(d.Classes, stored.Class{Name: c.Name, Boxes: c.Boxes, Mirrored: c.Mirrored})
	}
	for _, p := range t.Photos {
		if p.Turn == 0 {
			d.Fingerprints = append(d.Fingerprints, p.Fingerprint)
		}
	}
	if t.Compact {
		d.Round()
	}
	var err error
	if result.Model, err = detector.New(d); err != nil {
		return nil, fmt.Errorf("training gave an unusable model: %w", err)
	}
	result.Warnings = t.Warnings
	for _, message := range t.Unreadable {
		result.Unreadable = append(result.Unreadable, errors.New(message))
	}
	return result, nil
}

func (t *trainer) warn(message string) {
	t.Warnings = append(t.Warnings, message)
	t.meter.say(Progress{Warning: message})
}

// stream names a use of random numbers.
type stream uint64

const (
	streamFolds stream = iota + 1
	streamBackground
	streamViews
	streamJitter
	streamSketch
	streamMining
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
