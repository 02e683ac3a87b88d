package learner

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/parallel"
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
		tiles, err := loadTiles(ctx, run, set, &m)
		if err != nil {
			return none, err
		}
		reported := -1
		m.Head, err = boxhead.Train(ctx, start, boxhead.Photos{
			Len: len(tiles), Get: func(_ context.Context, _, i int) (boxhead.Photo, error) { return tiles[i], nil },
		}, boxhead.Options{Seed: run.Seed, Jobs: run.Jobs, Progress: func(done, total int) {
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

// loadTiles returns the cells and boxes of as many training photos as the budget has room for.
func loadTiles(ctx context.Context, run *job.Run, set *photos.Set, m *network.Model) ([]boxhead.Photo, error) {
	room := run.Budget(job.Negatives + job.Features)
	list := set.Where(func(p *photos.Photo) bool {
		fits := p.IsTraining() && room > 0
		for _, tile := range network.Tiles(int(p.Bounds.W), int(p.Bounds.H), m.Cells) {
			if fits {
				room -= tile.Rows * tile.Cols * backbone.Depths * m.Channels
			}
		}
		return fits
	})
	byPhoto, scratch := make([][]boxhead.Photo, len(list)), make([]*network.Photo, run.Jobs)
	run.Begin("loading cells", len(list), 0.02)
	err := parallel.For(ctx, run.Jobs, len(list), func(w, i int) error {
		defer run.Advance(1)
		if scratch[w] == nil {
			scratch[w] = m.NewPhoto(1)
		}
		p, photo := &set.Photos[list[i]], scratch[w]
		picture, err := run.Picture(set, p)
		if err == nil {
			err = photo.Open(ctx, picture, candidate.Mode{})
		}
		if err != nil {
			return err
		}
		for t, view := range photo.Tiles {
			tile := boxhead.Photo{Cells: photo.Cells[t], Region: view.Box, Ignored: slices.Clone(p.Ignored)}
			for _, o := range p.Objects {
				if network.Finds(photo.Tiles, t, o.Box) {
					tile.Boxes = append(tile.Boxes, o.Box)
				} else {
					tile.Ignored = append(tile.Ignored, o.Box)
				}
			}
			byPhoto[i] = append(byPhoto[i], tile)
		}
		return nil
	})
	return slices.Concat(byPhoto...), err
}
