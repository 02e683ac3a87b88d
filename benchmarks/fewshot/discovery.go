package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/similarity"
)

func init() { benchmarks["discovery"] = discovery }

// discoveryTally sums one method's outcomes.
type discoveryTally struct{ rand, draws, called, right, novel float64 }

func (t *discoveryTally) add(truth, found []int, novel, called []bool) {
	t.rand, t.draws = t.rand+eval.AdjustedRand(truth, found), t.draws+1
	count := func(b bool) float64 { return map[bool]float64{true: 1}[b] }
	for i := range novel {
		t.called, t.right, t.novel = t.called+count(called[i]), t.right+count(called[i] && novel[i]), t.novel+count(novel[i])
	}
}

func (t discoveryTally) f1() float64 { return 2 * t.right / (t.called + t.novel) }

func (t discoveryTally) String() string {
	return fmt.Sprintf("adjusted Rand %.3f, novel: precision %.3f, recall %.3f", t.rand/t.draws, t.right/t.called, t.right/t.novel)
}

// discovery withholds three themes of msrc, and sorts nine photos of nine known themes
// and three of each withheld one. Five draws of photos share a draw of themes. The
// baseline gets the threshold that does best on these very draws.
func discovery(ctx context.Context) error {
	const thresholds = 60
	train, test, err := splits(ctx, "msrc")
	if err != nil {
		return err
	}
	rng, byClass := rand.New(rand.NewPCG(1, 1)), test.ByClass()
	var ours discoveryTally
	var baselines [2][thresholds]discoveryTally
	for range *draws / 5 {
		themes := rng.Perm(len(test.Classes))
		background := keep(train, func(_ int, class string) bool { return !slices.Contains(items.Names(test.Classes, themes[:3]), class) })
		d, err := similarity.NewDiscoverer(ctx, background, similarity.Options{})
		if err != nil {
			return err
		}
		rival, err := newAgglomerator(ctx, background)
		if err != nil {
			return err
		}
		for range 5 {
			var list []dataset.Example
			var truth []int
			var novel []bool
			rng.Shuffle(len(themes)-3, func(a, b int) { themes[3+a], themes[3+b] = themes[3+b], themes[3+a] })
			for k, theme := range themes[:12] {
				for _, i := range rng.Perm(len(byClass[theme]))[:map[bool]int{true: 3, false: 1}[k < 3]] {
					list, truth, novel = append(list, test.Items[byClass[theme][i]]), append(truth, theme), append(novel, k < 3)
				}
			}
			assignments, err := d.Discover(ctx, list, similarity.Options{})
			if err != nil {
				return err
			}
			var found []int
			var called []bool
			for _, a := range assignments {
				found = append(found, slices.IndexFunc(assignments, func(b similarity.Assignment) bool { return b.Category == a.Category }))
				called = append(called, a.Novel)
			}
			ours.add(truth, found, novel, called)
			distances, err := rival.distances(ctx, list)
			if err != nil {
				return err
			}
			for space := range baselines {
				for k := range thresholds {
					found, called := agglomerate(distances[space], len(list), 0.3+1.2*float64(k)/thresholds)
					baselines[space][k].add(truth, found, novel, called)
				}
			}
		}
	}
	fmt.Printf("%-52s %v\n", "normal-gamma", ours)
	for space, name := range []string{"descriptors", "whitened"} {
		all := baselines[space][:]
		fmt.Printf("%-52s %v\n", "agglomerative, "+name+", best threshold for Rand", slices.MaxFunc(all, func(a, b discoveryTally) int { return int(math.Copysign(1, a.rand-b.rand)) }))
		fmt.Printf("%-52s %v\n", "agglomerative, "+name+", best threshold for F1", slices.MaxFunc(all, func(a, b discoveryTally) int { return int(math.Copysign(1, a.f1()-b.f1())) }))
	}
	return nil
}

// agglomerator holds the known classes' means, as descriptors and whitened.
type agglomerator struct {
	encoder    *items.Encoder
	projection *normalgamma.Projection
	means      [2]kernel.Matrix
}

func newAgglomerator(ctx context.Context, background *dataset.Examples) (a agglomerator, err error) {
	if a.encoder, err = items.NewEncoder(ctx, background.Items, items.Options{}); err != nil {
		return a, err
	}
	rows, err := a.encoder.Encode(ctx, background.Items, items.Options{})
	if err != nil {
		return a, err
	}
	_, labels, _ := items.Labelled(background.Items, rows.Starts)
	if a.projection, err = normalgamma.NewProjection(rows.Matrix, labels, rand.New(rand.NewPCG(0, 0))); err != nil {
		return a, err
	}
	for space, x := range a.spaces(rows.Matrix) {
		a.means[space], _ = normalgamma.ClassMeans(x, labels)
	}
	return a, nil
}

func (a agglomerator) spaces(x kernel.Matrix) [2]kernel.Matrix {
	for i := range x.Rows {
		kernel.Axpy(x.Row(i), -1, a.projection.Centre)
	}
	return [2]kernel.Matrix{x, linear.Product(x, a.projection.Axes)}
}

// distances returns cosine distances among the items and then the known classes.
func (a agglomerator) distances(ctx context.Context, list []dataset.Example) (d [2]kernel.Matrix, _ error) {
	rows, err := a.encoder.Encode(ctx, list, items.Options{})
	if err != nil {
		return d, err
	}
	for space, x := range a.spaces(rows.Matrix) {
		all := linear.Stack([]kernel.Matrix{x, a.means[space]})
		linear.UnitRows(all)
		d[space] = linear.SquaredDistances(all, all)
		linear.Scale(d[space].Data, 0.5)
	}
	return d, nil
}

// agglomerate merges by average linkage up to a threshold, but never two known classes.
// The first n points are items; one that ends without a known class is novel.
func agglomerate(distances kernel.Matrix, n int, threshold float64) (labels []int, novel []bool) {
	var clusters [][]int
	for i := range distances.Rows {
		clusters = append(clusters, []int{i})
	}
	for {
		nearest, a, b := threshold, -1, -1
		for i, one := range clusters {
			for j, other := range clusters[:i] {
				sum := 0.0
				for _, p := range one {
					for _, q := range other {
						sum += float64(distances.Row(p)[q])
					}
				}
				if d := sum / float64(len(one)*len(other)); d < nearest && min(slices.Max(one), slices.Max(other)) < n {
					nearest, a, b = d, i, j
				}
			}
		}
		if a < 0 {
			break
		}
		clusters[b] = append(clusters[b], clusters[a]...)
		clusters = slices.Delete(clusters, a, a+1)
	}
	for i := range n {
		c := slices.IndexFunc(clusters, func(members []int) bool { return slices.Contains(members, i) })
		labels, novel = append(labels, c), append(novel, slices.Max(clusters[c]) < n)
	}
	return labels, novel
}
