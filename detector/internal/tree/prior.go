package tree

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/hierprior"
)

// Prior is a tree with its learned variances.
type Prior struct {
	Groups hierprior.Tree
	// Global is G, and Shared holds the posterior mean of each group's rho. That of a class alone is 0.
	Global        float64
	Shared        []float64
	Concentration float64

	directions
	// grid lists the values that rho can take, and chances their probabilities.
	grid, chances []float64
}

// Measure returns the prior that some groups have. One whose classes are not alike shares next to nothing.
func Measure(summaries []Summary, groups hierprior.Tree) *Prior {
	p := newPrior(summaries, groups, tuning.measured)
	p.fit()
	p.Global = p.common(groups)
	for _, classes := range groups.Groups() {
		p.Shared = append(p.Shared, 0)
		if len(classes) > 1 {
			p.Shared[len(p.Shared)-1] = floats.Dot(p.grid, p.posterior(classes))
		}
	}
	return p
}

// newPrior starts with every rho in a span as likely as another.
func newPrior(summaries []Summary, groups hierprior.Tree, s span) *Prior {
	n := 1 + int(math.Round((s.most-s.least)/tuning.sharedStep))
	return &Prior{
		Groups: groups, Concentration: tuning.concentration, directions: newDirections(summaries, s.dimensions),
		grid: floats.Span(make([]float64, n), s.least, s.most), chances: slices.Repeat([]float64{1 / float64(n)}, n),
	}
}

// joint returns, for each rho, the logarithm of its chance times the likelihood of a group.
func (p *Prior) joint(classes []int) []float64 {
	logs, d := make([]float64, len(p.grid)), p.Directions
	for i := range logs {
		d.Shared = p.grid[i]
		logs[i] = math.Log(p.chances[i]) + d.Evidence(classes)
	}
	return logs
}

// evidence is a [hierprior.Evidence], with rho summed out.
func (p *Prior) evidence(classes []int) float64 {
	if len(classes) < 2 {
		return 0
	}
	return floats.LogSumExp(p.joint(classes))
}

func (p *Prior) posterior(classes []int) []float64 { return softmax(p.joint(classes)) }

func softmax(logs []float64) []float64 {
	total := floats.LogSumExp(logs)
	for i := range logs {
		logs[i] = math.Exp(logs[i] - total)
	}
	return logs
}

// fit moves the distribution of rho, by expectation-maximisation, and the concentration.
func (p *Prior) fit() {
	groups := p.Groups.Groups()
	for range tuning.rounds {
		counts := make([]float64, len(p.grid))
		floats.AddConst(tuning.imaginedGroups/float64(len(counts)), counts)
		for _, classes := range groups {
			if len(classes) > 1 {
				floats.Add(counts, p.posterior(classes))
			}
		}
		floats.ScaleTo(p.chances, 1/floats.Sum(counts), counts)
	}
	p.Concentration = likeliestConcentration(len(p.Groups), len(groups))
}
