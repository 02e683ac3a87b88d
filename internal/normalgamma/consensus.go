package normalgamma

import (
	"slices"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
)

// consensus sums up sampled partitions, given the chance that each two items are together.
// It merges by average linkage, and stops where the expected adjusted Rand index is highest
// (Fritsch and Ickstadt, 2009). The likeliest single partition is a poor guide when there
// is doubt. It spoils the matrix.
func consensus(together kernel.Matrix) [][]int {
	n := together.Rows
	labels, sizes := hierprior.Singletons(n), slices.Repeat([]float32{1}, n)
	var expected, pairs, shared float32
	for i := range n {
		for _, chance := range together.Row(i)[:i] {
			expected += chance
		}
	}
	// Merging has to promise something: among strangers, any pair would beat an index of 0.
	best, top := slices.Clone(labels), float32(0.02)
	for range n - 1 {
		a, b, closest := 0, 0, float32(-1)
		for i := range n {
			for j, sum := range together.Row(i)[:i] {
				if size := sizes[i] * sizes[j]; size > 0 && sum/size > closest {
					a, b, closest = i, j, sum/size
				}
			}
		}
		pairs, shared = pairs+sizes[a]*sizes[b], shared+together.Row(a)[b]
		kernel.Axpy(together.Row(b), 1, together.Row(a))
		for i := range n {
			if together.Row(i)[b] = together.Row(b)[i]; labels[i] == a {
				labels[i] = b
			}
		}
		sizes[b], sizes[a] = sizes[b]+sizes[a], 0
		byChance := pairs * expected / float32(n*(n-1)/2)
		index := (shared - byChance) / ((pairs+expected)/2 - byChance)
		if closest > 0.5 || index > top { // what is likelier than not always goes together
			best, top = slices.Clone(labels), max(top, index)
		}
	}
	return hierprior.NewTree(best).Groups()
}
