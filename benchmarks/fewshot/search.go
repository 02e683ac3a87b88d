package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/topk"
	"github.com/hierdet/hdet/internal/transductive"
	"github.com/hierdet/hdet/similarity"
)

func init() { benchmarks["search"] = search }

var onNetwork = similarity.Options{Descriptor: embedding.Name}

// everyOtherTheme returns all msrc's photos of the first, third and further such themes, or of the rest to tune on.
func everyOtherTheme(ctx context.Context) (*dataset.Examples, error) {
	set, err := dataset.OpenExamples(ctx, "msrc", dataset.Options{Split: "all"})
	if err != nil {
		return nil, err
	}
	return keep(set, func(_ int, class string) bool { return (slices.Index(set.Classes, class)%2 == 1) == *tune }), nil
}

// unseenCIFAR returns 15 pictures of each of the 50 classes that the prior has not seen, or of the others to tune on.
func unseenCIFAR(ctx context.Context) (*dataset.Examples, error) {
	set, err := dataset.OpenExamples(ctx, "cifar100", dataset.Options{Split: map[bool]string{true: "train", false: "test"}[*tune]})
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	return keep(set, func(_ int, class string) bool {
		seen[class]++
		return (slices.Index(set.Classes, class)%2 == 0) == *tune && seen[class] <= 15
	}), nil
}

// gallery is an index on the network of a bare folder of links, which are named by number.
type gallery struct {
	*similarity.Index
	// items is by position in the list that was given, and position the reverse, by path.
	items    []dataset.Example
	position map[string]int
}

// withGallery indexes some files for as long as use runs.
func withGallery(ctx context.Context, paths []string, use func(*gallery) error) (err error) {
	dir, err := os.MkdirTemp("", "gallery")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	g := &gallery{position: map[string]int{}}
	for i, path := range paths {
		name := filepath.Join(dir, fmt.Sprintf("%05d%s", i, filepath.Ext(path)))
		if err := link(path, name); err != nil {
			return err
		}
		g.items, g.position[name] = append(g.items, dataset.Example{Name: filepath.Base(name), Path: name}), i
	}
	if g.Index, err = similarity.Build(ctx, dir, nil, onNetwork); err != nil {
		return err
	}
	return use(g)
}

func pathsOf(set *dataset.Examples) (paths []string) {
	for _, item := range set.Items {
		paths = append(paths, item.Path)
	}
	return paths
}

// averagePrecision takes whether each result is right, best first.
func averagePrecision(right []bool) float64 {
	var hits, precisions float64
	for rank, hit := range right {
		if hit {
			hits++
			precisions += hits / float64(rank+1)
		}
	}
	return precisions / hits
}

// search has each photo of a gallery query the rest.
func search(ctx context.Context) error {
	for _, open := range []func(context.Context) (*dataset.Examples, error){everyOtherTheme, unseenCIFAR} {
		set, err := open(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("%s, %d photos\n", filepath.Base(set.Path), len(set.Items))
		if err := withGallery(ctx, pathsOf(set), func(g *gallery) error { return compareRankers(ctx, set, g) }); err != nil {
			return err
		}
	}
	return nil
}

// ranker orders the gallery for one of its photos.
type ranker struct {
	name string
	rank func(query int) ([]int, error)
}

func byCosine(name string, z kernel.Matrix) ranker {
	return ranker{name, func(query int) (order []int, _ error) {
		best := topk.New(z.Rows)
		best.Offer(0, linear.Product(z.Slice(query, query+1, 0, z.Cols), z).Data)
		for _, s := range best.Sorted() {
			order = append(order, s.Item)
		}
		return order, nil
	}}
}

func compareRankers(ctx context.Context, set *dataset.Examples, g *gallery) error {
	rows, err := items.NewNetworkEncoder().Encode(ctx, set.Items, items.Options{})
	if err != nil {
		return err
	}
	prior, err := embedding.BuiltIn()
	if err != nil {
		return err
	}
	whitened := prior.Photos.Apply(rows.Matrix)
	averaged, err := transductive.NewClasses(ctx, whitened, transductive.Reach(whitened.Rows), 0, rand.New(rand.NewPCG(0, 0)))
	if err != nil {
		return err
	}
	ours := ranker{"normal-gamma", func(query int) (order []int, _ error) {
		found, err := g.Retrieve(ctx, g.items[query:query+1], similarity.RetrieveOptions{Top: g.Len()})
		if err != nil {
			return nil, err
		}
		for _, m := range found.Matches {
			order = append(order, g.position[m.Path])
		}
		return order, nil
	}}
	var first []float64
	for _, r := range []ranker{ours, byCosine("whitened cosine, the same neighbours", averaged.Centres), byCosine("whitened cosine", whitened), byCosine("cosine", rows.Matrix)} {
		byClass, err := classAPs(set, r)
		if err != nil {
			return err
		}
		fmt.Printf("  %-38s mean AP %.3f", r.name, stat.Mean(byClass, nil))
		if first == nil {
			first = byClass
		} else {
			for c := range byClass {
				byClass[c] = first[c] - byClass[c]
			}
			n := float64(len(byClass))
			gain, deviation := stat.MeanStdDev(byClass, nil)
			fmt.Printf(", behind by %.3f ± %.3f", gain, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)*deviation/math.Sqrt(n))
		}
		fmt.Println()
	}
	return nil
}

// classAPs returns the mean AP of the queries of each class that has any.
func classAPs(set *dataset.Examples, r ranker) (means []float64, _ error) {
	for c, members := range set.ByClass() {
		var aps []float64
		for _, query := range members {
			order, err := r.rank(query)
			if err != nil {
				return nil, err
			}
			var right []bool
			for _, i := range order {
				if i != query {
					right = append(right, set.Items[i].Class == c)
				}
			}
			aps = append(aps, averagePrecision(right))
		}
		if len(aps) > 0 {
			means = append(means, stat.Mean(aps, nil))
		}
	}
	return means, nil
}
