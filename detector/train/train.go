package train

import (
	"context"
	"errors"
	"fmt"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/checkpoint"
	"github.com/hierdet/hdet/detector/internal/hog/layout"
	"github.com/hierdet/hdet/detector/internal/hog/learner"
	"github.com/hierdet/hdet/detector/internal/hog/mine"
	"github.com/hierdet/hdet/detector/internal/hog/parts"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/read"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/eval"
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

// Train learns a detector of the data set's classes. Classes without boxes are
// left out, and so are photos that cannot be read.
func Train(ctx context.Context, data *dataset.Dataset, options Options) (*Result, error) {
	r, err := newRecipe(data, options)
	if err != nil {
		return nil, err
	}
	r.useHOG()
	return r.train(ctx)
}

func newRecipe(data *dataset.Dataset, options Options) (*recipe, error) {
	o, err := options.resolve()
	return &recipe{Options: o, data: data, run: newRun(o.Jobs, o.Seed, o.Memory, o.Progress)}, err
}

func (r *recipe) useHOG() {
	count := r.Parts
	if count == 0 {
		count = parts.Usual(read.Sizes(r.data, r.Classes))
	}
	if count > 0 {
		r.parts = parts.Count(count)
	}
	r.learner = learner.Learner{Parts: count > 0, Options: mine.Options{
		Global: r.Prior != None, Regroup: r.Prior == Tree && r.Tree == nil,
		Layout: layout.Options{Mirror: layout.Rule(r.Mirror), Turn: layout.Rule(r.Turn)},
	}}
}

// train runs the stages that no checkpoint holds yet.
func (r *recipe) train(ctx context.Context) (*Result, error) {
	folder := checkpoint.Folder(r.Checkpoints)
	s, err := folder.Open(ctx, r.run, r.data, r.settings(), r.Resume)
	if err != nil {
		return nil, err
	}
	stages, total := r.stages(ctx, &s), 0.0
	for _, stage := range stages {
		total += stage.weight
	}
	if s.Stages > 0 {
		r.run.Note(fmt.Sprintf("resuming after stage %d of %d", s.Stages, len(stages)))
	}
	for i, stage := range stages {
		if r.run.Enter(stage.weight / total); i < s.Stages {
			continue
		}
		if err := stage.run(); err != nil {
			return nil, err
		}
		if s.Stages++; s.Stages == len(stages) { // nothing needs these any more
			s.Candidates, s.Trials = propose.Candidates{}, propose.Trials{}
		}
		if err := folder.Save(r.run, s); err != nil {
			return nil, err
		}
	}
	defer r.run.Finish()
	return r.conclude(s)
}

// conclude tries context, scores the held-out photos and packs the model.
func (r *recipe) conclude(s checkpoint.State) (*Result, error) {
	truth, result := calibrate.Truth{Data: r.data, Set: s.Set}, &Result{Unreadable: wire.Each(s.Set.Unreadable, errors.New)}
	weights, detections, err := calibrate.Context(r.run, truth, s.Classifier, s.Detections)
	if err == nil {
		result.HeldOut, result.HeldOutImages, err = calibrate.HeldOut(r.run, truth, detections)
	}
	if err != nil {
		return nil, err
	}
	d := &stored.Detector{
		Prior: string(r.Prior), Threshold: calibrate.Threshold(s.Set, detections),
		Model: cascade.Model{Proposer: r.learner.Finish(s.Proposer, s.Set.Shrink, r.Compact), Classifier: weights},
		Classes: wire.Each(s.Set.Classes, func(c photos.Class) stored.Class {
			return stored.Class{Name: c.Name, Boxes: c.Boxes, Mirrored: c.Mirrored}
		}),
	}
	for _, p := range s.Set.Photos {
		if p.Turn == 0 {
			d.Fingerprints = append(d.Fingerprints, p.Fingerprint)
		}
	}
	if r.Compact {
		d.Round()
	} else {
		d.Summaries, d.Statistics = s.Summaries, s.Statistics
	}
	if result.Model, err = detector.New(d); err != nil {
		return nil, fmt.Errorf("training gave an unusable model: %w", err)
	}
	result.Warnings = r.run.Warnings
	return result, nil
}
