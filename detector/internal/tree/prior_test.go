package tree

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// world draws classes from the package's model.
type world struct {
	global float64
	shared []float64 // by group
}

const worldDimensions = 600

func term(level, number int, variance float64) []float32 {
	x, rng := make([]float32, worldDimensions), rand.New(rand.NewPCG(uint64(level), uint64(number)))
	for i := range x {
		x[i] = float32(math.Sqrt(variance) * rng.NormFloat64())
	}
	return x
}

func (w world) weights(class, group int) []float32 {
	x := term(0, 0, w.global)
	kernel.Axpy(x, 1, term(1, group, (1-w.global)*w.shared[group]))
	kernel.Axpy(x, 1, term(2, class, (1-w.global)*(1-w.shared[group])))
	return x
}

func (w world) class(class, group, boxes int) Summary {
	x := kernel.NewMatrix(boxes, worldDimensions)
	for i := range boxes {
		copy(x.Row(i), w.weights(class, group))
		kernel.Axpy(x.Row(i), 1, term(3+class, i, 1))
	}
	return Summarise(x, slices.Repeat([]imaging.Box{{W: 1, H: 1}}, boxes))
}

func (w world) classes(groups hierprior.Tree) (summaries []Summary) {
	for c, g := range groups {
		summaries = append(summaries, w.class(c, g, 8))
	}
	return summaries
}

var (
	someWorld  = world{global: 0.2, shared: []float64{0.8, 0.6, 0.4, 0.7, 0.5}}
	someGroups = hierprior.Tree(slices.Repeat([]int{0, 1, 2, 3, 4}, 6))
)

func TestGroupsAndVariancesAreRecovered(t *testing.T) {
	summaries := someWorld.classes(someGroups)
	groups, err := Learn(t.Context(), summaries, Options{})
	if err != nil || !slices.Equal(groups, someGroups) {
		t.Fatalf("got %v, error %v", groups, err)
	}
	if p := Measure(summaries, groups); math.Abs(p.Global-someWorld.global) > 0.05 || !floats.EqualApprox(p.Shared, someWorld.shared, 0.1) {
		t.Errorf("global %.2f, groups %.2f", p.Global, p.Shared)
	}
}

func TestAGroupOfStrangersSharesNothing(t *testing.T) {
	strangers := world{global: 0.2, shared: []float64{0.8, 0, 0.6}}
	groups := hierprior.Tree(slices.Repeat([]int{0, 1, 2}, 6))
	if p := Measure(strangers.classes(groups), groups); p.Shared[1] > 0.06 || p.Shared[0] < 0.6 {
		t.Errorf("got %.2f", p.Shared)
	}
}

func TestConcentrationFollowsTheNumberOfGroups(t *testing.T) {
	if few, many := likeliestConcentration(80, 3), likeliestConcentration(80, 40); few > 1 || many < 10 {
		t.Errorf("%g for 3 groups and %g for 40", few, many)
	}
}

func TestOneBoxIsPlacedAndDrawnTowardsTheTruth(t *testing.T) {
	const class, group = 99, 3
	one := someWorld.class(class, group, 1)
	at := Place(someWorld.classes(someGroups), someGroups, one, false)
	if floats.MaxIdx(at.Chances) != group || math.Abs(floats.Sum(at.Chances)-1) > 1e-9 {
		t.Fatalf("chances %.2f", at.Chances)
	}
	truth, expected := someWorld.weights(class, group), at.Lent()
	kernel.Axpy(expected, 1, one.Mean)
	for _, x := range [][]float32{truth, expected, one.Mean} {
		linear.Normalise(x)
	}
	if with, without := kernel.Dot(truth, expected), kernel.Dot(truth, one.Mean); with < without+0.1 {
		t.Errorf("the cosine with the truth is %.2f with the prior and %.2f without", with, without)
	}
}

func TestCloserGroupsLendMore(t *testing.T) {
	groups := append(slices.Clone(someGroups), 5)
	p := Measure(world{0.2, append(slices.Clone(someWorld.shared), 0)}.classes(groups), groups)
	near, far, alone := p.Borrowing(0, 8, false), p.Borrowing(2, 8, false), p.Borrowing(len(someGroups), 8, false)
	if near.FromGroup < 2*far.FromGroup || far.FromGroup <= 0 || alone.FromGroup != 0 || alone.FromAll <= 0 ||
		!slices.Equal(near.Lenders, []int{5, 10, 15, 20, 25}) || math.Abs(floats.Sum(near.Parts)-1) > 1e-9 {
		t.Errorf("near %+v, far %+v, alone %+v", near, far, alone)
	}
}
