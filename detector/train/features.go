package train

import (
	"context"

	"github.com/hierdet/hdet/detector/internal/hog/layout"
	hoglearner "github.com/hierdet/hdet/detector/internal/hog/learner"
	"github.com/hierdet/hdet/detector/internal/hog/mine"
	"github.com/hierdet/hdet/detector/internal/hog/parts"
	networklearner "github.com/hierdet/hdet/detector/internal/network/learner"
	"github.com/hierdet/hdet/detector/internal/read"
	"github.com/hierdet/hdet/internal/backbone"
)

const hogFeatures, autoFeatures, usualNetwork = "hog", "auto", "dinov2"

// poorForHOG is the held-out AP below which a network is likely to do better.
const poorForHOG = 0.6

// The usual times of the stages, in any one unit.
var hogTimes, networkTimes = [...]float64{6, 6, 25, 35, 28, 70}, [...]float64{2, 72, 0, 10, 12, 14}

// chooseLearner settles all in the recipe that depends on the features.
func (r *recipe) chooseLearner(ctx context.Context) error {
	sizes := read.Sizes(r.data, r.Classes)
	if r.Features == hogFeatures {
		r.useHOG(sizes)
		return nil
	}
	net, err := backbone.Open(ctx, r.Features, backbone.Options{Download: true, Notify: r.run.Note})
	if err != nil {
		return err
	}
	r.learner, r.times = networklearner.Learner{Network: net, Cells: r.Cells}, networkTimes
	r.settings.Network, r.settings.Cells = net.SHA256(), r.Cells
	r.shrink = read.ShrinkTo(r.data, backbone.EnoughPixels(r.Cells))
	if crops := (networklearner.Crops{}); crops.WorthTrying(sizes) {
		r.refiner, r.shrink = crops, min(r.shrink, read.Shrink(sizes))
	}
	return nil
}

func (r *recipe) useHOG(sizes []float64) {
	count := r.Parts
	if count == 0 {
		count = parts.Usual(sizes)
	}
	if count > 0 {
		r.refiner, r.mustRefine = parts.Count(count), r.Parts > 0
	}
	r.shrink, r.learner = read.Shrink(sizes), hoglearner.Learner{Parts: count > 0, Options: mine.Options{
		Regroup: r.Tree == nil, Layout: layout.Options{Mirror: layout.Rule(r.Mirror), Turn: layout.Rule(r.Turn)},
	}}
}
