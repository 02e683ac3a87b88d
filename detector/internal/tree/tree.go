// Package tree puts classes into groups, from whitened descriptors of their boxes. Any
// proposer can give those: they only need to make boxes of any shape comparable.
//
// The classes' mean descriptors are modelled by [hierprior.Directions], and the tree is
// the most probable one that a sampler of the Chinese restaurant process visits.
package tree

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/hierprior"
)

// Learn returns the tree of classes that have the given numbers of training boxes.
func Learn(ctx context.Context, summaries []Summary, boxes []int, seed uint64) (hierprior.Tree, error) {
	d, penalty := Directions(summaries), crowding(boxes)
	evidence := func(classes []int) float64 { return d.Evidence(classes) - penalty(classes) }
	return hierprior.NewSampler(hierprior.Singletons(len(summaries)), evidence, tuning.concentration, seed).Best(ctx, tuning.sweeps)
}

// crowding returns the evidence, in nats, that a group needs for holding more than one
// class that has boxes enough for views of its own. Such classes have little to borrow, so
// they share only if they are nearly alike, or if they are so many that the scan would be slow.
func crowding(boxes []int) hierprior.Evidence {
	weights := make([]float64, len(boxes))
	for c, n := range boxes {
		weights[c] = stats.Clamp(float64(n-tuning.fewBoxes)/float64(tuning.plentyOfBoxes-tuning.fewBoxes), 0, 1)
	}
	nats := tuning.crowdingNats * math.Pow(tuning.affordableGroups/max(floats.Sum(weights), tuning.affordableGroups), 3)
	return func(classes []int) float64 {
		sum, largest := 0.0, 0.0
		for _, c := range classes {
			sum, largest = sum+weights[c], max(largest, weights[c])
		}
		return nats * (sum - largest)
	}
}

// Given reads a user's groups for the learned classes. The groups may name classes that are
// not learned, but not classes that the data set lacks.
func Given(groups [][]string, learned []string, setName string, setClasses []string) (hierprior.Tree, error) {
	labels := []int(hierprior.Singletons(len(learned)))
	named := map[string]bool{}
	for g, names := range groups {
		for _, name := range names {
			if !slices.Contains(setClasses, name) {
				return nil, fmt.Errorf("the tree names the class %q, which %s does not have", name, setName)
			}
			if named[name] {
				return nil, fmt.Errorf("the tree names the class %q twice", name)
			}
			named[name] = true
			if c := slices.Index(learned, name); c >= 0 {
				labels[c] = len(learned) + g
			}
		}
	}
	return hierprior.NewTree(labels), nil
}
