// Package linkage clusters unit vectors by average linkage on their cosines. The mean cosine
// between two sets is the product of their sums over that of their sizes, so no matrix is kept.
package linkage

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Set sums some unit vectors. The zero value is empty.
type Set struct {
	Sum  []float32
	Size float32
}

// Plus returns the union of s and a set that is not empty.
func (s Set) Plus(other Set) Set {
	sum := slices.Clone(other.Sum)
	if s.Sum != nil {
		kernel.Axpy(sum, 1, s.Sum)
	}
	return Set{sum, s.Size + other.Size}
}

// Likeness is the mean cosine between the vectors of one and of the other.
func (s Set) Likeness(other Set) float32 {
	return kernel.Dot(s.Sum, other.Sum) / (s.Size * other.Size)
}

// Average joins items to each other and to known sets, but no two of those, while their likeness
// is above a threshold. It returns a label for each item: a known set, or after those a new
// one, the largest first.
func Average(ctx context.Context, known, items []Set, threshold float32) ([]int, error) {
	first, sets := len(known), slices.Concat(known, items)
	members := make([][]int, len(sets))
	// Each set of items alone keeps its nearest set. Joining two never brings a third nearer than that.
	nearest, likeness := make([]int, len(sets)), make([]float32, len(sets))
	look := func(i int) {
		likeness[i] = float32(math.Inf(-1))
		for j, other := range sets {
			if j == i || other.Sum == nil {
				continue
			}
			if l := sets[i].Likeness(other); l > likeness[i] {
				nearest[i], likeness[i] = j, l
			}
		}
	}
	for i := first; i < len(sets); i++ {
		members[i] = []int{i - first}
		look(i)
	}
	// A stale likeness is an upper bound, so it is renewed only when it is the greatest.
	stale := make([]bool, len(sets))
	for len(items) > 0 && ctx.Err() == nil {
		from := first + slices.Index(likeness[first:], slices.Max(likeness[first:]))
		if !(likeness[from] > threshold) {
			break
		}
		if stale[from] {
			stale[from] = false
			look(from)
			continue
		}
		to := nearest[from]
		sets[to], members[to] = sets[to].Plus(sets[from]), append(members[to], members[from]...)
		sets[from], members[from], likeness[from] = Set{}, nil, float32(math.Inf(-1))
		for i := first; i < len(sets); i++ {
			stale[i] = stale[i] || i == to || nearest[i] == to || nearest[i] == from
		}
	}
	slices.SortStableFunc(members[first:], func(a, b []int) int { return len(b) - len(a) })
	labels := make([]int, len(items))
	for c, some := range members {
		for _, i := range some {
			labels[i] = c
		}
	}
	return labels, ctx.Err()
}
