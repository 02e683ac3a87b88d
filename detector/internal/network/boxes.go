package network

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Boxes is a [Photo] with what the head makes of it. It serves one call at a time.
type Boxes struct {
	*Photo
	predictors []*boxhead.Predictor // by tile
	predicted  bool
	proposals  []boxhead.Proposal
	membership []float32
}

// NewBoxes returns Boxes that run the network on so many goroutines.
func (m *Model) NewBoxes(jobs int) *Boxes { return &Boxes{Photo: m.NewPhoto(jobs)} }

// Open takes up a picture. The head sees it only when it must.
func (b *Boxes) Open(ctx context.Context, picture *imaging.Image, mode candidate.Mode) error {
	b.predicted = false
	return b.Photo.Open(ctx, picture, mode)
}

// Proposals returns the head's boxes in all tiles.
func (b *Boxes) Proposals() []boxhead.Proposal {
	if b.predicted {
		return b.proposals
	}
	b.predicted, b.proposals = true, b.proposals[:0]
	for i, tile := range b.Tiles {
		if i == len(b.predictors) {
			b.predictors = append(b.predictors, b.model.Head.NewPredictor())
		}
		for _, p := range b.model.Memo.Predict(b.predictors[i], b.Cells[i], tile.Box) {
			if p.Box.Area() >= 1 && Finds(b.Tiles, i, p.Box) {
				b.proposals = append(b.proposals, p)
			}
		}
	}
	return b.proposals
}

// Object sets dst to what the object in a box looks like, given the box's pooled vector. It is the
// mean of the last depth's cells, each weighted by the squared overlap of its own box with this
// one, which leaves out most of the background; less some of the ring.
func (b *Boxes) Object(dst []float32, box imaging.Box, pooled []float32) {
	// Where the head sees no object, the plain mean counts, as much as a thirtieth of a cell does.
	const leastWeight, plainLength = 0.01, 10
	b.Proposals()
	tile, n := Home(b.Tiles, box), b.model.Channels
	cells := b.Tiles[tile].Rows * b.Tiles[tile].Cols
	b.membership = slices.Grow(b.membership[:0], cells)[:cells]
	b.predictors[tile].Membership(b.membership, box)
	clear(dst)
	mass := float32(0)
	for cell, overlap := range b.membership {
		if weight := overlap * overlap; weight > leastWeight {
			kernel.AxpyBytes(dst, weight, b.unsigned[tile][cell*backbone.Depths*n:][:n])
			mass += weight
		}
	}
	for i := range dst {
		dst[i] += plainLength*pooled[i] - 128*mass
	}
	linear.Normalise(dst)
	kernel.Axpy(dst, -tuning.ringWeight, pooled[ringBlock*n:][:n])
	linear.Normalise(dst)
}
