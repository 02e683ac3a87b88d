// Package topk keeps the best of many scores.
package topk

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Scored is an item's score.
type Scored struct {
	Item  int
	Score float32
}

// Best keeps the top scores. Of equal ones, the earlier wins.
type Best struct {
	top   int
	floor float32
	kept  []Scored
	above []int32
}

// New returns a Best that keeps so many, at least one.
func New(top int) *Best { return &Best{top: top, floor: float32(math.Inf(-1))} }

// Offer takes the scores of the items from first on.
func (b *Best) Offer(first int, scores []float32) {
	const batch = 1024 // between which the floor rises
	for part := range slices.Chunk(scores, batch) {
		b.above = kernel.Above(b.above[:0], part, b.floor)
		for _, i := range b.above {
			if part[i] <= b.floor {
				continue
			}
			if b.kept = append(b.kept, Scored{first + int(i), part[i]}); len(b.kept) >= 2*b.top {
				b.floor = b.Sorted()[b.top-1].Score
			}
		}
		first += batch
	}
}

// Sorted returns those kept, best first.
func (b *Best) Sorted() []Scored {
	slices.SortFunc(b.kept, func(x, y Scored) int { return cmp.Or(cmp.Compare(y.Score, x.Score), x.Item-y.Item) })
	b.kept = b.kept[:min(len(b.kept), b.top)]
	return b.kept
}
