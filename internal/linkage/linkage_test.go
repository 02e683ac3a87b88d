package linkage

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/linear"
)

func TestAverageAgreesWithBruteForce(t *testing.T) {
	const threshold = 0.3
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		items, want := make([]Set, 30), make([]int, 30)
		for i := range items {
			v := []float32{float32(rng.NormFloat64()), float32(rng.NormFloat64()), float32(rng.NormFloat64()), float32(rng.NormFloat64())}
			linear.Normalise(v)
			items[i], want[i] = Set{v, 1}, i
		}
		for sets := slices.Clone(items); ; {
			a, b, best := -1, -1, float32(threshold)
			for i, one := range sets {
				for j, other := range sets[:i] {
					if one.Sum != nil && other.Sum != nil && one.Likeness(other) > best {
						a, b, best = i, j, one.Likeness(other)
					}
				}
			}
			if a < 0 {
				break
			}
			sets[b], sets[a] = sets[b].Plus(sets[a]), Set{}
			for i := range want {
				if want[i] == a {
					want[i] = b
				}
			}
		}
		if got, err := Average(t.Context(), nil, items, threshold); err != nil || eval.AdjustedRand(got, want) < 0.9999 {
			t.Fatalf("got %v, %v; want the partition %v", got, err, want)
		}
	}
}
