package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
)

func (t *trainer) chooseGroups(ctx context.Context, likenesses []likeness) error {
	tree := hierprior.Singletons(len(t.classes))
	var err error
	if t.Tree != nil {
		tree, err = t.givenTree()
	} else if t.Prior == Tree {
		tree, err = hierprior.NewSampler(tree, directions(likenesses).Evidence, 1, t.Seed).Best(ctx, 60)
	}
	if err != nil {
		return err
	}
	for g, members := range tree.Groups() {
		t.model.Groups = append(t.model.Groups, roots.Group{Classes: members})
		for _, c := range members {
			t.classes[c].group = g
		}
	}
	return nil
}

// givenTree reads the user's groups. They may name classes that are not learned,
// but not classes that the data set lacks.
func (t *trainer) givenTree() (hierprior.Tree, error) {
	labels := []int(hierprior.Singletons(len(t.classes)))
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
			if c := slices.IndexFunc(t.classes, func(c class) bool { return c.name == name }); c >= 0 {
				labels[c] = len(t.classes) + g
			}
		}
	}
	return hierprior.NewTree(labels), nil
}

// directions compares the classes' mean portraits.
func directions(likenesses []likeness) hierprior.Directions {
	n := len(likenesses)
	d := hierprior.Directions{Shared: knob("shared", 0.7), Dimensions: knob("dims", 40), Cosines: make([][]float64, n), Reliability: make([]float64, n)}

	// A class with few boxes is taken to be as distinct as the others usually are.
	noiseToSignal := []float64{}
	for _, l := range likenesses {
		if signal := norm2(l.mean) - l.spread/float64(l.count); l.count >= 4 && signal > 0 {
			noiseToSignal = append(noiseToSignal, l.spread/signal)
		}
	}
	usual := 1.0
	if len(noiseToSignal) > 0 {
		usual = quantile(noiseToSignal, 0.5)
	}
	units := kernel.NewMatrix(n, len(likenesses[0].mean))
	for c, l := range likenesses {
		length2 := max(norm2(l.mean), 1e-9)
		kernel.Axpy(units.Row(c), float32(1/math.Sqrt(length2)), l.mean)
		d.Reliability[c] = 1 / (1 + usual/float64(l.count))
		if l.count >= 4 {
			d.Reliability[c] = clamp(1-l.spread/float64(l.count)/length2, 0.02, 1)
		}
	}
	cosines := kernel.NewMatrix(n, n)
	kernel.Gemm(false, true, 1, units, units, 0, cosines)
	for c := range n {
		for _, x := range cosines.Row(c) {
			d.Cosines[c] = append(d.Cosines[c], float64(x))
		}
	}
	return d
}
