package normalgamma

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/whiten"
)

const (
	// Rank is the most principal directions that a projection starts from.
	Rank     = 400
	mostDims = 128
	// fewDims is the least number of dimensions in which length is noise and not signal.
	fewDims = 24
)

// Projection whitens what varies within the known classes, keeps the directions that
// tell classes apart, and gives all vectors one length. Within a class, the variance of
// its dimensions then averages 1.
type Projection struct {
	Centre []float32
	Axes   kernel.Matrix
	// Length is that of every result, or 0 if they keep their own.
	Length float32
	// Spread is the variance of class means to expect in each dimension.
	Spread []float32
}

// Apply projects each row.
func (p *Projection) Apply(x kernel.Matrix) kernel.Matrix {
	z := Reduce(x, p.Centre, p.Axes)
	if p.Length > 0 {
		linear.UnitRows(z)
		linear.Scale(z.Data, p.Length)
	}
	return z
}

// Reduce returns the products of each row of x, less the centre, with the axes.
func Reduce(x kernel.Matrix, centre []float32, axes kernel.Matrix) kernel.Matrix {
	const batch = 512
	z, centred := kernel.NewMatrix(x.Rows, axes.Rows), kernel.NewMatrix(min(batch, x.Rows), x.Cols)
	for from := 0; from < x.Rows; from += batch {
		n := min(batch, x.Rows-from)
		for i := range n {
			copy(centred.Row(i), x.Row(from+i))
			kernel.Axpy(centred.Row(i), -1, centre)
		}
		kernel.Gemm(false, true, 1, centred.Slice(0, n, 0, x.Cols), axes, 0, z.Slice(from, from+n, 0, z.Cols))
	}
	return z
}

// Principal returns the mean row, and up to Rank orthonormal axes along which the rows vary most.
func Principal(x kernel.Matrix, rng *rand.Rand) (centre []float32, axes kernel.Matrix, err error) {
	const enough = 5000
	centre = linear.MeanRow(x)
	if x.Cols <= Rank {
		axes = kernel.NewMatrix(x.Cols, x.Cols)
		for i := range x.Cols {
			axes.Row(i)[i] = 1
		}
		return centre, axes, nil
	}
	sample := linear.Pick(x, rng.Perm(x.Rows)[:min(x.Rows, enough)])
	for i := range sample.Rows {
		kernel.Axpy(sample.Row(i), -1, centre)
	}
	axes, err = linear.Subspace(sample, min(Rank, max(x.Rows-1, 1)), rng)
	return centre, axes, err
}

// NewProjection learns from rows whose labels count from 0, none missing.
func NewProjection(x kernel.Matrix, labels []int, rng *rand.Rand) (*Projection, error) {
	return newProjection(x, labels, false, rng)
}

// newProjection hardly whitens if the labels are guessed: what varies within a cluster may
// well be what tells true classes apart.
func newProjection(x kernel.Matrix, labels []int, guessed bool, rng *rand.Rand) (*Projection, error) {
	centre, axes, err := Principal(x, rng)
	if err != nil {
		return nil, err
	}
	z := Reduce(x, centre, axes)
	means, _ := ClassMeans(z, labels)
	total := linear.SecondMoments(z)
	if !(trace(total) > 0) {
		return nil, errors.New("all the items are alike")
	}
	caution, classes := float32(1), means.Rows
	if guessed {
		caution, classes = 30, 0
	}
	within, err := withinFactor(z, means, labels, trace(total), caution)
	if err != nil {
		return nil, err
	}
	within.Rows(means)
	spread, turn, err := linear.Eigen(expectedSpread(linear.SecondMoments(means), within.Covariance(total), classes))
	if err != nil {
		return nil, err
	}
	turn = turn.Slice(0, min(turn.Rows, mostDims), 0, turn.Cols)
	within.Weights(turn)
	p := &Projection{Centre: centre, Axes: kernel.NewMatrix(turn.Rows, x.Cols)}
	kernel.Gemm(false, false, 1, turn, axes, 0, p.Axes)
	p.rescale(linear.Product(z, turn), labels, spread)
	return p, nil
}

// withinFactor returns the Cholesky factor of the covariance within classes, shrunk
// towards a sphere.
func withinFactor(z, means kernel.Matrix, labels []int, total, caution float32) (whiten.Cholesky, error) {
	residuals := kernel.NewMatrix(z.Rows, z.Cols)
	for i, c := range labels {
		copy(residuals.Row(i), z.Row(i))
		kernel.Axpy(residuals.Row(i), -1, means.Row(c))
	}
	within := linear.SecondMoments(residuals)
	var variances []float32
	for i := range within.Rows {
		if v := within.Row(i)[i]; v > 0 {
			variances = append(variances, v)
		}
	}
	slices.Sort(variances)
	ridge := total / float32(z.Cols) // with no class of two items, nothing is whitened
	if n := len(variances); n > 0 {
		// The median keeps one feature in large units from hiding the others. The more
		// classes there are, the better their variation stands for a new one's.
		usual := min(trace(within)/float32(n), 5*variances[n/2])
		ridge = usual * min(max(30/float32(means.Rows), 0.05), 1.5) * min(float32(n)/64, 1)
	}
	for i := range within.Rows {
		within.Row(i)[i] *= 1.0001
	}
	return whiten.NewCholesky(within, caution*max(ridge, 1e-9*total))
}

// expectedSpread blends the covariance of the class means with that of all items. The
// means of a few classes span few directions, and a new class will use others.
func expectedSpread(between, total kernel.Matrix, classes int) kernel.Matrix {
	const totalsWorth = 50 // classes
	share := totalsWorth / float32(totalsWorth+classes)
	size := max(trace(between)/trace(total), 1e-3)
	linear.Scale(between.Data, 1-share)
	kernel.Axpy(between.Data, share*size, total.Data)
	return between
}

// rescale sets the length and the spread, given the training rows projected so far.
func (p *Projection) rescale(z kernel.Matrix, labels []int, spread []float64) {
	length := float32(math.Sqrt(float64(kernel.Dot(z.Data, z.Data)) / float64(z.Rows)))
	if z.Cols >= fewDims {
		p.Length = length
		linear.UnitRows(z)
		linear.Scale(z.Data, length)
	}
	usual := float32(0)
	for _, v := range summarise(z, labels).pooled() {
		usual += v / float32(z.Cols)
	}
	all := length * length / float32(z.Cols)
	usual = max(cmp.Or(usual, all/2), all*1e-4)
	scale := float32(1 / math.Sqrt(float64(usual)))
	p.Length *= scale
	linear.Scale(p.Axes.Data, scale)
	for _, b := range spread[:z.Cols] {
		p.Spread = append(p.Spread, max(float32(b)/usual, 1e-4))
	}
}

func trace(m kernel.Matrix) (sum float32) {
	for i := range m.Rows {
		sum += m.Row(i)[i]
	}
	return sum
}
