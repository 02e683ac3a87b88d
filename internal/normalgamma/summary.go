package normalgamma

import (
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kmeans"
)

// summary has a row for each class: its mean, and its summed squared deviations.
type summary struct {
	counts         []int
	means, scatter kernel.Matrix
}

// ClassMeans returns a row for each label, and how many rows have it.
func ClassMeans(z kernel.Matrix, labels []int) (kernel.Matrix, []int) {
	return kmeans.Means(z, labels, slices.Max(labels)+1)
}

func summarise(z kernel.Matrix, labels []int) summary {
	var s summary
	s.means, s.counts = ClassMeans(z, labels)
	s.scatter = kernel.NewMatrix(s.means.Rows, z.Cols)
	for i, c := range labels {
		mean, scatter := s.means.Row(c), s.scatter.Row(c)
		for d, x := range z.Row(i) {
			scatter[d] += (x - mean[d]) * (x - mean[d])
		}
	}
	return s
}

// pooled returns each dimension's variance within classes.
func (s summary) pooled() []float32 {
	freedom := 0
	for _, n := range s.counts {
		freedom += n - 1
	}
	variances := make([]float32, s.means.Cols)
	for c := range s.counts {
		kernel.Axpy(variances, 1/float32(max(freedom, 1)), s.scatter.Row(c))
	}
	return variances
}

// even makes every dimension's pooled variance 1. The whitening was shrunk on purpose,
// and the model must not undo that.
func (s summary) even() {
	pooled := s.pooled()
	for c, n := range s.counts {
		for d, v := range pooled {
			if row := s.scatter.Row(c); v > 1e-8 {
				row[d] /= v
			} else {
				row[d] = float32(n - 1)
			}
		}
	}
}
