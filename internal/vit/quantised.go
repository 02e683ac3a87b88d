package vit

import (
	"context"

	"github.com/hierdet/hdet/internal/kernel/strip"
	"github.com/hierdet/hdet/internal/parallel"
)

// quantisedPass is the pass in 8 bits. A thread takes a tile of up to four strips of tokens through
// a whole block, so that their values stay in its cache; threads meet only to share keys and values.
type quantisedPass struct {
	*input
	norm                  *strip.Norm
	advancing, quantising *parallel.Loop
	workers               []*worker

	strips, groups, tiles int
	// done is the number of blocks that the tokens have been through when a round ends.
	done int

	x       []strip.Lanes // [strip][channel]
	queries []strip.Block // [strip][head]
	// keys alternates, because a round reads one block's and writes the next one's.
	keys [2][]strip.Block // [head][strip]
	// The values are summed over tokens, so their lanes are channels, in panels of 16.
	turned []strip.Lanes // [panel][token]
	values []strip.Block // [panel][group of tokens]
}

func newQuantisedPass(in *input, jobs int) *quantisedPass {
	p := &quantisedPass{input: in, norm: strip.NewNorm(in.Channels, in.Epsilon)}
	for range jobs {
		p.workers = append(p.workers, &worker{quantisedPass: p})
	}
	p.advancing = parallel.NewLoop(jobs, func(w, tile int) error {
		p.workers[w].advance(tile*p.strips/p.tiles, (tile+1)*p.strips/p.tiles)
		return nil
	})
	p.quantising = parallel.NewLoop(jobs, func(w, panel int) error {
		p.workers[w].quantiseValues(panel)
		return nil
	})
	return p
}

func (p *quantisedPass) forward(ctx context.Context) error {
	p.grow()
	for p.done = 0; ; p.done++ {
		if err := p.advancing.Run(ctx, p.tiles); err != nil || p.done == p.Blocks {
			return err
		}
		if err := p.quantising.Run(ctx, p.Channels/strip.Width); err != nil {
			return err
		}
	}
}

func (p *quantisedPass) grow() {
	jobs, panels := len(p.workers), p.Channels/strip.Width
	p.strips, p.groups = ceilDiv(p.tokens, strip.Width), ceilDiv(p.tokens, strip.Depth)
	p.tiles = min(ceilDiv(p.strips, strip.Most*jobs)*jobs, p.strips)
	p.x, p.queries = grown(p.x, p.strips*p.Channels), grown(p.queries, p.strips*p.Heads)
	for i := range p.keys {
		p.keys[i] = grown(p.keys[i], p.Heads*p.strips)
	}
	p.turned, p.values = grown(p.turned, panels*p.groups*strip.Depth), grown(p.values, panels*p.groups)
	for _, w := range p.workers[:min(jobs, p.tiles)] {
		w.grow()
	}
}

// worker is one thread's scratch space.
type worker struct {
	*quantisedPass
	clock
	// first and count give the strips of the tile at work.
	first, count int

	// y is a group of rows for each strip: what a product has just made.
	y []strip.Lanes
	// rows is all the channels or pixels of one strip.
	rows []strip.Lanes
	// narrow and wide are the inputs of layers, as [strip][group].
	narrow, wide []strip.Block
	powers       []strip.Block // [strip][group of keys]
	tallies      []strip.Tally
	quads        []strip.Quads
}

// yStride keeps the strips of y from lying a multiple of 4 KiB apart, which stalls loads behind stores.
const yStride = strip.Depth + 4

func (w *worker) grow() {
	w.y, w.rows = grown(w.y, strip.Most*yStride), grown(w.rows, max(w.Channels, patchValues))
	w.narrow, w.wide = grown(w.narrow, strip.Most*w.Heads), grown(w.wide, strip.Most*w.Heads*w.Ratio)
	w.powers, w.tallies = grown(w.powers, strip.Most*w.groups), grown(w.tallies, strip.Most*w.groups)
	w.quads = grown(w.quads, w.Channels/4)
}

// advance takes the strips [first, end) through one block, and as far into the next as they can go alone.
func (w *worker) advance(first, end int) {
	w.first, w.count = first, end-first
	w.begin()
	if w.done == 0 {
		w.embed()
	} else {
		b := &w.packed[w.done-1]
		for head := range w.Heads {
			w.attend(head)
			w.feed(&b.output, w.narrow, head)
		}
		w.addTo(&b.output, w.narrow)

		w.feedNormalised(&b.up)
		for g := range w.Heads * w.Ratio {
			w.apply(&b.up, w.narrow, g)
			w.activate()
			w.feed(&b.down, w.wide, g)
		}
		w.addTo(&b.down, w.wide)
	}
	w.keep()
	if w.done < w.Blocks {
		qkv := &w.packed[w.done].qkv
		w.feedNormalised(qkv)
		for head := range w.Heads {
			w.prepare(qkv, head)
		}
	}
}
