package transductive

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/topk"
)

const (
	// A neighbourhood reaches to the mostNeighbours-th item, or to a quarter of a small gallery.
	mostNeighbours, fewestNeighbours = 25, 3
	// leastCosine is that below which an item is no neighbour, however near it ranks.
	leastCosine = 0.2
	// mostCandidates is the size of the sample in which neighbours are sought, so that time is linear.
	mostCandidates = 20_000
)

// Member is an example of a class, in part.
type Member struct {
	Item   int
	Weight float32
}

// Reach returns the number of nearest items to give [Weigh], in a gallery of n.
func Reach(n int) int { return min(max(n/4, fewestNeighbours), mostNeighbours) }

// span is the cosines of an item with the nearest and the farthest in its neighbourhood.
type span struct{ top, edge float32 }

func spanOf(nearest []topk.Scored) span {
	if len(nearest) == 0 {
		return span{1, 1}
	}
	return span{nearest[0].Score, max(nearest[len(nearest)-1].Score, leastCosine)}
}

// weight falls from 1 at the top to 0 at the edge.
func (s span) weight(cosine float32) float32 {
	return min(max(cosine-s.edge, 0)/max(s.top-s.edge, 1e-3), 1)
}

// Weigh turns an item's nearest, best first, into further examples of its class. The item
// itself has a weight of 1, as has the first.
func Weigh(nearest []topk.Scored) []Member {
	return weighMutually(nearest, func(int) span { return spanOf(nearest) })
}

// weighMutually takes the geometric mean of each neighbour's weight for the item and the item's
// for it, which keeps a large class out of the neighbourhoods of a small one.
func weighMutually(nearest []topk.Scored, theirs func(item int) span) (members []Member) {
	own := spanOf(nearest)
	for _, n := range nearest {
		if w := own.weight(n.Score) * theirs(n.Item).weight(n.Score); w > 0 {
			members = append(members, Member{n.Item, float32(math.Sqrt(float64(w)))})
		}
	}
	return members
}

// neighbourhoods returns each row's neighbours among some of the rows, and their span.
func neighbourhoods(ctx context.Context, z kernel.Matrix, candidates []int, reach, jobs int) ([][]Member, []span, error) {
	const batch = 128
	lists, pool := make([][]topk.Scored, z.Rows), linear.Pick(z, candidates)
	scratch := make([]kernel.Matrix, parallel.Jobs(jobs))
	err := parallel.For(ctx, jobs, (z.Rows+batch-1)/batch, func(worker, b int) error {
		if scratch[worker].Rows == 0 {
			scratch[worker] = kernel.NewMatrix(batch, pool.Rows)
		}
		rows := z.Slice(b*batch, min((b+1)*batch, z.Rows), 0, z.Cols)
		cosines := scratch[worker].Slice(0, rows.Rows, 0, pool.Rows)
		kernel.Gemm(false, true, 1, rows, pool, 0, cosines)
		for i := range rows.Rows {
			item, best := b*batch+i, topk.New(reach+1)
			best.Offer(0, cosines.Row(i))
			nearest := best.Sorted()
			for k := range nearest {
				nearest[k].Item = candidates[nearest[k].Item]
			}
			nearest = slices.DeleteFunc(nearest, func(n topk.Scored) bool { return n.Item == item })
			lists[item] = slices.Clone(nearest[:min(len(nearest), reach)])
		}
		return nil
	})
	around, spans := make([][]Member, z.Rows), make([]span, z.Rows)
	for i, nearest := range lists {
		spans[i] = spanOf(nearest)
	}
	for i, nearest := range lists {
		around[i] = weighMutually(nearest, func(item int) span { return spans[item] })
	}
	return around, spans, err
}

// means returns the weighted mean of each row and its neighbours.
func means(z kernel.Matrix, around [][]Member) kernel.Matrix {
	m := kernel.NewMatrix(z.Rows, z.Cols)
	for i, members := range around {
		total := float32(1)
		copy(m.Row(i), z.Row(i))
		for _, member := range members {
			kernel.Axpy(m.Row(i), member.Weight, z.Row(member.Item))
			total += member.Weight
		}
		linear.Scale(m.Row(i), 1/total)
	}
	return m
}

// Classes holds the class of each row of a set.
type Classes struct {
	// Centres holds their directions.
	Centres kernel.Matrix
	spans   []span
	// pooled is each dimension's variance within the classes.
	pooled []float32
}

// NewClasses takes rows of unit length, and the number of neighbours to look at.
func NewClasses(ctx context.Context, z kernel.Matrix, reach, jobs int, rng *rand.Rand) (Classes, error) {
	around, spans, err := neighbourhoods(ctx, z, sample(z.Rows, mostCandidates, rng), reach, jobs)
	centres, pooled := means(z, around), make([]float32, z.Cols)
	for i, row := range z.List() {
		for d, mean := range centres.Row(i) {
			pooled[d] += (row[d] - mean) * (row[d] - mean) / float32(z.Rows)
		}
	}
	linear.UnitRows(centres)
	return Classes{centres, spans, pooled}, err
}

// classes adapts the space to some rows, and returns their classes there.
func (s Space) classes(ctx context.Context, x kernel.Matrix, reach, jobs int, rng *rand.Rand) (Space, Classes, error) {
	s, err := s.adapt(ctx, x, reach, jobs, rng)
	if err != nil {
		return s, Classes{}, err
	}
	classes, err := NewClasses(ctx, s.Apply(x), reach, jobs, rng)
	return s, classes, err
}
