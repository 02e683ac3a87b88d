package learner

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/parallel"
)

// view is a way to show a photo to the head: turned by some degrees, and with so many times the usual cells.
type view struct {
	turn  int
	cells float64
}

// viewsFor returns the views of each photo, and the share of its usual steps that the head takes. It
// would learn a few photos by heart, so it also sees those upside down and at other scales.
func viewsFor(set *photos.Set, cells int) (_ []view, effort float64) {
	if len(set.Photos) > tuning.fewPhotos || cells > tuning.mostForViews {
		return tuning.views[:1], 1
	}
	return tuning.views, tuning.viewsEffort
}

// loadTiles returns the cells and boxes of as many training photos as the budget has room for.
func loadTiles(ctx context.Context, run *job.Run, set *photos.Set, m *network.Model, views []view) ([]boxhead.Photo, error) {
	room := run.Budget(job.Negatives + job.Features)
	list := set.Where(func(p *photos.Photo) bool {
		fits := p.IsTraining() && room > 0
		for _, tile := range network.Tiles(int(p.Bounds.W), int(p.Bounds.H), m.Cells) {
			if fits {
				room -= len(views) * tile.Rows * tile.Cols * backbone.Depths * m.Channels
			}
		}
		return fits
	})
	var all []boxhead.Photo
	run.Begin("loading cells", len(views)*len(list), 0.02)
	for _, v := range views {
		scaled := *m
		scaled.Cells = max(int(v.cells*float64(m.Cells)), 1)
		byPhoto, scratch := make([][]boxhead.Photo, len(list)), make([]*network.Photo, run.Jobs)
		err := parallel.For(ctx, run.Jobs, len(list), func(w, i int) error {
			defer run.Advance(1)
			if scratch[w] == nil {
				scratch[w] = scaled.NewPhoto(1)
			}
			p := &set.Photos[list[i]]
			picture, err := run.Picture(set, p)
			if err == nil {
				err = scratch[w].Open(ctx, photos.TurnImage(picture, v.turn), candidate.Mode{})
			}
			if err == nil {
				byPhoto[i] = labelTiles(scratch[w], p, photos.NewRotation(p.Bounds, v.turn))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, slices.Concat(byPhoto...)...)
	}
	return all, nil
}

// labelTiles gives each tile the objects that it is to find. It ignores the others.
func labelTiles(cells *network.Photo, p *photos.Photo, turn photos.Rotation) (tiles []boxhead.Photo) {
	for t, view := range cells.Tiles {
		tile := boxhead.Photo{Cells: cells.Cells[t], Region: view.Box, Ignored: wire.Each(p.Ignored, turn.Box)}
		for _, o := range p.Objects {
			if box := turn.Box(o.Box); network.Finds(cells.Tiles, t, box) {
				tile.Boxes = append(tile.Boxes, box)
			} else {
				tile.Ignored = append(tile.Ignored, box)
			}
		}
		tiles = append(tiles, tile)
	}
	return tiles
}
