package learner

import (
	"context"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/internal/inside"
)

// running takes photos through the network, so that later passes find their cells in the cache.
var running = job.NewPass("cells", func(_ *photos.Set, in stored.Cascade) func() job.Visitor[bool] {
	return func() job.Visitor[bool] {
		photo := in.Proposer.(*network.Model).NewPhoto(1)
		return job.Seeing(func(ctx context.Context, p job.Photo) (bool, error) {
			return true, photo.Open(ctx, p.Picture.Image(), candidate.Mode{})
		})
	}
})

// tuneHead runs the network, and returns the head after training on the set's photos.
func (n Learner) tuneHead(ctx context.Context, run *job.Run, set *photos.Set, m network.Model) (*boxhead.Head, error) {
	order := job.Order{Set: set, Photos: set.Where(func(*photos.Photo) bool { return true }), Label: "running the network", Share: 0.8}
	if _, err := running.Run(ctx, run, order, stored.Cascade{Proposer: &m}); err != nil {
		return nil, err
	}
	tuned, err := job.Remember(run.Step("head"), 0, func() (none stored.Cascade, _ error) {
		start, err := n.startingHead(ctx, run.Seed)
		if err != nil {
			return none, err
		}
		views, effort := viewsFor(set, m.Cells)
		tiles, err := loadTiles(ctx, run, set, &m, views)
		if err != nil {
			return none, err
		}
		reported := -1
		m.Head, err = boxhead.Train(ctx, start, boxhead.Photos{
			Len: len(tiles), Get: func(_ context.Context, _, i int) (boxhead.Photo, error) { return tiles[i], nil },
		}, boxhead.Options{Effort: effort, Seed: run.Seed, Jobs: run.Jobs, Progress: func(done, total int) {
			if reported < 0 {
				run.Begin("tuning the box head", total, 0.13)
			}
			run.Advance(done - max(reported, 0))
			reported = done
		}})
		return stored.Cascade{Proposer: &m}, err
	})
	if err != nil {
		return nil, err
	}
	return tuned.Proposer.(*network.Model).Head, nil
}

func (n Learner) startingHead(ctx context.Context, seed uint64) (*boxhead.Head, error) {
	switch path := inside.HeadOf(ctx); {
	case path != "":
		return boxhead.Open(path)
	case n.Network.SHA256() == boxhead.PretrainedFor:
		return boxhead.Pretrained()
	}
	return boxhead.New(n.Network.Channels(), seed), nil
}
