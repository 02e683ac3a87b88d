package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
)

func (t *trainer) chooseTree(ctx context.Context) (hierprior.Tree, error) {
	tree := hierprior.Singletons(len(t.Classes))
	switch {
	case t.Tree != nil:
		return t.givenTree()
	case t.Prior == Tree:
		d, reluctance := directions(t.Notes.Classes), t.reluctance()
		evidence := func(classes []int) float64 { return d.Evidence(classes) - reluctance(classes) }
		return hierprior.NewSampler(tree, evidence, 1, t.Seed).Best(ctx, 60)
	}
	return tree, nil
}

// reluctance returns the evidence, in nats, that a group needs for holding more than one
// class that has boxes enough for views of its own. Such classes have little to borrow, so
// they share only if they are nearly alike, or if they are so many that the scan would be slow.
func (t *trainer) reluctance() hierprior.Evidence {
	const few, plenty, most, affordable = 60, 180, 10, 24
	weights := make([]float64, len(t.Classes))
	for c := range weights {
		weights[c] = clamp(float64(t.Classes[c].Taught-few)/(plenty-few), 0, 1)
	}
	nats := most * math.Pow(affordable/max(floats.Sum(weights), affordable), 3)
	return func(classes []int) float64 {
		sum, largest := 0.0, 0.0
		for _, c := range classes {
			sum, largest = sum+weights[c], max(largest, weights[c])
		}
		return nats * (sum - largest)
	}
}

// plant makes the tree the model's, and settles what follows from it.
func (t *trainer) plant(tree hierprior.Tree) {
	t.Model.Groups = nil
	for g, members := range tree.Groups() {
		t.Model.Groups = append(t.Model.Groups, roots.Group{Classes: members})
		for _, c := range members {
			t.Classes[c].Group = g
		}
	}
	t.chooseMirroring()
	t.chooseSuppression()
}

// givenTree reads the user's groups. They may name classes that are not learned,
// but not classes that the data set lacks.
func (t *trainer) givenTree() (hierprior.Tree, error) {
	labels := []int(hierprior.Singletons(len(t.Classes)))
	named := map[string]bool{}
	for g, names := range t.Tree {
		for _, name := range names {
			if !slices.Contains(t.data.Classes, name) {
				return nil, fmt.Errorf("the tree names the class %q, which %s does not have", name, t.data.Name)
			}
			if named[name] {
				return nil, fmt.Errorf("the tree names the class %q twice", name)
			}
			named[name] = true
			if c := slices.IndexFunc(t.Classes, func(c class) bool { return c.Name == name }); c >= 0 {
				labels[c] = len(t.Classes) + g
			}
		}
	}
	return hierprior.NewTree(labels), nil
}

// directions compares the classes' mean portraits.
func directions(likenesses []stored.ClassNotes) hierprior.Directions {
	n := len(likenesses)
	d := hierprior.Directions{Shared: 0.75, Dimensions: 40, Cosines: make([][]float64, n), Reliability: make([]float64, n)}

	// A class with few boxes is taken to be as distinct as the others usually are.
	noiseToSignal := []float64{}
	for _, l := range likenesses {
		if signal := norm2(l.Mean) - l.Spread/float64(l.Count); l.Count >= 4 && signal > 0 {
			noiseToSignal = append(noiseToSignal, l.Spread/signal)
		}
	}
	usual := 1.0
	if len(noiseToSignal) > 0 {
		usual = quantile(noiseToSignal, 0.5)
	}
	units := kernel.NewMatrix(n, len(likenesses[0].Mean))
	for c, l := range likenesses {
		length2 := max(norm2(l.Mean), 1e-9)
		kernel.Axpy(units.Row(c), float32(1/math.Sqrt(length2)), l.Mean)
		d.Reliability[c] = 1 / (1 + usual/float64(l.Count))
		if l.Count >= 4 {
			d.Reliability[c] = clamp(1-l.Spread/float64(l.Count)/length2, 0.02, 1)
		}
	}
	removeCommon(units, d.Reliability)
	cosines := kernel.NewMatrix(n, n)
	kernel.Gemm(false, true, 1, units, units, 0, cosines)
	for c := range n {
		for k, x := range cosines.Row(c) {
			// Portraits are warped square, so they do not show that two shapes differ.
			apart := likenesses[c].Aspect - likenesses[k].Aspect
			d.Cosines[c] = append(d.Cosines[c], float64(x)*math.Exp(-apart*apart/2))
		}
	}
	return d
}

// removeCommon takes from unit vectors what the global level explains: all objects
// have an outline, and that makes no two of them siblings. A few classes say little
// about what is common, so less is taken from them.
func removeCommon(units kernel.Matrix, reliability []float64) {
	common := make([]float32, units.Cols)
	for c := range units.Rows {
		kernel.Axpy(common, 1, units.Row(c))
	}
	normalise(common)
	n := float64(units.Rows)
	most := float32(0.8 * n / (n + 6))
	for c := range units.Rows {
		u := units.Row(c)
		kernel.Axpy(u, -min(kernel.Dot(u, common), most), common)
		// The noise stays, and is now a larger part of what is left.
		reliability[c] = clamp(1-(1-reliability[c])/max(norm2(u), 1e-9), 0.02, 1)
		normalise(u)
	}
}

func normalise(x []float32) {
	kernel.Axpy(x, float32(1/math.Sqrt(max(norm2(x), 1e-9)))-1, x)
}
