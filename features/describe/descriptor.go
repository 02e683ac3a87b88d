package describe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
)

// The descriptors that [Learn] chooses between by itself.
const (
	forPhotos   = "patches+hog+gist+colour"
	forDrawings = "strokes+patches"
)

// blocks holds the functions that append each block to a vector.
var blocks = map[string]func(s *Describer, dst []float32) []float32{
	"gist": (*Describer).gist, "hog": (*Describer).hog, "colour": (*Describer).colour, "texture": (*Describer).texture,
	"patches": (*Describer).patches, "strokes": (*Describer).strokes, "pixels": (*Describer).pixels, "ink": (*Describer).centredInk,
}

// Descriptor is a recipe for vectors, fitted to a set of pictures. It is safe to share.
type Descriptor struct {
	recipe     recipe
	dictionary kernel.Matrix // a patch filter in each row
	length     int
}

type recipe struct {
	Blocks  []string
	Weights []float32 // by block
	// Side is the usual size of the set's pictures, up to largestSide.
	Side int
	// Grey is set if no picture of the sample had colour.
	Grey bool
	// Drawings is set for ink on bare ground, and DarkInk if the ground is light.
	Drawings, DarkInk bool
}

const smallestSide, largestSide = 16, 128

// Options are the settings of [Learn]. The zero value works.
type Options struct {
	// Blocks names the blocks, as in "gist+colour". By default drawings get
	// "strokes+patches" and photos "patches+hog+gist+colour".
	// "raw" is "ink" for drawings and "pixels" for photos.
	Blocks string
	Seed   uint64
	// Jobs is the number of goroutines, by default one for each core.
	Jobs int
}

// Learn fits a descriptor to a sample of a set's pictures. A few hundred are enough,
// and they need be no more than 256 pixels on a side.
func Learn(ctx context.Context, sample []*imaging.Image, options Options) (*Descriptor, error) {
	if len(sample) == 0 {
		return nil, errors.New("a descriptor needs at least one picture to learn from")
	}
	d := survey(sample)
	names := options.Blocks
	if names == "" {
		if names = forPhotos; d.recipe.Drawings {
			names = forDrawings
		}
	}
	if names == "raw" {
		if names = "pixels"; d.recipe.Drawings {
			names = "ink"
		}
	}
	d.recipe.Blocks = strings.Split(names, "+")
	d.recipe.Weights = slices.Repeat([]float32{1}, len(d.recipe.Blocks))
	if err := d.recipe.check(); err != nil {
		return nil, err
	}
	if slices.Contains(d.recipe.Blocks, "patches") {
		var err error
		if d.dictionary, err = d.learnPatches(ctx, sample, options.Seed); err != nil {
			return nil, err
		}
	}
	d.measure()
	if len(d.recipe.Blocks) == 1 {
		return d, nil
	}
	return d, d.balance(ctx, sample, options.Jobs)
}

func (r *recipe) check() error {
	for i, name := range r.Blocks {
		if blocks[name] == nil || slices.Index(r.Blocks, name) < i {
			return fmt.Errorf("the descriptor cannot have the block %q: join some of %s with +, each once",
				name, strings.Join(slices.Sorted(maps.Keys(blocks)), ", "))
		}
	}
	if len(r.Blocks) == 0 || len(r.Weights) != len(r.Blocks) || r.Side < smallestSide || r.Side > largestSide {
		return errors.New("malformed descriptor")
	}
	return nil
}

// survey finds what is usual in a sample, and whether it holds drawings: grey pictures
// that are mostly bare ground of one extreme shade.
func survey(sample []*imaging.Image) *Descriptor {
	d := &Descriptor{recipe: recipe{Grey: true}}
	var sides []int
	var dark, light float64
	for _, m := range sample {
		sides = append(sides, int(math.Sqrt(float64(m.Width*m.Height))))
		first, last := m.Plane(0), m.Plane(m.Channels-1)
		for i, v := range first {
			if gap := int(v) - int(last[i]); gap*gap > 30*30 {
				d.recipe.Grey = false
			}
			if v < 32 {
				dark += 1 / float64(len(first))
			} else if v > 223 {
				light += 1 / float64(len(first))
			}
		}
	}
	slices.Sort(sides)
	d.recipe.Side, d.recipe.DarkInk = min(max(sides[len(sides)/2], smallestSide), largestSide), light > dark
	d.recipe.Drawings = d.recipe.Grey && max(dark, light) > 0.6*float64(len(sample))
	return d
}

func (d *Descriptor) measure() {
	d.length = len(d.NewDescriber().Describe(nil, imaging.New(1, 1, 1)))
}

// balance sets the weights so that each block's variances sum to 1.
func (d *Descriptor) balance(ctx context.Context, sample []*imaging.Image, jobs int) error {
	const most = 200
	n := min(len(sample), most)
	describers := make([]*Describer, parallel.Jobs(jobs))
	for i := range describers {
		describers[i] = d.NewDescriber()
	}
	values := make([][][]float32, n)
	err := parallel.For(ctx, jobs, n, func(worker, i int) error {
		s := describers[worker]
		s.picture.Reset(sample[i*len(sample)/n])
		for _, name := range d.recipe.Blocks {
			values[i] = append(values[i], blocks[name](s, nil))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for b := range d.recipe.Blocks {
		mean, variance := make([]float32, len(values[0][b])), float32(0)
		for _, v := range values {
			kernel.Axpy(mean, 1/float32(n), v[b])
		}
		for _, v := range values {
			kernel.Axpy(v[b], -1, mean)
			variance += kernel.Dot(v[b], v[b]) / float32(n)
		}
		if variance > 1e-8 {
			d.recipe.Weights[b] = 1 / sqrt(variance)
		}
	}
	return nil
}

// Len returns the length of the vectors.
func (d *Descriptor) Len() int { return d.length }

// String returns the names of the blocks, as [Options.Blocks] takes them.
func (d *Descriptor) String() string { return strings.Join(d.recipe.Blocks, "+") }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
