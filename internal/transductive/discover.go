package transductive

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kmeans"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/linkage"
)

const (
	// joinCosine is the mean cosine between items' classes down to which they are one category.
	joinCosine = 0.65
	// mostLinked is the size of the sample in which categories are sought.
	mostLinked = 3000
	// leastCohesion is how much more cohesive than in shuffled rows categories must be to count.
	leastCohesion = 0.05
)

// Discover puts each row, of at least one, into a category. Those count from 0, the largest first.
// It also reports whether they are clearer than what it finds once each column has been shuffled.
func Discover(ctx context.Context, prior Space, x kernel.Matrix, jobs int, rng *rand.Rand) (labels []int, structured bool, _ error) {
	sampled := sample(x.Rows, mostLinked, rng)
	some := linear.Pick(x, sampled)
	space, found, err := link(ctx, prior, some, jobs, rng)
	if err != nil {
		return nil, false, err
	}
	noise := shuffled(some, rng)
	_, byChance, err := link(ctx, prior, noise, jobs, rng)
	if err != nil {
		return nil, false, err
	}
	structured = cohesion(prior.Apply(some), found) > cohesion(prior.Apply(noise), byChance)+leastCohesion
	if len(sampled) == x.Rows {
		return found, structured, nil
	}
	// The others join the category with which their mean cosine is greatest.
	categories, _ := kmeans.Means(space.Apply(some), found, slices.Max(found)+1)
	for from := 0; from < x.Rows; from += mostLinked {
		for _, cosines := range linear.Product(space.Apply(x.Slice(from, min(from+mostLinked, x.Rows), 0, x.Cols)), categories).List() {
			labels = append(labels, slices.Index(cosines, slices.Max(cosines)))
		}
	}
	for k, i := range sampled {
		labels[i] = found[k]
	}
	return bySize(labels), structured, ctx.Err()
}

func link(ctx context.Context, prior Space, x kernel.Matrix, jobs int, rng *rand.Rand) (Space, []int, error) {
	space, classes, err := prior.classes(ctx, x, Reach(x.Rows), jobs, rng)
	if err != nil {
		return space, nil, err
	}
	sets := make([]linkage.Set, x.Rows)
	for i := range sets {
		sets[i] = linkage.Set{Sum: classes.Centres.Row(i), Size: 1}
	}
	labels, err := linkage.Average(ctx, nil, sets, joinCosine)
	return space, labels, err
}

func shuffled(x kernel.Matrix, rng *rand.Rand) kernel.Matrix {
	out := kernel.NewMatrix(x.Rows, x.Cols)
	for d := range x.Cols {
		for i, from := range rng.Perm(x.Rows) {
			out.Row(i)[d] = x.Row(from)[d]
		}
	}
	return out
}

// cohesion is the mean, over unit rows, of how much more like the rest of its category one is
// than like all others. It is 0 for one category, and for a category for each row.
func cohesion(z kernel.Matrix, labels []int) (sum float32) {
	centres, sizes := kmeans.Means(z, labels, slices.Max(labels)+1)
	all := linear.MeanRow(z)
	for i, c := range labels {
		if n, total, row := float32(sizes[c]), float32(z.Rows), z.Row(i); n > 1 && n < total {
			inside := n * kernel.Dot(row, centres.Row(c))
			sum += (inside-kernel.Dot(row, row))/(n-1) - (total*kernel.Dot(row, all)-inside)/(total-n)
		}
	}
	return sum / float32(z.Rows)
}

// bySize renumbers labels so that the commonest is 0.
func bySize(labels []int) []int {
	sizes, order := make([]int, slices.Max(labels)+1), make([]int, slices.Max(labels)+1)
	for _, c := range labels {
		sizes[c]++
		order[c] = c
	}
	slices.SortStableFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	ranks := make([]int, len(order))
	for rank, c := range order {
		ranks[c] = rank
	}
	for i, c := range labels {
		labels[i] = ranks[c]
	}
	return labels
}
