package transductive

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
	"github.com/hierdet/hdet/internal/topk"
)

const (
	// mostMixed is the number of the gallery's classes in its mixture.
	mostMixed = 512
	// duplicateCosine is that from which an item is taken for a copy of the query, in the prior's space.
	// Shrinking a photo can bring that down to 0.65, so the nearest item needs only nearestCosine.
	duplicateCosine, nearestCosine = 0.75, 0.55
	// contrast is the gap between an item's cosines with a query and with a counter-example at
	// which the odds between the two change by a factor of e.
	contrast = 0.05

	scanBatch = 64
)

// Gallery is a set of vectors and their classes, in bytes. It is immutable.
type Gallery struct {
	Prior, space Space
	// Vectors are as they were given, and gains the inverses of their lengths in the space.
	Vectors linear.Rounded
	gains   []float32
	// centres holds the direction of each item's class.
	centres       linear.Rounded
	familiarities []float32
	// tops and edges hold the span of each item's neighbourhood.
	tops, edges []float32
	pooled      []float32
}

// NewGallery takes at least one vector of unit length.
func NewGallery(ctx context.Context, prior Space, x kernel.Matrix, jobs int, rng *rand.Rand) (*Gallery, error) {
	g := &Gallery{Prior: prior, Vectors: linear.Round(x, levels)}
	x = g.Vectors.Matrix() // so that an update gives what a fresh start does
	space, classes, err := prior.classes(ctx, x, Reach(x.Rows), jobs, rng)
	if err != nil {
		return nil, err
	}
	centres := classes.Centres
	g.pooled = classes.pooled
	for _, s := range classes.spans {
		g.tops, g.edges = append(g.tops, s.top), append(g.edges, s.edge)
	}
	g.space, g.centres = space, linear.Round(centres, levels)
	g.familiarities = familiarities(centres, linear.Pick(centres, sample(x.Rows, mostMixed, rng)))
	for _, row := range normalgamma.Reduce(x, space.Centre, space.Axes).List() {
		g.gains = append(g.gains, float32(1/math.Sqrt(linear.SquaredLength(row)+1e-12)))
	}
	return g, nil
}

// Len returns the number of items.
func (g *Gallery) Len() int { return len(g.gains) }

// Cosines returns the plain cosine of each item with a unit vector.
func (g *Gallery) Cosines(query []float32) []float32 { return g.Vectors.Products(query) }

// likeness returns the cosine of each item with a vector of the space.
func (g *Gallery) likeness(z []float32) []float32 {
	back := make([]float32, len(g.space.Centre))
	for d, v := range z {
		kernel.Axpy(back, v, g.space.Axes.Row(d))
	}
	cosines, offset := g.Vectors.Products(back), kernel.Dot(back, g.space.Centre)
	for i, gain := range g.gains {
		cosines[i] = (cosines[i] - offset) * gain
	}
	return cosines
}

// Doubt returns minus the log of the chance that an item is of the query's kind and not of a
// counter-example's, given its cosines with the two.
func Doubt(query, counter float32) float32 {
	return float32(math.Log1p(math.Exp(float64(counter-query) / contrast)))
}

// Duplicates returns the items that are near copies of some query, with their cosines, best first.
func (g *Gallery) Duplicates(queries kernel.Matrix) (copies []topk.Scored) {
	for i, z := range g.space.Apply(queries).List() {
		copies = append(copies, g.duplicates(queries.Slice(i, i+1, 0, queries.Cols), g.likeness(z), duplicateCosine)...)
	}
	return bestOfEach(copies)
}

// duplicates takes the cosine from which the nearest item counts.
func (g *Gallery) duplicates(query kernel.Matrix, likeness []float32, least float32) (copies []topk.Scored) {
	const most = 200
	best := topk.New(most)
	best.Offer(0, likeness)
	var items []int
	for _, s := range best.Sorted() {
		items = append(items, s.Item)
	}
	cosines := linear.Product(g.Prior.Apply(query), g.Prior.Apply(g.Vectors.Pick(items))).Data
	for k, cosine := range cosines {
		if cosine >= duplicateCosine || cosine >= least && cosine == slices.Max(cosines) {
			copies = append(copies, topk.Scored{Item: items[k], Score: cosine})
		}
	}
	return copies
}

func bestOfEach(list []topk.Scored) []topk.Scored {
	slices.SortStableFunc(list, func(a, b topk.Scored) int { return cmp.Compare(b.Score, a.Score) })
	seen := map[int]bool{}
	return slices.DeleteFunc(list, func(s topk.Scored) (again bool) {
		again, seen[s.Item] = seen[s.Item], true
		return again
	})
}

// Score returns each item's log-odds of being of the class of some queries, and not of that of
// a counter-example. It also returns the queries' near copies, but for those nearer to a counter-example.
func (g *Gallery) Score(queries, counters kernel.Matrix) (scores []float32, copies []topk.Scored) {
	z := g.space.Apply(queries)
	against, towards := slices.Repeat([]float32{-1}, g.Len()), slices.Repeat([]float32{-1}, g.Len())
	for _, counter := range g.space.Apply(counters).List() {
		raise(against, g.likeness(counter))
	}
	var neighbours []int
	weights := slices.Repeat([]float32{1}, z.Rows)
	for q := range z.Rows {
		likeness := g.likeness(z.Row(q))
		raise(towards, likeness)
		own := g.duplicates(queries.Slice(q, q+1, 0, queries.Cols), likeness, nearestCosine)
		own = bestOfEach(slices.DeleteFunc(own, func(c topk.Scored) bool { return against[c.Item] > likeness[c.Item] }))
		if copies = append(copies, own...); len(own) > 0 && own[0].Score >= duplicateCosine {
			likeness[own[0].Item] = -1 // the query itself is no further example
		}
		for i, counter := range against {
			if counter > likeness[i] {
				likeness[i] = -1
			}
		}
		best := topk.New(Reach(g.Len()))
		best.Offer(0, likeness)
		for _, m := range weighMutually(best.Sorted(), func(i int) span { return span{g.tops[i], g.edges[i]} }) {
			neighbours, weights = append(neighbours, m.Item), append(weights, m.Weight)
		}
	}
	scores = g.odds(infer(linear.Stack([]kernel.Matrix{z, g.space.Apply(g.Vectors.Pick(neighbours))}), weights, g.pooled))
	if counters.Rows > 0 {
		for i := range scores {
			scores[i] -= Doubt(towards[i], against[i])
		}
	}
	return scores, bestOfEach(copies)
}

func raise(dst, to []float32) {
	for i, v := range to {
		dst[i] = max(dst[i], v)
	}
}

// odds weighs each item's class under one class against the gallery's mixture.
func (g *Gallery) odds(c class) []float32 {
	scores, rows := make([]float32, g.Len()), kernel.NewMatrix(scanBatch, len(c.centre))
	for from := 0; from < len(scores); from += scanBatch {
		n := min(scanBatch, len(scores)-from)
		for i := range n {
			g.centres.Row(rows.Row(i), from+i)
		}
		c.score(scores[from:], rows.Slice(0, n, 0, rows.Cols))
	}
	kernel.Axpy(scores, -1, g.familiarities)
	return scores
}

// Affinity returns the cosine of each item's class with the weighted mean of some items' classes.
func (g *Gallery) Affinity(members []Member) []float32 {
	mean, row := make([]float32, g.space.Axes.Rows), make([]float32, g.space.Axes.Rows)
	for _, m := range members {
		g.centres.Row(row, m.Item)
		kernel.Axpy(mean, m.Weight, row)
	}
	linear.Normalise(mean)
	return g.centres.Products(mean)
}

// Store adds the gallery to a file.
func (g *Gallery) Store(w *tensors.Writer) {
	g.Prior.Store(w, "gallery.prior")
	g.space.Store(w, "gallery.space")
	w.Rounded("gallery.vectors", g.Vectors)
	w.Vector("gallery.gains", g.gains)
	w.Rounded("gallery.centres", g.centres)
	w.Vector("gallery.familiarities", g.familiarities)
	w.Vector("gallery.tops", g.tops)
	w.Vector("gallery.edges", g.edges)
	w.Vector("gallery.pooled", g.pooled)
}

// RestoreGallery reads a gallery of so many vectors, of that length.
func RestoreGallery(r *tensors.Reader, items, dims int) *Gallery {
	return &Gallery{
		Prior: RestoreSpace(r, "gallery.prior", dims), space: RestoreSpace(r, "gallery.space", dims),
		Vectors: r.Rounded("gallery.vectors", items, dims), gains: r.Vector("gallery.gains", items),
		centres: r.Rounded("gallery.centres", items, dims), familiarities: r.Vector("gallery.familiarities", items),
		tops: r.Vector("gallery.tops", items), edges: r.Vector("gallery.edges", items), pooled: r.Vector("gallery.pooled", dims),
	}
}
