package tree

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// predict returns what some siblings say of another class of their group: its mean, as the
// weight of each one's unit vector, and its variance, which is 1 without any.
func (p *Prior) predict(siblings []int, rho float64) (weights []float64, variance float64) {
	precision := 1.0
	for _, c := range siblings {
		explained := rho * p.Reliability[c]
		weights, precision = append(weights, math.Sqrt(explained)/(1-explained)), precision+explained/(1-explained)
	}
	for i := range weights {
		weights[i] *= math.Sqrt(rho) / precision
	}
	return weights, 1 - rho + rho/precision
}

// WeightShare returns a group's share of the variance of its classes' weights. Where classes are proposed separately, it
// is more than that of the descriptors. Those leave out size, shape and surroundings, in which siblings are more alike.
func (p *Prior) WeightShare(group int, separate bool) float64 {
	if separate {
		return min(tuning.separateSharing*p.Shared[group], tuning.mostWeightShare)
	}
	return p.Shared[group]
}

// Borrowing tells what the prior adds to the precision of a class's weights, as the number of
// boxes that would add as much.
type Borrowing struct {
	FromAll, FromGroup float64
	// Lenders lists its siblings, and Parts the part of FromGroup that each gives.
	Lenders []int
	Parts   []float64
}

// Borrowing returns that of a class whose summary counts so many boxes.
func (p *Prior) Borrowing(class, boxes int, separate bool) Borrowing {
	g, reliability := p.Groups[class], p.Reliability[class]
	noise := float64(boxes) * (1 - reliability) / reliability // that of one box
	b := Borrowing{FromAll: noise * p.Global, Lenders: slices.DeleteFunc(p.Groups.Groups()[g], func(c int) bool { return c == class })}
	weights, variance := p.predict(b.Lenders, p.WeightShare(g, separate))
	if b.FromGroup, b.Parts = noise*(1/variance-1), weights; b.FromGroup > 0 {
		floats.Scale(1/floats.Sum(weights), b.Parts)
	}
	return b
}
