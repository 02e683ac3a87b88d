package vit

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// Revision changes whenever a pass gives other values, so that stored ones are not mistaken for them.
const Revision = 1

// CellScale is what a [Tap]'s values are multiplied by before they are rounded.
const CellScale = 16

// Model is a network's weights, ready for one of the two passes. Goroutines may share it.
type Model struct {
	Config
	embedding

	exact []block

	packed       []packedBlock
	patchWeights []float32 // in the order that strip.Project takes
}

// withCheckpoint calls use once it has checked the header of a model.safetensors against c.
func withCheckpoint(c Config, path string, use func(*checkpoint) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	stored, err := openCheckpoint(c, f)
	if err == nil {
		err = stored.check()
	}
	if err == nil {
		err = use(stored)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Check reports what is wrong with the header of a model.safetensors, in one line that names it.
func Check(c Config, path string) error {
	return withCheckpoint(c, path, func(*checkpoint) error { return nil })
}

// Load reads a model.safetensors on the given number of threads, for the exact pass or the quantised one.
func Load(ctx context.Context, c Config, path string, exact bool, jobs int) (*Model, error) {
	m := &Model{Config: c}
	err := withCheckpoint(c, path, func(stored *checkpoint) error {
		r := reader{checkpoint: stored}
		if m.embedding = r.embedding(); r.err != nil {
			return r.err
		} else if !finite(r.arena) {
			return ErrNotFinite
		}
		if exact {
			m.exact = make([]block, c.Blocks)
		} else {
			m.packed, m.patchWeights = make([]packedBlock, c.Blocks), packPatches(m.patches)
		}
		readers := make([]reader, min(parallel.Jobs(jobs), 4)) // each holds a block in float32
		return parallel.For(ctx, len(readers), c.Blocks, func(worker, i int) error {
			r := &readers[worker]
			r.checkpoint = stored
			switch b := r.block(i); {
			case r.err != nil:
			case exact && !finite(r.arena):
				return ErrNotFinite
			case exact:
				m.exact[i], r.arena = b, nil
			default:
				m.packed[i] = packBlock(b)
				if !m.packed[i].finite() {
					return ErrNotFinite
				}
			}
			return r.err
		})
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Tap asks for the cells after a block.
type Tap struct {
	// Block counts from 1.
	Block int
	// Cells has room for each cell's channels. They are layer-normalised with no affine map,
	// multiplied by CellScale, rounded, and clamped to ±127.
	Cells []int8
}

// Output says what a pass is to keep, and has room for it.
type Output struct {
	Taps []Tap
	// Token is the class token after the final LayerNorm, and Cells, unless nil, the cells there.
	Token, Cells []float32
}

// Pass is the scratch space of a forward pass, for one goroutine at a time. It allocates nothing once it has grown.
type Pass struct {
	input
	forward func(context.Context) error
	clock   *clock
}

// input is what both passes work from.
type input struct {
	*Model
	picture       *imaging.Image
	out           Output
	cells, tokens int
	// start is each token before its pixels are added.
	start  []float32
	starts startTables
}

// NewPass returns a pass that runs on the given number of threads, or on all cores for 0.
func (m *Model) NewPass(jobs int) *Pass {
	p := &Pass{input: input{Model: m}}
	if m.exact != nil {
		p.forward = newExactPass(&p.input, parallel.Jobs(jobs)).forward
		return p
	}
	q := newQuantisedPass(&p.input, parallel.Jobs(jobs))
	p.forward, p.clock = q.forward, &q.workers[0].clock
	return p
}

// ErrNotFinite is the error for weights that make no sense.
var ErrNotFinite = errors.New("the network gives values that are not finite, so its weights are damaged")

// Run fills out from a picture whose sides are multiples of [Patch].
func (p *Pass) Run(ctx context.Context, picture *imaging.Image, out Output) error {
	rows, cols := picture.Height/Patch, picture.Width/Patch
	if rows*cols == 0 || rows*Patch != picture.Height || cols*Patch != picture.Width {
		panic("vit: the picture's sides are not multiples of the patch")
	}
	p.picture, p.out, p.cells, p.tokens = picture, out, rows*cols, p.Tokens(rows*cols)
	p.start = p.starts.get(p.Model, rows, cols)
	if err := p.forward(ctx); err != nil {
		return err
	}
	if !finite(out.Token) {
		return ErrNotFinite
	}
	return nil
}

// finish applies the final LayerNorm's affine map to a normalised token whose values lie step apart.
func (in *input) finish(token int, x []float32, step int) {
	var dst []float32
	if token == in.cells {
		dst = in.out.Token
	} else if token < in.cells && in.out.Cells != nil {
		dst = in.out.Cells[token*in.Channels:][:in.Channels]
	}
	for c := range dst {
		dst[c] = float32(x[c*step]*in.norm.gain[c]) + in.norm.bias[c]
	}
}

// grown returns s with n elements, whose values are arbitrary.
func grown[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
