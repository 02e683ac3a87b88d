package transductive

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
)

const (
	// priorItems is the number of items at which they count as much as the prior.
	priorItems = 500
	// withinRidge is added to each variance within classes, and betweenRidge is the spread of
	// class means at which a direction keeps half its variance. Both are in units of the mean.
	withinRidge, betweenRidge = 0.3, 2
	// The centre moves mostPull of the way to the items' mean, and half as far for pullItems of them.
	// All the way would take from a gallery of one class what makes it one.
	mostPull, pullItems = 0.5, 10
	// mostAdapted is the size of the sample that a space is adapted to.
	mostAdapted = 4000

	levels = 127
)

// Space is a linear map about a centre, to vectors of unit length. It is immutable.
type Space struct {
	Centre []float32
	// Axes has a row for each dimension, and is rounded as a file will round it.
	Axes kernel.Matrix
}

// Centred returns the space that only takes away the rows' mean, and keeps their leading components.
func Centred(x kernel.Matrix, rng *rand.Rand) (Space, error) {
	centre, axes, err := normalgamma.Principal(x, rng)
	return Space{centre, axes}, err
}

// Apply maps each row.
func (s Space) Apply(x kernel.Matrix) kernel.Matrix {
	z := normalgamma.Reduce(x, s.Centre, s.Axes)
	linear.UnitRows(z)
	return z
}

// Then returns the space whose dimensions are the products of this one's with some rows.
func (s Space) Then(rows kernel.Matrix) Space {
	axes := kernel.NewMatrix(rows.Rows, s.Axes.Cols)
	kernel.Gemm(false, false, 1, rows, s.Axes, 0, axes)
	return Space{s.Centre, linear.Round(axes, levels).Matrix()}
}

// reweigh blends the second moments of some mapped rows, scaled to a mean of 1, with a sphere.
// It turns the space to their axes, and gives each the gain of its variance.
func (s Space) reweigh(z kernel.Matrix, share float64, gain func(variance float64) float64) (Space, error) {
	variances, axes, err := linear.Eigen(linear.SecondMoments(z))
	if err != nil {
		return s, err
	}
	mean := linear.SquaredLength(z.Data)/float64(len(z.Data)) + 1e-12
	for i, v := range variances {
		linear.Scale(axes.Row(i), float32(gain(share*v/mean+1-share)))
	}
	return s.Then(axes), nil
}

func (s Space) whiten(residuals kernel.Matrix, share, ridge float64) (Space, error) {
	return s.reweigh(residuals, share, func(v float64) float64 { return 1 / math.Sqrt(v+ridge) })
}

func shareOf(items int) float64 { return float64(items) / float64(items+priorItems) }

// Teach whitens what varies within some classes, whose labels count from 0, none missing.
func (s Space) Teach(x kernel.Matrix, labels []int) (Space, error) {
	const ridge = 0.2
	z := s.Apply(x)
	means, _ := normalgamma.ClassMeans(z, labels)
	for i, c := range labels {
		kernel.Axpy(z.Row(i), -1, means.Row(c))
	}
	return s.whiten(z, shareOf(z.Rows-means.Rows), ridge)
}

// adapt moves the centre towards some unlabelled rows, whitens what varies within their
// neighbourhoods, and damps the directions in which those do not differ.
func (s Space) adapt(ctx context.Context, x kernel.Matrix, reach, jobs int, rng *rand.Rand) (Space, error) {
	x = linear.Pick(x, sample(x.Rows, mostAdapted, rng))
	centre := linear.MeanRow(x)
	pull := mostPull * float32(x.Rows) / float32(x.Rows+pullItems)
	linear.Scale(centre, pull)
	kernel.Axpy(centre, 1-pull, s.Centre)
	s.Centre = centre
	z, share := s.Apply(x), shareOf(x.Rows)
	around, _, err := neighbourhoods(ctx, z, sample(z.Rows, z.Rows, rng), reach, jobs)
	if err != nil {
		return s, err
	}
	residuals := means(z, around)
	kernel.Axpy(residuals.Data, -1, z.Data)
	if s, err = s.whiten(residuals, share, withinRidge); err != nil {
		return s, err
	}
	centres := means(s.Apply(x), around)
	linear.UnitRows(centres)
	return s.reweigh(centres, share, func(v float64) float64 { return math.Sqrt(v / (v + betweenRidge)) })
}

// sample returns up to most of the numbers below n, in order.
func sample(n, most int, rng *rand.Rand) []int {
	picked := rng.Perm(n)[:min(n, most)]
	slices.Sort(picked)
	return picked
}

// Store adds the space to a file, as tensors whose names start with prefix.
func (s Space) Store(w *tensors.Writer, prefix string) {
	w.Vector(prefix+".centre", s.Centre)
	w.Rounded(prefix+".axes", linear.Round(s.Axes, levels))
}

// RestoreSpace reads a space that keeps the length of its vectors.
func RestoreSpace(r *tensors.Reader, prefix string, dims int) Space {
	return Space{r.Vector(prefix+".centre", dims), r.Rounded(prefix+".axes", dims, dims).Matrix()}
}
