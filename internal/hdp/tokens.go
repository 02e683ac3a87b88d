package hdp

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/internal/kernel"
)

type scratch struct {
	// weights holds (n_dk + a3 pi_ck) / (n_k + eta) for the document at hand.
	weights, priors, inDocument []float32
	present                     []int32 // its topics
	last                        tables
}

func newScratch(topics int) scratch {
	return scratch{weights: make([]float32, topics), priors: make([]float32, topics), inDocument: make([]float32, topics)}
}

// drawTopics draws each token's topic by weights[k] (n_kw + eta/V). One vector product gives
// the total, and the search goes through the few topics of the document before any other.
func (c *Chain) drawTopics(d int) {
	eta, each := float32(c.Eta), float32(c.Eta/float64(c.Words))
	weights, priors, here := c.weights, c.priors, c.inDocument
	clear(here)
	c.present = c.present[:0]
	for _, k := range c.topics[d] {
		if here[k]++; here[k] == 1 {
			c.present = append(c.present, k)
		}
	}
	slices.SortFunc(c.present, func(a, b int32) int { return int(here[b] - here[a]) })
	sum := 0.0
	for k, p := range c.prior(d) {
		priors[k] = float32(max(c.Document*p, 1e-20))
		weights[k] = (here[k] + priors[k]) / (c.totals[k] + eta)
		sum += float64(weights[k])
	}
	for i, w := range c.words[d] {
		row := c.counts.Row(int(w))
		change := func(k int32, by float32) {
			row[k], here[k], c.totals[k] = row[k]+by, here[k]+by, c.totals[k]+by
			was := weights[k]
			weights[k] = (here[k] + priors[k]) / (c.totals[k] + eta)
			sum += float64(weights[k]) - float64(was)
		}
		old := c.topics[d][i]
		change(old, -1)
		k := c.search(row, each, c.rng.Float32()*(kernel.Dot(weights, row)+each*float32(sum)), old)
		if change(k, 1); k != old && here[k] == 1 {
			c.present = append(c.present, k)
		}
		if c.topics[d][i] = k; here[old] == 0 {
			at := slices.Index(c.present, old)
			c.present = slices.Delete(c.present, at, at+1)
		}
	}
}

// search returns the topic at which the weights add up to u, or old if rounding leaves none.
func (c *Chain) search(row []float32, each, u float32, old int32) int32 {
	for _, k := range c.present {
		if u -= c.weights[k] * (row[k] + each); u < 0 {
			return k
		}
	}
	for k, weight := range c.weights {
		if c.inDocument[k] == 0 && int32(k) != old {
			if u -= weight * (row[k] + each); u < 0 {
				return int32(k)
			}
		}
	}
	return old
}

// Dirichlet draws from Dir(concentration*base + counts); counts may be nil. Parameters become
// tiny down a tree, so the Gammas are drawn as logarithms.
func Dirichlet(concentration float64, base, counts []float64, rng *rand.Rand) []float64 {
	p := make([]float64, len(base))
	for k, b := range base {
		shape := max(concentration*b, 1e-250)
		if counts != nil {
			shape += counts[k]
		}
		p[k] = math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: rng}.Rand()) - rng.ExpFloat64()/shape
	}
	top, sum := slices.Max(p), 0.0
	for k := range p {
		p[k] = max(math.Exp(p[k]-top), 1e-200)
		sum += p[k]
	}
	for k := range p {
		p[k] /= sum
	}
	return p
}
