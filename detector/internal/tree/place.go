package tree

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Placement is what the prior makes of one more class.
type Placement struct {
	// Evidence holds, for each group, the log-likelihood of the class's joining it, less that of its staying alone.
	Evidence []float64
	// Chances holds the posterior of each group, and last that of staying alone.
	Chances []float64

	prior  *Prior
	length float64 // of the class's mean
}

// Place weighs the groups of the known classes for a new one. sharedViews is as in [Options].
func Place(known []Summary, groups hierprior.Tree, class Summary, sharedViews bool) Placement {
	p := newPrior(append(slices.Clone(known), class), groups, formed(sharedViews))
	p.fit()
	at := Placement{prior: p, length: math.Sqrt(linear.SquaredLength(class.Mean))}
	for _, classes := range groups.Groups() {
		gain := p.evidence(append(slices.Clone(classes), len(known))) - p.evidence(classes)
		at.Evidence, at.Chances = append(at.Evidence, gain), append(at.Chances, gain+math.Log(float64(len(classes))))
	}
	at.Chances = softmax(append(at.Chances, math.Log(p.Concentration)))
	return at
}

// Lent returns what to add to the class's mean descriptor for the direction of its posterior
// mean, which is averaged over the groups by their Chances.
func (at Placement) Lent() []float32 {
	p, c := at.prior, len(at.prior.Groups)
	reliability, lent := p.Reliability[c], make([]float32, p.units.Cols)
	noise := (1 - reliability) / reliability
	own := at.Chances[len(at.Evidence)] * reliability
	for g, siblings := range p.Groups.Groups() {
		rho := floats.Dot(p.grid, p.posterior(append(slices.Clone(siblings), c)))
		weights, variance := p.predict(siblings, rho)
		share := variance / (variance + noise)
		own += at.Chances[g] * share
		for i, sibling := range siblings {
			kernel.Axpy(lent, float32(at.Chances[g]*(1-share)*weights[i]), p.units.Row(sibling))
		}
	}
	linear.Scale(lent, float32(math.Sqrt(max(1-linear.SquaredLength(p.global), 0))))
	kernel.Axpy(lent, float32(1-own), p.global)
	linear.Scale(lent, float32(at.length*math.Sqrt(p.wholeReliability[c])/own))
	return lent
}
