package tree

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// planted sums up ten boxes of each class, drawn about the direction of its group.
func planted(groups hierprior.Tree) (summaries []Summary) {
	const boxes, dim = 10, 200
	for c, g := range groups {
		x, noise := kernel.NewMatrix(boxes, dim), rand.New(rand.NewPCG(2, uint64(c)))
		for i := range boxes {
			group, class := rand.New(rand.NewPCG(0, uint64(g))), rand.New(rand.NewPCG(1, uint64(c)))
			for d := range dim {
				x.Row(i)[d] = float32(group.NormFloat64() + 0.6*class.NormFloat64() + noise.NormFloat64())
			}
		}
		summaries = append(summaries, Summarise(x, slices.Repeat([]imaging.Box{{W: 1, H: 1}}, boxes)))
	}
	return summaries
}

func TestLearnRecoversPlantedGroups(t *testing.T) {
	want := hierprior.Tree{0, 1, 0, 2, 1, 0, 3, 2}
	if got, err := Learn(t.Context(), planted(want), Options{SharedViews: true, Boxes: slices.Repeat([]int{10}, len(want))}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, error %v", got, err)
	}
}

func TestOnlyFrequentClassesPayForSharing(t *testing.T) {
	penalty := crowding([]int{500, 500, 5})
	if both, one := penalty([]int{0, 1}), penalty([]int{0, 2}); both != tuning.crowdingNats || one != 0 {
		t.Errorf("two frequent classes pay %g, a frequent and a rare one %g", both, one)
	}
}

func TestGivenMayNameClassesThatAreNotLearned(t *testing.T) {
	got, err := Given([][]string{{"c", "x", "a"}}, []string{"a", "b", "c"}, "set", []string{"a", "b", "c", "x"})
	if err != nil || !slices.Equal(got, hierprior.Tree{0, 1, 0}) {
		t.Errorf("got %v, error %v", got, err)
	}
}
