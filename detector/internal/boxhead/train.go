package boxhead

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead/tape"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
)

// Options says how to train. The zero value is ready for use.
type Options struct {
	// Steps is the number of updates, each from Batch photos, and Rate the highest learning rate.
	// Where 0, they are chosen from the number of photos and from how badly the start fits them.
	Steps int
	Rate  float64
	// Effort multiplies the steps that are chosen. It is 1 by default.
	Effort float64
	// Batch is 4 by default.
	Batch int
	Seed  uint64
	// Jobs is the number of threads, or 0 for all cores. It does not change the result.
	Jobs int
	// Progress, unless nil, is called after each step.
	Progress func(done, total int)
}

// Train returns a head that goes on from start, which it leaves unchanged.
func Train(ctx context.Context, start *Head, photos Photos, o Options) (*Head, error) {
	if photos.Len <= 0 {
		return nil, errors.New("the box head has no photos to learn from")
	}
	photos = photos.checked(start.channels)
	o, err := o.complete(ctx, start, photos)
	if err != nil {
		return nil, err
	}
	h := &Head{layout: start.layout, centre: start.centre, gain: start.gain, weights: slices.Clone(start.weights)}
	if start.fresh() {
		if err := h.measureInputs(ctx, photos); err != nil {
			return nil, err
		}
	}
	t := newTrainer(h, photos, o)
	if t.optimisers[0].Whitener, err = h.whitener(ctx, photos); err != nil {
		return nil, err
	}
	for step := range o.Steps {
		if err := t.step(ctx, step); err != nil {
			return nil, err
		}
		if o.Progress != nil {
			o.Progress(step+1, o.Steps)
		}
	}
	if norm := float64(kernel.Dot(h.weights, h.weights)); math.IsNaN(norm) || math.IsInf(norm, 0) {
		return nil, errors.New("the training of the box head diverged")
	}
	h.round()
	return h, nil
}

// measureInputs sets the centres and gains that standardise the cells of a sample of the photos.
func (h *Head) measureInputs(ctx context.Context, photos Photos) error {
	sums, squares, count := make([]float64, h.stem.In), make([]float64, h.stem.In), 0.0
	for _, i := range sample(photos.Len) {
		photo, err := photos.Get(ctx, 0, i)
		if err != nil {
			return err
		}
		count += float64(photo.Cells.Rows * photo.Cells.Cols)
		for d, depth := range photo.Cells.Depth {
			for cell := range slices.Chunk(depth, h.channels) {
				for c, v := range cell {
					sums[d*h.channels+c] += float64(v)
					squares[d*h.channels+c] += float64(v) * float64(v)
				}
			}
		}
	}
	h.centre, h.gain = make([]float32, len(sums)), make([]float32, len(sums))
	for c, sum := range sums {
		mean := sum / count
		h.centre[c], h.gain[c] = float32(mean), float32(1/math.Sqrt(squares[c]/count-mean*mean+4))
	}
	return nil
}

// trainer holds a gradient for each photo of a batch, and adds them in order, whoever made them.
type trainer struct {
	Options
	head       *Head
	photos     Photos
	rng        *rand.Rand
	queue      []int // the photos to come
	passes     []pass
	gradients  [][]float32
	optimisers []*tape.Muon
}

func newTrainer(h *Head, photos Photos, o Options) *trainer {
	t := &trainer{Options: o, head: h, photos: photos, rng: rand.New(rand.NewPCG(o.Seed, 0))}
	for range parallel.Jobs(o.Jobs) {
		t.passes = append(t.passes, pass{Head: h})
	}
	for range o.Batch {
		t.gradients = append(t.gradients, make([]float32, h.size()))
	}
	for _, l := range h.layers {
		t.optimisers = append(t.optimisers, tape.NewMuon(l.Layer))
	}
	return t
}

func (t *trainer) step(ctx context.Context, step int) error {
	for len(t.queue) < t.Batch {
		t.queue = append(t.queue, t.rng.Perm(t.photos.Len)...)
	}
	batch := t.queue[:t.Batch]
	t.queue = t.queue[t.Batch:]
	err := parallel.For(ctx, t.Jobs, t.Batch, func(worker, i int) error {
		photo, err := t.photos.Get(ctx, worker, batch[i])
		if err != nil {
			return err
		}
		clear(t.gradients[i])
		t.passes[worker].learn(photo, rand.New(rand.NewPCG(t.Seed, uint64(1+step*t.Batch+i))), t.gradients[i])
		return nil
	})
	if err != nil {
		return err
	}
	rate, total := t.rate(step), t.gradients[0]
	return parallel.For(ctx, t.Jobs, len(t.optimisers), func(_, i int) error {
		l := t.head.layers[i]
		for _, g := range t.gradients[1:] {
			kernel.Axpy(total[l.At:l.End()], 1, g[l.At:])
		}
		t.optimisers[i].Step(t.head.weights, total, rate)
		return nil
	})
}
