package describe

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/pointwise"
	"github.com/hierdet/hdet/internal/kmeans"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/whiten"
)

// Patch features follow Coates, Lee and Ng (2011).
const (
	patchSide    = 6
	patchFilters = 256
	// patchFloor is the response, in standard deviations, below which a filter is silent.
	patchFloor = 0.5
)

func (d *Descriptor) patchLen() int {
	if d.recipe.Drawings {
		return strokeDirections * strokePatchSide * strokePatchSide
	}
	return d.channels() * patchSide * patchSide
}

// evenPatches cuts the picture into patches of zero mean and, unless they are nearly
// flat, of unit variance.
func (s *Describer) evenPatches() (patches kernel.Matrix, across int) {
	side := min(s.descriptor.recipe.Side, 96)
	patches, across = s.cut(s.whole(side, s.descriptor.channels()), patchSide, (side+16)/32)
	n := float32(patches.Cols)
	ones := make([]float32, patches.Cols)
	for i := range ones {
		ones[i] = 1
	}
	for i := range patches.Rows {
		row := patches.Row(i)
		kernel.Axpy(row, -kernel.Dot(row, ones)/n, ones)
		kernel.Axpy(row, 1/sqrt(kernel.Dot(row, row)/n+10.0/(255*255))-1, row)
	}
	return patches, across
}

func (s *Describer) patches(dst []float32) []float32 {
	if s.descriptor.recipe.Drawings {
		return s.curves(dst)
	}
	const grid = 2
	patches, across := s.evenPatches()
	responses := s.respond(patches, s.descriptor.dictionary)
	n := responses.Cols
	dst, sums := extend(dst, grid*grid*2*n)
	for i := range responses.Rows {
		region := sums[(i/across*grid/across*grid+i%across*grid/across)*2*n:]
		pointwise.AddExcess(region[:n], region[n:2*n], responses.Row(i), patchFloor)
	}
	for i, sum := range sums {
		sums[i] = sqrt(sum * grid * grid / float32(responses.Rows))
	}
	return dst
}

// learnPatches whitens random patches and finds their usual directions by spherical
// k-means. The filters that it returns include the whitening.
func (d *Descriptor) learnPatches(ctx context.Context, sample []*imaging.Image, seed uint64) (kernel.Matrix, error) {
	const wanted, rounds = 30000, 8
	cut, count, ridge := (*Describer).evenPatches, patchFilters, 0.1
	if d.recipe.Drawings {
		cut, count, ridge = (*Describer).strokePatches, patchFilters/2, 0.7
	}
	rng, s := rand.New(rand.NewPCG(seed, 0x9a7c)), d.NewDescriber()
	each := (wanted + len(sample) - 1) / len(sample)
	x := kernel.NewMatrix(each*len(sample), d.patchLen())
	for i, m := range sample {
		s.picture.Reset(m)
		patches, _ := cut(s)
		for k := range each {
			copy(x.Row(i*each+k), patches.Row(rng.IntN(patches.Rows)))
		}
	}
	pca, err := whiten.NewPCA(x)
	if err != nil {
		return kernel.Matrix{}, err
	}
	axes := pca.Scaled(func(v float64) float64 { return 1 / math.Sqrt(v+ridge) })
	white := linear.Product(x, axes)
	centres := kernel.NewMatrix(count, white.Cols)
	for i := range centres.Data {
		centres.Data[i] = 0.05 * float32(rng.NormFloat64())
	}
	for k := range count {
		kernel.Axpy(centres.Row(k), 1, white.Row(rng.IntN(white.Rows)))
	}
	if err := kmeans.Spherical(ctx, white, centres, rounds); err != nil {
		return kernel.Matrix{}, err
	}
	filters := kernel.NewMatrix(count, x.Cols)
	kernel.Gemm(false, false, 1, centres, axes, 0, filters)
	return filters, nil
}
