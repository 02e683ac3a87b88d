package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/task"
)

// A Pass computes a result R from each of a list of photos. It reads the set and an input I,
// and nothing else, so any process can do a share of it. I and R must be wire types.
type Pass[I, R any] struct {
	name  string
	start Start[I, R]
}

// Start prepares a pass, and returns what makes each goroutine's visitor.
type Start[I, R any] func(set *photos.Set, input I) func() Visitor[R]

// Visitor computes a pass's result for one photo.
type Visitor[R any] func(ctx context.Context, p Photo) (R, error)

// Photo is the one that a visitor is at.
type Photo struct {
	*photos.Photo
	Index int
	// Picture is nil unless the visitor is [Seeing].
	Picture *imaging.Mipmap
	Cache   *photos.Cache
	shrink  int
}

// Seeing makes a visitor that is given each photo's picture.
func Seeing[R any](visit Visitor[R]) Visitor[R] {
	var picture imaging.Mipmap
	return func(ctx context.Context, p Photo) (none R, _ error) {
		m, err := p.Cache.Picture(p.Photo, p.shrink)
		if err != nil {
			return none, fmt.Errorf("a photo became unreadable during training: %w", err)
		}
		picture.Reset(m)
		p.Picture = &picture
		return visit(ctx, p)
	}
}

// NewPass returns a pass, and lets tasks name it. Packages call it while they are initialised.
func NewPass[I, R any](name string, start Start[I, R]) Pass[I, R] {
	p := Pass[I, R]{name, start}
	task.Register(taskKind(name), p.openTasks)
	return p
}

// Order tells which photos a pass visits, and how it shows in the progress.
type Order struct {
	Set    *photos.Set
	Photos []int
	Label  string
	// Share is the pass's usual part of its stage's time.
	Share float64
}

// Run returns the pass's result for each photo of the order.
func (p Pass[I, R]) Run(ctx context.Context, r *Run, o Order, input I) ([]R, error) {
	const shards, most = 24, 64 // enough for a cluster; and photos whose work a kill may lose
	lists := slices.Collect(slices.Chunk(o.Photos, stats.Clamp(len(o.Photos)/shards, 1, most)))
	step := r.Step(p.name)
	r.Begin(o.Label, len(o.Photos), o.Share)
	advance := r.Advance
	if runner := task.RunnerOf(ctx); runner != nil && step != "" {
		if err := p.delegate(ctx, r, runner, step, lists, o.Set, input); err != nil {
			return nil, err
		}
		advance = func(int) {}
	}
	newVisitor := p.start(o.Set, input)
	visitors, results := make([]Visitor[R], r.Jobs), make([][]R, len(lists))
	err := parallel.For(ctx, r.Jobs, len(lists), func(w, i int) (err error) {
		results[i], err = Remember(step, i, func() ([]R, error) {
			if visitors[w] == nil {
				visitors[w] = newVisitor()
			}
			return visitors[w].visit(ctx, o.Set, r.Cache, lists[i])
		})
		advance(len(lists[i]))
		return err
	})
	return slices.Concat(results...), err
}

func (v Visitor[R]) visit(ctx context.Context, set *photos.Set, cache *photos.Cache, list []int) (results []R, _ error) {
	for _, i := range list {
		result, err := v(ctx, Photo{Photo: &set.Photos[i], Index: i, Cache: cache, shrink: set.Shrink})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
