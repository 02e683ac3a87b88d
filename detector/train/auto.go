package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/internal/textfile"
)

// The trial of both kinds of features takes one in trialOneIn of the labelled photos, so that the
// two cost half a run at most; but leastTrial, below which chance decides, and at most mostTrial.
const trialOneIn, leastTrial, mostTrial = 4, 48, 400

// HOG needs no download and is faster, so the network must be ahead by more than hogLead of AP.
const hogLead = 0.005

// trainTheBetter trains HOG and the usual network on a sample, and then the better on everything.
func trainTheBetter(ctx context.Context, data *dataset.Dataset, o Options) (*Result, error) {
	sample, whole := sample(data, o)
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
		if trials[i].tried != nil {
			aps[i] = trials[i].tried.MAP
		}
	}
	better, reason := 1, "there are too few photos to compare on, and it needs fewer than hog"
	if hog, network := aps[0], aps[1]; hog+network > 0 {
		if network <= hog+hogLead {
			better = 0
		}
		reason = fmt.Sprintf("in a trial on %s, the AP on those left out is %.3f with hog and %.3f with %s", textfile.Count(len(sample.Items), "photo"), hog, network, usualNetwork)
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

// sample draws from the photos that show a wanted class, and tells whether it took all photos.
func sample(data *dataset.Dataset, options Options) (_ *dataset.Dataset, whole bool) {
	wanted := func(o dataset.Object) bool {
		return !o.Ignore && (len(options.Classes) == 0 || slices.Contains(options.Classes, data.Classes[o.Class]))
	}
	items := slices.DeleteFunc(slices.Clone(data.Items), func(it dataset.Item) bool { return !slices.ContainsFunc(it.Objects, wanted) })
	if len(items) <= leastTrial {
		return data, true
	}
	job.Random(options.Seed, job.Folds, 1).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	some := *data
	some.Items = items[:stats.Clamp(len(items)/trialOneIn, leastTrial, mostTrial)]
	return &some, false
}
