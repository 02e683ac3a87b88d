package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kmeans"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/oneshot"
	"github.com/hierdet/hdet/similarity"
)

func init() { benchmarks["unaided"], benchmarks["reject"] = unaided, reject }

// allThemes returns all of msrc, or its training split to tune on.
func allThemes(ctx context.Context) (*dataset.Examples, error) {
	return dataset.OpenExamples(ctx, "msrc", dataset.Options{Split: map[bool]string{true: "train", false: "all"}[*tune]})
}

func testThemes(ctx context.Context) (*dataset.Examples, error) {
	_, test, err := splits(ctx, "msrc")
	return test, err
}

// unaided discovers categories with no background and no count, against k-means that is told the count.
func unaided(ctx context.Context) error {
	for _, open := range []func(context.Context) (*dataset.Examples, error){allThemes, testThemes, unseenCIFAR} {
		set, err := open(ctx)
		if err != nil {
			return err
		}
		d, err := similarity.Discover(ctx, set.Items, onNetwork)
		if err != nil {
			return err
		}
		var truth, found []int
		for i, a := range d.Items {
			truth = append(truth, set.Items[i].Class)
			found = append(found, slices.IndexFunc(d.Items, func(b similarity.Assignment) bool { return b.Category == a.Category }))
		}
		rows, err := items.NewNetworkEncoder().Encode(ctx, set.Items, items.Options{})
		if err != nil {
			return err
		}
		rival, err := bestKMeans(ctx, rows.Matrix, len(items.Renumber(truth)))
		if err != nil {
			return err
		}
		fmt.Printf("%s, %d photos: adjusted Rand %.3f with %d categories; k-means %.3f\n",
			filepath.Base(set.Path), len(truth), eval.AdjustedRand(truth, found), len(items.Renumber(found)), eval.AdjustedRand(truth, rival))
	}
	return nil
}

// bestKMeans returns the labels of the tightest of 20 runs, each started by k-means++.
func bestKMeans(ctx context.Context, x kernel.Matrix, k int) (best []int, _ error) {
	rng, least, distances := rand.New(rand.NewPCG(1, 1)), math.Inf(1), linear.SquaredDistances(x, x)
	for range 20 {
		starts := []int{rng.IntN(x.Rows)}
		for gaps := slices.Clone(distances.Row(starts[0])); len(starts) < k; {
			next, soonest := 0, math.Inf(1)
			for i, d := range distances.Row(starts[len(starts)-1]) {
				gaps[i] = min(gaps[i], d)
				if wait := rng.ExpFloat64() / float64(max(gaps[i], 0)); wait < soonest { // a draw in proportion to the gap
					next, soonest = i, wait
				}
			}
			starts = append(starts, next)
		}
		centres, labels, err := kmeans.Lloyd(ctx, x, linear.Pick(x, starts), kmeans.Options{Rounds: 30})
		if err != nil {
			return nil, err
		}
		sum := 0.0
		for i, row := range linear.SquaredDistances(x, centres).List() {
			sum += float64(row[labels[i]])
		}
		if sum < least {
			best, least = labels, sum
		}
	}
	return best, nil
}

// reject gives three examples of each of some themes. The items are the rest of those themes'
// photos, and as many drawn from all the other themes.
func reject(ctx context.Context) error {
	const shots = 3
	set, err := allThemes(ctx)
	if err != nil {
		return err
	}
	rng, byClass := rand.New(rand.NewPCG(1, 1)), set.ByClass()
	for _, ways := range []int{5, 10} {
		var strangers, turnedAway, familiar, kept, right float64
		for range *draws {
			examples := *set
			examples.Items = nil
			var ours, others []dataset.Example
			for k, theme := range rng.Perm(len(byClass)) {
				for n, i := range rng.Perm(len(byClass[theme])) {
					switch item := set.Items[byClass[theme][i]]; {
					case k >= ways:
						others = append(others, item)
					case n < shots:
						examples.Items = append(examples.Items, item)
					default:
						ours = append(ours, item)
					}
				}
			}
			rng.Shuffle(len(others), func(a, b int) { others[a], others[b] = others[b], others[a] })
			n := min(len(ours), len(others))
			verdicts, err := oneshot.Classify(ctx, &examples, slices.Concat(ours[:n], others[:n]), oneshot.Options{})
			if err != nil {
				return err
			}
			familiar, strangers = familiar+float64(n), strangers+float64(n)
			for i, v := range verdicts {
				if i >= n && v.Rejected() {
					turnedAway++
				} else if i < n && !v.Rejected() {
					if kept++; v.Class == set.Classes[ours[i].Class] {
						right++
					}
				}
			}
		}
		fmt.Printf("%d themes: turns away %.3f of the others, keeps %.3f of the rest, and names %.3f of those rightly\n", ways, turnedAway/strangers, kept/familiar, right/kept)
	}
	return nil
}
