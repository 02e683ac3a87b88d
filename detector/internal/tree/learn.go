package tree

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/hierprior"
)

// Options say how the groups will be used.
type Options struct {
	// SharedViews is set if a group's classes are found by the same templates, so they must be much alike.
	SharedViews bool
	// Boxes counts each class's training boxes.
	Boxes []int
	Seed  uint64
}

// Learn returns the most probable tree. It takes turns at sampling trees, and at moving the
// distribution of rho and the concentration to where the best tree so far is likeliest.
func Learn(ctx context.Context, summaries []Summary, o Options) (_ hierprior.Tree, err error) {
	p := newPrior(summaries, hierprior.Singletons(len(summaries)), formed(o.SharedViews))
	evidence := p.evidence
	if o.SharedViews {
		penalty := crowding(o.Boxes)
		evidence = func(classes []int) float64 { return p.evidence(classes) - penalty(classes) }
	}
	for round := range tuning.rounds {
		if p.Groups, err = hierprior.NewSampler(p.Groups, evidence, p.Concentration, o.Seed+uint64(round)).Best(ctx, tuning.sweeps); err != nil {
			return nil, err
		}
		p.fit()
	}
	return p.Groups, nil
}

func formed(sharedViews bool) span {
	if sharedViews {
		return tuning.close
	}
	return tuning.broad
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

// likeliestConcentration returns the mode of its logarithm for so many classes in so many groups,
// under a Gamma prior of shape 1.
func likeliestConcentration(classes, groups int) float64 {
	const steps, least, most = 200, 0.01, 1000
	grid := floats.LogSpan(make([]float64, steps), least, most)
	logDensity := func(gamma float64) float64 {
		all, _ := math.Lgamma(gamma + float64(classes))
		none, _ := math.Lgamma(gamma)
		return float64(groups+1)*math.Log(gamma) + none - all - gamma/tuning.concentration
	}
	return slices.MaxFunc(grid, func(a, b float64) int { return cmp.Compare(logDensity(a), logDensity(b)) })
}
