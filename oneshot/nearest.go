package oneshot

import (
	"context"
	"math"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
)

func init() {
	restore := func(r *tensors.Reader, inputs, classes int) method { return restoreNearest(r, inputs, classes) }
	recipes["nearest"] = recipe{
		learn:   func(_ context.Context, l *lesson) (method, error) { return newNearest(nil, l.x, l.labels), nil },
		restore: restore,
	}
	recipes["nearest-whitened"] = recipe{
		learn: func(_ context.Context, l *lesson) (method, error) {
			if err := l.project(); err != nil {
				return nil, err
			}
			return newNearest(l.projection, l.projected, l.labels), nil
		},
		restore: restore,
	}
}

// nearest ranks by Euclidean distance. To be normalised as the other methods are, it
// reads a distance as the density of a round Gaussian.
type nearest struct {
	projection *normalgamma.Projection // nil for plain distances
	// means has a row for each known class, and then the mean of all. within and total are
	// the mean squared distances from the one and the other.
	means         kernel.Matrix
	within, total float32
}

func newNearest(p *normalgamma.Projection, x kernel.Matrix, labels []int) *nearest {
	means, _ := normalgamma.ClassMeans(x, labels)
	means.Data, means.Rows = append(means.Data, linear.MeanRow(x)...), means.Rows+1
	n := &nearest{projection: p, means: means}
	gap := make([]float32, x.Cols)
	square := func(a, b []float32) float32 {
		copy(gap, a)
		kernel.Axpy(gap, -1, b)
		return kernel.Dot(gap, gap) / float32(x.Rows)
	}
	for i, c := range labels {
		n.within, n.total = n.within+square(x.Row(i), means.Row(c)), n.total+square(x.Row(i), means.Row(means.Rows-1))
	}
	n.total += 1e-20
	n.within = max(n.within, n.total/100)
	return n
}

func (n *nearest) see(_ context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	if n.projection != nil {
		return n.projection.Apply(x), nil
	}
	return x, nil
}

// density turns squared distances into log densities, in as many dimensions as the
// Normal-Gamma model's are worth.
func (n *nearest) density(distances []float32, usual float32) {
	half := float32(min(n.means.Cols, 128)) / 6
	offset := float32(math.Log(float64(usual)))
	for i, d := range distances {
		distances[i] = -half * (d/usual + offset)
	}
}

func (n *nearest) score(classes []kernel.Matrix, rows kernel.Matrix) kernel.Matrix {
	centres := kernel.NewMatrix(len(classes), rows.Cols)
	for c, examples := range classes {
		copy(centres.Row(c), linear.MeanRow(examples))
	}
	scores := linear.SquaredDistances(centres, rows)
	for c, examples := range classes {
		n.density(scores.Row(c), n.within*(1+1/float32(examples.Rows)))
	}
	return scores
}

// scoreKnown returns a row for each known class and then for a stranger, with a score for each of rows.
func (n *nearest) scoreKnown(rows kernel.Matrix) kernel.Matrix {
	const unseen = 1.3 // new items lie further out than those that gave the means
	scores, known := linear.SquaredDistances(n.means, rows), n.means.Rows-1
	for c := range known {
		n.density(scores.Row(c), n.within*unseen)
	}
	n.density(scores.Row(known), n.total*unseen)
	return scores
}

func (n *nearest) familiarities(rows kernel.Matrix) []normalgamma.Familiarity {
	return mixKnown(rows, n.means.Rows-1, n.scoreKnown)
}

func (n *nearest) tree() hierprior.Tree { return nil }

func (n *nearest) store(w *tensors.Writer) {
	if n.projection != nil {
		n.projection.Store(w)
	}
	w.Matrix("nearest.means", n.means)
	w.Vector("nearest.distances", []float32{n.within, n.total})
}

func restoreNearest(r *tensors.Reader, inputs, classes int) *nearest {
	n := &nearest{}
	if r.Has("projection.axes") {
		n.projection = normalgamma.RestoreProjection(r, inputs)
		inputs = n.projection.Axes.Rows
	}
	distances := r.Vector("nearest.distances", 2)
	n.means, n.within, n.total = r.Matrix("nearest.means", classes+1, inputs), distances[0], distances[1]
	return n
}
