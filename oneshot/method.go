package oneshot

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
)

// A method has learned from known classes. Its scores are log densities, up to a
// term that is the same for every class.
type method interface {
	// see turns encoded rows into those that the other calls take.
	see(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error)
	// score returns a row for each class, given by its examples, with a score for each of rows.
	score(classes []kernel.Matrix, rows kernel.Matrix) kernel.Matrix
	// familiarities rates rows under the known classes.
	familiarities(rows kernel.Matrix) []normalgamma.Familiarity
	// tree is nil if the method has none.
	tree() hierprior.Tree
	store(w *tensors.Writer)
}

// mixKnown rates rows by a function that returns a row of scores for each of so many known classes, and then for a stranger.
func mixKnown(rows kernel.Matrix, known int, score func(batch kernel.Matrix) kernel.Matrix) []normalgamma.Familiarity {
	var scores kernel.Matrix
	return normalgamma.Mix(rows, known, normalgamma.Strangers, func(dst []float32, c int, batch kernel.Matrix) {
		if c == 0 {
			scores = score(batch)
		}
		copy(dst, scores.Row(c))
	})
}

// recipe is how a method is learned, and how it is read from a file.
type recipe struct {
	// deep methods take pixels by default.
	deep    bool
	learn   func(ctx context.Context, l *lesson) (method, error)
	restore func(r *tensors.Reader, inputs, classes int) method
}

// recipes is filled by each method's file.
var recipes = map[string]recipe{}

// Methods returns the names of the methods.
func Methods() []string { return slices.Sorted(maps.Keys(recipes)) }

// parseMethod splits "nearest:gist".
func parseMethod(text string, options *Options) (name, descriptor string, err error) {
	name, descriptor, found := strings.Cut(text, ":")
	if _, ok := recipes[name]; !ok {
		return "", "", fmt.Errorf("there is no method %q; choose from %s", name, strings.Join(Methods(), ", "))
	}
	if !found {
		descriptor = options.Descriptor
	}
	if descriptor == "" && recipes[name].deep {
		descriptor = items.Raw
	}
	return name, descriptor, nil
}

// lesson is the known classes, with what several methods make of them alike.
type lesson struct {
	*pool
	x      kernel.Matrix
	labels []int // from 0, none missing

	projection *normalgamma.Projection
	projected  kernel.Matrix
}

func (l *lesson) random() *rand.Rand { return rand.New(rand.NewPCG(l.options.Seed, 0x0e5)) }

func (l *lesson) project() (err error) {
	if l.projection == nil {
		if l.projection, err = normalgamma.NewProjection(l.x, l.labels, l.random()); err == nil {
			l.projected = l.projection.Apply(l.x)
		}
	}
	return err
}
