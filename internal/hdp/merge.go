package hdp

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// mergeTwins joins pairs of topics that predict their tokens no better apart than together.
// Single tokens would take very long to do so. It is no move of the sampler, and serves only
// the burn-in.
func (c *Chain) mergeTwins() {
	twins := c.pairUp()
	gains := c.gainsApart(twins)
	into, merged := make([]int32, c.Topics), false
	for k, twin := range twins {
		if into[k] = int32(k); twin < 0 || twin > k {
			continue
		}
		// Each word that the pair uses costs a parameter more if they stay apart.
		for w := range c.Words {
			gains[k] -= float64(min(c.counts.Row(w)[k]+c.counts.Row(w)[twin], 4)) / 4 * parameterCost
		}
		if gains[k]+gains[twin] > 0 {
			continue
		}
		into[k], merged = int32(twin), true
		c.totals[twin], c.totals[k] = c.totals[twin]+c.totals[k], 0
		for w := range c.Words {
			row := c.counts.Row(w)
			row[twin], row[k] = row[twin]+row[k], 0
		}
	}
	if !merged {
		return
	}
	for _, topics := range c.topics {
		for i, k := range topics {
			topics[i] = into[k]
		}
	}
	c.Climb(true)
}

const parameterCost = 1.5 // nats

// pairUp gives topics partners that are like them in their words or their documents, or -1.
func (c *Chain) pairUp() []int {
	const mostDocuments = 5000
	sample := c.rng.Perm(len(c.topics))[:min(len(c.topics), mostDocuments)]
	profiles := kernel.NewMatrix(c.Topics, c.Words+len(sample))
	byWord, byDocument := profiles.Slice(0, c.Topics, 0, c.Words), profiles.Slice(0, c.Topics, c.Words, profiles.Cols)
	kernel.Transpose(byWord, c.counts)
	for i, d := range sample {
		for _, k := range c.topics[d] {
			byDocument.Row(int(k))[i]++
		}
	}
	linear.UnitRows(byWord)
	linear.UnitRows(byDocument)
	likeness, twins := linear.Product(profiles, profiles).Data, slices.Repeat([]int{-1}, c.Topics)
	var pairs []int
	for pair, like := range likeness {
		if pair/c.Topics < pair%c.Topics && like > 0 {
			pairs = append(pairs, pair)
		}
	}
	slices.SortStableFunc(pairs, func(a, b int) int { return cmp.Compare(likeness[b], likeness[a]) })
	for _, pair := range pairs {
		if a, b := pair/c.Topics, pair%c.Topics; twins[a] < 0 && twins[b] < 0 {
			twins[a], twins[b] = b, a
		}
	}
	return twins
}

// gainsApart returns, for each topic's tokens, how much better the pair predicts them as two
// topics than as one. Each token is left out of the counts that predict it.
func (c *Chain) gainsApart(twins []int) []float64 {
	gains, here, each := make([]float64, c.Topics), c.inDocument, c.Eta/float64(c.Words)
	for d, topics := range c.topics {
		clear(here)
		for _, k := range topics {
			here[k]++
		}
		for i, k := range topics {
			twin, row := twins[k], c.counts.Row(int(c.words[d][i]))
			if twin < 0 {
				continue
			}
			own, other := float64(here[k]-1)+c.Document*c.prior(d)[k], float64(here[twin])+c.Document*c.prior(d)[twin]
			apart := own*(float64(row[k]-1)+each)/(float64(c.totals[k]-1)+c.Eta) + other*(float64(row[twin])+each)/(float64(c.totals[twin])+c.Eta)
			together := (own + other) * (float64(row[k]+row[twin]-1) + each) / (float64(c.totals[k]+c.totals[twin]-1) + c.Eta)
			gains[k] += math.Log(apart / together)
		}
	}
	return gains
}
