// Package kmeans clusters the rows of a matrix. Callers choose the first centres, so
// nothing here is random. A tie goes to the earlier centre.
package kmeans

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Options are the settings of [Lloyd].
type Options struct {
	// Rounds is how often the rows are assigned and the centres moved.
	Rounds int
	// DropEmpty removes a centre that has no row. Otherwise it stays where it is.
	DropEmpty bool
}

// Lloyd lowers the sum of squared distances from the rows to their centres. It returns
// the centres and the cluster of each row, and leaves start as it is.
func Lloyd(ctx context.Context, x, start kernel.Matrix, o Options) (centres kernel.Matrix, labels []int, _ error) {
	centres = start
	for range o.Rounds {
		if err := ctx.Err(); err != nil {
			return kernel.Matrix{}, nil, err
		}
		labels = Assign(x, centres)
		means, counts := Means(x, labels, centres.Rows)
		var kept []int
		for k, n := range counts {
			if n == 0 {
				copy(means.Row(k), centres.Row(k))
			}
			if n > 0 || !o.DropEmpty {
				kept = append(kept, k)
			}
		}
		for i, k := range labels {
			labels[i], _ = slices.BinarySearch(kept, k)
		}
		centres = linear.Pick(means, kept)
	}
	return centres, labels, nil
}

// Assign returns the nearest centre of each row.
func Assign(x, centres kernel.Matrix) []int {
	distances, labels := linear.SquaredDistances(x, centres), make([]int, x.Rows)
	for i := range labels {
		labels[i] = slices.Index(distances.Row(i), slices.Min(distances.Row(i)))
	}
	return labels
}

// Means returns the mean row and the size of each of k clusters. An empty one has a mean of zero.
func Means(x kernel.Matrix, labels []int, k int) (means kernel.Matrix, counts []int) {
	means, counts = kernel.NewMatrix(k, x.Cols), make([]int, k)
	for _, c := range labels {
		counts[c]++
	}
	for i, c := range labels {
		kernel.Axpy(means.Row(c), 1/float32(counts[c]), x.Row(i))
	}
	return means, counts
}

// Spherical turns the centres, in place, into unit vectors along which the rows lie, either
// way. It is the damped spherical k-means of Coates and Ng (2012).
func Spherical(ctx context.Context, x, centres kernel.Matrix, rounds int) error {
	linear.UnitRows(centres)
	for range rounds {
		if err := ctx.Err(); err != nil {
			return err
		}
		products := linear.Product(x, centres)
		for i := range x.Rows {
			row, best := products.Row(i), 0
			for k, v := range row {
				if v*v > row[best]*row[best] {
					best = k
				}
			}
			kernel.Axpy(centres.Row(best), row[best], x.Row(i))
		}
		linear.UnitRows(centres)
	}
	return nil
}
