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
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/eval"
)

// Result is a trained model, and what its user should know about it.
type Result struct {
	Model *detector.Model
	// HeldOut scores the model, before its last refit, on HeldOutImages photos that it had not
	// seen, with a 95% interval. It is nil if no photo could be spared. A class's last boxes are
	// never held out, so the rarest classes are missing from it. Unlabelled photos play no part in it.
	HeldOut       *eval.Result
	HeldOutImages int
	// CrossValidated is set if HeldOut pools the folds of [Options.CrossValidate].
	CrossValidated bool
	Warnings       []string
	// Unreadable has an error for each photo that was left out.
	Unreadable []error

	set *photos.Set
	// tried scores all photos that some fit of the class weights left out, or is nil.
	tried *eval.Result
}

// Train learns a detector of the data set's classes. Classes without boxes are
// left out, and so are photos that cannot be read.
func Train(ctx context.Context, data *dataset.Dataset, options Options) (*Result, error) {
	r, err := newRecipe(data, options)
	if err != nil {
		return nil, err
	}
	first := r.Options
	if len(first.Unlabelled) > 0 {
		first = first.part(0, float64(len(data.Items))/float64(len(data.Items)+len(first.Unlabelled)))
	}
	trainer := trainAndTest
	if r.Features == autoFeatures {
		trainer = trainTheBetter
	}
	result, err := trainer(ctx, data, first)
	if err == nil && len(first.Unlabelled) > 0 {
		err = r.learnUnlabelled(ctx, result)
	}
	if err == nil && r.Features == hogFeatures && result.HeldOut != nil && result.HeldOut.MAP < poorForHOG && options.Progress != nil {
		options.Progress(Progress{Fraction: 1, Note: "HOG does badly here; --features auto also tries a pretrained network, which is better on things that vary in shape"})
	}
	return result, err
}

// trainOn trains on one kind of features. It tests the model only on the photos that it held out.
func trainOn(ctx context.Context, data *dataset.Dataset, options Options) (*Result, error) {
	r, err := newRecipe(data, options)
	if err == nil {
		err = r.chooseLearner(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.train(ctx)
}

func newRecipe(data *dataset.Dataset, options Options) (*recipe, error) {
	o, err := options.resolve()
	return &recipe{
		Options: o, data: data, run: newRun(o.Jobs, o.Seed, o.Memory, o.Progress), shrink: 1, times: hogTimes,
		// Compact only rounds the result, so a resumed run may change it.
		settings: checkpoint.Settings{
			Prior: string(o.Prior), Tree: o.Tree, Classes: o.Classes, Mirror: string(o.Mirror), Turn: string(o.Turn),
			Parts: o.Parts, Memory: o.Memory, Seed: o.Seed,
		},
	}, err
}

// train runs the stages that no checkpoint holds yet.
func (r *recipe) train(ctx context.Context) (*Result, error) {
	folder := checkpoint.Folder(r.Checkpoints)
	s, err := folder.Open(ctx, r.run, r.data, r.settings, r.Resume)
	if err != nil {
		return nil, err
	}
	stages, total := r.stages(ctx, &s), 0.0
	for i := range stages {
		total += r.times[i]
	}
	if s.Stages > 0 {
		r.run.Note(fmt.Sprintf("resuming after stage %d of %d", s.Stages, len(stages)))
	}
	for i, stage := range stages {
		if r.run.Enter(r.times[i] / total); i < s.Stages {
			continue
		}
		if err := stage(); err != nil {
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
	return r.conclude(ctx, s)
}

// conclude tries context, scores the held-out photos and packs the model.
func (r *recipe) conclude(ctx context.Context, s checkpoint.State) (*Result, error) {
	prior, err := r.prior(ctx, s.Layout)
	if err != nil {
		return nil, err
	}
	truth, result := calibrate.Truth{Data: r.data, Set: s.Set}, &Result{set: s.Set, Unreadable: wire.Each(s.Set.Unreadable, errors.New)}
	weights, detections, err := calibrate.Context(r.run, truth, s.Classifier, s.Detections)
	if held := detections.HeldOut(s.Set); err == nil && len(held.Photos) > 0 {
		result.HeldOutImages = len(held.Photos)
		result.HeldOut, err = truth.Score(held)
	}
	if err == nil && len(detections.Photos) > 0 {
		result.tried, err = truth.Score(detections)
	}
	if err != nil {
		return nil, err
	}
	d := &stored.Detector{
		Prior: string(r.Prior), Tree: prior.Groups, Threshold: calibrate.Threshold(s.Set, detections),
		Model: cascade.Model{Proposer: r.learner.Finish(s.Proposer, s.Set.Shrink, r.Compact), Classifier: weights},
		Classes: wire.Each(s.Set.Classes, func(c photos.Class) stored.Class {
			return stored.Class{Name: c.Name, Boxes: c.Boxes, Mirrored: c.Mirrored}
		}),
	}
	for _, p := range s.Set.Photos {
		if p.Turn == 0 && !p.Guessed {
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
