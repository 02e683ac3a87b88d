// Package layout decides what HOG's templates are to be, from the labelled boxes alone: the
// grids, a few shapes, which classes may be mirrored or turned, and the views of each group.
//
// It compares boxes by their warps: each box resampled to one small square grid, and
// whitened against the background.
package layout

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// Rule says whether a class is learned from changed copies of its boxes too.
type Rule string

// Auto decides from the boxes.
const (
	Auto   Rule = "auto"
	Always Rule = "always"
	Never  Rule = "never"
)

// Options are the user's rules for mirror images and for turned copies.
type Options struct{ Mirror, Turn Rule }

// Study is that of a [propose.Learner].
func Study(ctx context.Context, run *job.Run, set *photos.Set, o Options) (propose.Study, error) {
	model, set, err := chooseGeometry(ctx, run, set)
	if err == nil {
		model.Background, err = sampleBackground(ctx, run, set, model)
	}
	if err != nil {
		return propose.Study{}, err
	}
	w, err := warpInstances(ctx, run, set, model)
	if err != nil {
		return propose.Study{}, err
	}
	summaries, err := w.summarise(ctx, run)
	return propose.Study{Set: set, Summaries: summaries, LayOut: func(ctx context.Context, groups hierprior.Tree) (propose.Layout, error) {
		w := w
		w.set = chooseMirroring(set.WithTree(groups), summaries, o.Mirror)
		turned, err := addTurnedCopies(ctx, run, w, model, o.Turn)
		if w.set = turned; err == nil && len(turned.Photos) > len(set.Photos) {
			w, err = warpInstances(ctx, run, turned, model)
		}
		if err != nil {
			return propose.Layout{}, err
		}
		return chooseViews(ctx, run, w, model, summaries)
	}}, err
}

// Regroup lays out the same photos for another tree.
func Regroup(ctx context.Context, run *job.Run, l propose.Layout, groups hierprior.Tree, o Options) (propose.Layout, error) {
	model := l.Proposer.(*hog.Model)
	w, err := warpInstances(ctx, run, chooseMirroring(l.Set.WithTree(groups), l.Summaries, o.Mirror), model)
	if err != nil {
		return propose.Layout{}, err
	}
	return chooseViews(ctx, run, w, model, l.Summaries)
}

// warps holds that of each instance of a set.
type warps struct {
	Space
	set  *photos.Set
	warp [][]uint8
}

var warping = job.NewPass("warp", func(set *photos.Set, m stored.Cascade) func() job.Visitor[[][]uint8] {
	return func() job.Visitor[[][]uint8] {
		cropper := hog.NewCropper(m.Proposer.(*hog.Model).Warp())
		return job.Seeing(func(_ context.Context, p job.Photo) ([][]uint8, error) {
			return wire.Each(set.InstancesOf(p.Photo), func(in photos.Instance) []uint8 { return cropper.New(p.Picture, in.Box) }), nil
		})
	}
})

func warpInstances(ctx context.Context, run *job.Run, set *photos.Set, m *hog.Model) (warps, error) {
	order := job.Order{Set: set, Photos: set.Where((*photos.Photo).HasInstances), Label: "studying the boxes", Share: 0.3}
	byPhoto, err := warping.Run(ctx, run, order, stored.Cascade{Proposer: m})
	if err != nil {
		return warps{}, err
	}
	space, err := NewSpace(m)
	return warps{space, set, slices.Concat(byPhoto...)}, err
}

// summarise sums up each class's training instances.
func (w warps) summarise(ctx context.Context, run *job.Run) ([]tree.Summary, error) {
	members, summaries := w.set.TrainingInstances(), make([]tree.Summary, len(w.set.Classes))
	run.Begin("learning the tree", len(members), 0.1)
	return summaries, parallel.For(ctx, run.Jobs, len(members), func(_, c int) error {
		defer run.Advance(1)
		some := stats.AtMost(members[c], tree.MostDescriptors)
		summaries[c] = w.Summarise(wire.Each(some, func(k int) []uint8 { return w.warp[k] }), wire.Each(some, func(k int) imaging.Box { return w.set.Instances[k].Box }))
		return nil
	})
}

// patch is a [features.ByteMap]. It is a wire type.
type patch struct {
	Cols     int     `json:"cols"`
	Rows     int     `json:"rows"`
	Channels int     `json:"channels"`
	Data     []uint8 `json:"data"`
}

type patchInput struct {
	Model    stored.Cascade `json:"model"`
	Seed     uint64         `json:"seed"`
	PerPhoto int            `json:"per_photo"`
}

var sampling = job.NewPass("background", func(set *photos.Set, in patchInput) func() job.Visitor[[]patch] {
	return func() job.Visitor[[]patch] {
		extractor, cells := features.NewExtractor(in.Model.Proposer.(*hog.Model).Coarse), tuning.patchCells
		return job.Seeing(func(_ context.Context, p job.Photo) (patches []patch, _ error) {
			rng := job.Random(in.Seed, job.Background, p.Index)
			for range in.PerPhoto {
				// The background is seen at the scales at which objects are.
				pitch := candidate.Size(set.Instances[rng.IntN(len(set.Instances))].Box) / (hog.WarpSide - 2)
				side := min(pitch*float64(cells), p.Bounds.W, p.Bounds.H)
				box := imaging.Box{X: rng.Float64() * (p.Bounds.W - side), Y: rng.Float64() * (p.Bounds.H - side), W: side, H: side}
				var m features.ByteMap
				extractor.Region(&m, p.Picture, box, cells, cells)
				patches = append(patches, patch(m))
			}
			return patches, nil
		})
	}
})

func sampleBackground(ctx context.Context, run *job.Run, set *photos.Set, m *hog.Model) (*features.Background, error) {
	list := stats.AtMost(set.Where((*photos.Photo).IsTraining), tuning.backgroundPhotos)
	byPhoto, err := sampling.Run(ctx, run, job.Order{Set: set, Photos: list, Label: "sampling the background", Share: 0.1},
		patchInput{stored.Cascade{Proposer: m}, run.Seed, tuning.backgroundPatches / len(list)})
	background := features.NewBackground(m.Coarse.Channels(), m.WidestGrid()-1)
	for _, p := range slices.Concat(byPhoto...) {
		background.Add((*features.ByteMap)(&p))
	}
	return background, err
}
