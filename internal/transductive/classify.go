package transductive

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
)

// Verdict is the likeliest of some classes for an item.
type Verdict struct {
	Class int
	// Chance is that of the class if the item is of one of them, and Known the chance that it is.
	Chance, Known float64
}

// Stranger reports whether the item is more likely of none of the classes.
func (v Verdict) Stranger() bool { return v.Known < 0.5 }

// Classify judges rows by examples, whose labels count from 0, none missing. The rows are
// each other's neighbours, so a verdict depends a little on the rest.
func Classify(ctx context.Context, prior Space, examples kernel.Matrix, labels []int, x kernel.Matrix, jobs int, rng *rand.Rand) ([]Verdict, error) {
	// sharpness turns cosines with the classes into log-odds between them.
	const sharpness = 20
	all := linear.Stack([]kernel.Matrix{examples, x})
	// Neighbourhoods grow with the classes, so that a few examples still reach all of a large one.
	const mostReach = 60
	reach := max(Reach(all.Rows), min(all.Rows/max(slices.Max(labels)+1, 4), mostReach))
	_, around, err := prior.classes(ctx, all, reach, jobs, rng)
	if err != nil {
		return nil, err
	}
	compare := func(z kernel.Matrix) (kernel.Matrix, []int) {
		classes, counts := normalgamma.ClassMeans(z.Slice(0, examples.Rows, 0, z.Cols), labels)
		linear.UnitRows(classes)
		return linear.Product(z.Slice(examples.Rows, z.Rows, 0, z.Cols), classes), counts
	}
	alone, counts := compare(prior.Apply(all))
	together, _ := compare(around.Centres)
	verdicts, odds := make([]Verdict, x.Rows), make([]float64, len(counts))
	for i := range verdicts {
		for c := range odds {
			// Examples of two classes may be neighbours, and then only the item itself tells them apart.
			odds[c] = sharpness * float64(together.Row(i)[c]+alone.Row(i)[c]) / 2
		}
		c := floats.MaxIdx(odds)
		known := knownChance(float64(alone.Row(i)[c]), float64(together.Row(i)[c]), counts[c], len(counts))
		verdicts[i] = Verdict{c, math.Exp(odds[c] - floats.LogSumExp(odds)), known}
	}
	return verdicts, nil
}

// knownChance is a logistic regression over episodes of 1 to 10 classes with 1 to 8 examples,
// in which about half the items were of other classes. It takes the cosine of an item with its
// likeliest class, and that of their neighbourhoods. The intercept was then moved to even out
// the two kinds of error from three examples.
func knownChance(alone, together float64, examples, classes int) float64 {
	odds := 6.3*alone - 0.81*math.Log(1.01-together) + 0.62/float64(examples) - 0.97*math.Log(float64(min(classes, 10))) - 2.25
	return 1 / (1 + math.Exp(-odds))
}
