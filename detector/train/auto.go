package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/textfile"
)

// The trial of both kinds of features draws one in trialOneIn of the labelled photos, so that the two cost
// half a run at most; but leastTrial, below which chance decides, and at most mostTrial. One in testOneIn of those is for the test.
const trialOneIn, leastTrial, mostTrial, testOneIn = 4, 96, 400, 3

// HOG needs no download and is faster, so the network must be ahead by more than hogLead of AP.
const hogLead = 0.005

// trainTheBetter trains HOG and the usual network on a sample, and then the better on everything.
func trainTheBetter(ctx context.Context, data *dataset.Dataset, o Options) (*Result, error) {
	sample, tests := sample(data, o)
	whole := len(tests) == 0
	trialShare := 0.5
	if !whole {
		trialShare = float64(len(sample.Items)) / float64(2*len(sample.Items)+len(data.Items))
	}
	var trials [2]*Result
	var aps [2]float64
	kinds := [2]string{hogFeatures, usualNetwork}
	for i, features := range kinds {
		trial := o.on(features).part(float64(i)*trialShare, trialShare).trial("trying " + features).within("trial-" + features)
		trial.CrossValidate = trial.CrossValidate && whole
		var err error
		if trials[i], err = trainAndTest(ctx, sample, trial); err != nil {
			return nil, err
		}
		if aps[i], err = trials[i].test(ctx, data, tests, trial.part(1, 0)); err != nil {
			return nil, err
		}
	}
	better, reason := 1, "there are too few photos to compare on, and it needs fewer than hog"
	if hog, network := aps[0], aps[1]; hog+network > 0 {
		if network <= hog+hogLead {
			better = 0
		}
		reason = fmt.Sprintf("in a trial on %s, the AP on those left out is %.3f with hog and %.3f with %s", textfile.Count(len(sample.Items)+len(tests), "photo"), hog, network, usualNetwork)
	}
	if o.Progress != nil {
		o.Progress(Progress{Fraction: 2 * trialShare, Note: "choosing " + kinds[better] + ": " + reason})
	}
	if whole {
		return trials[better], nil
	}
	return trainAndTest(ctx, data, o.on(kinds[better]).part(2*trialShare, 1-2*trialShare))
}

// on returns the options for one kind of features.
func (o Options) on(features string) Options {
	if o.Features = features; features == hogFeatures {
		o.Cells = 0
	}
	return o
}

// test returns a trial's AP on some photos, or without any on those that it held out. The folds that only
// its class weights left out would flatter the network, whose head and templates have seen them.
func (r *Result) test(ctx context.Context, data *dataset.Dataset, tests []dataset.Item, o Options) (float64, error) {
	result, truth := r.HeldOut, &dataset.Dataset{Name: data.Name, Classes: data.Classes}
	run, scanner := newRun(o.Jobs, o.Seed, o.Memory, o.Progress), r.Model.NewScanner(detector.Options{Threshold: detector.WeakThreshold, Jobs: o.Jobs})
	run.Begin("testing", len(tests), 1)
	var found [][]eval.Detection
	for _, item := range tests {
		run.Advance(1)
		if picture, err := item.Load(); err == nil { // the run that follows names those that cannot be read
			detections, err := detect(ctx, scanner, picture)
			if err != nil {
				return 0, err
			}
			truth.Items, found = append(truth.Items, knownTo(r.Model, data, item)), append(found, detections)
		}
	}
	var err error
	if slices.ContainsFunc(truth.Items, showsAny) {
		result, err = eval.Score(truth, found, eval.Options{Classes: r.Model.Classes()})
	}
	if result == nil {
		return 0, err
	}
	return result.MAP, err
}

// sample draws from the photos that show a wanted class: some to train on, and others to test. A set of few is taken whole, with no test.
func sample(data *dataset.Dataset, options Options) (_ *dataset.Dataset, tests []dataset.Item) {
	wanted := func(o dataset.Object) bool {
		return !o.Ignore && (len(options.Classes) == 0 || slices.Contains(options.Classes, data.Classes[o.Class]))
	}
	items := slices.DeleteFunc(slices.Clone(data.Items), func(it dataset.Item) bool { return !slices.ContainsFunc(it.Objects, wanted) })
	if len(items) <= fewPhotos {
		return data, nil
	}
	job.Random(options.Seed, job.Folds, 1).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	n, some := min(stats.Clamp(len(items)/trialOneIn, leastTrial, mostTrial), len(items)), *data
	some.Items = items[n/testOneIn : n]
	return &some, items[:n/testOneIn]
}
