package topk

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBestAreTheFirstOfAStableSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	scores, want := make([]float32, 3000), make([]Scored, 3000)
	for i := range scores {
		scores[i] = float32(rng.IntN(500))
		want[i] = Scored{i, scores[i]}
	}
	slices.SortStableFunc(want, func(a, b Scored) int { return cmp.Compare(b.Score, a.Score) })
	for _, top := range []int{1, 17, 4000} {
		best := New(top)
		best.Offer(0, scores[:100])
		if best.Offer(100, scores[100:]); !slices.Equal(best.Sorted(), want[:min(top, len(want))]) {
			t.Errorf("the top %d differ", top)
		}
	}
}
