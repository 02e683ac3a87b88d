package dpm

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// Channel 0 of a sketch flags the cells outside the picture. The others hold the
// coordinates of a [Basis], each as middle + spread*z, with z = 0 outside.
const (
	rank           = kernel.SketchChannels - 1
	middle, spread = 64, 14
)

// Basis is the few directions of a cell that matter most to a model's filters. A cell x,
// without its flag, has the coordinates z = Analysis (x - Mean) of unit variance, and
// stands for Mean + Synthesis' z.
type Basis struct {
	Mean                [flagChannel]float32
	Analysis, Synthesis [rank][flagChannel]float32
}

func (b *Basis) validate() error {
	rows := slices.Concat(b.Analysis[:], b.Synthesis[:], [][flagChannel]float32{b.Mean})
	if slices.ContainsFunc(rows, func(row [flagChannel]float32) bool { return !moderate(row[:]...) }) {
		return errors.New("the basis of its cascade is out of range")
	}
	return nil
}

// centre returns the sketch of the mean cell, or of one outside the picture.
func centre(outside bool) (cell [kernel.SketchChannels]uint8) {
	for k := range rank {
		cell[1+k] = middle
	}
	if outside {
		cell[0] = kernel.SketchTop
	}
	return cell
}

// projection applies to the stored cells of a level.
func (b *Basis) projection() *kernel.Projection {
	var weights [kernel.SketchChannels][Channels]float32
	weights[0][flagChannel] = -1
	for k, row := range b.Analysis {
		for c, a := range row {
			weights[1+k][c] = a * spread / features.ByteScale
		}
		weights[1+k][flagChannel] = -kernel.Dot(weights[1+k][:flagChannel], b.Mean[:])
	}
	return kernel.NewProjection(&weights, centre(true))
}

// pack returns a filter whose scores on a sketch are near base plus those of f.
func (b *Basis) pack(f Filter, base kernel.Patch) *kernel.SketchFilter {
	var (
		weights []float32
		usual   float32
	)
	for w := range slices.Chunk(f.Weights, Channels) {
		mean := kernel.Dot(b.Mean[:], w)
		weights, usual = append(weights, (w[flagChannel]-mean)/kernel.SketchTop), usual+mean
		for k := range b.Synthesis {
			weights = append(weights, kernel.Dot(b.Synthesis[k][:], w)/spread)
		}
	}
	for y := range base {
		for x := range base[y] {
			base[y][x] += usual
		}
	}
	return kernel.NewSketchFilter(weights, f.Cols, f.Rows, centre(false), &base)
}

// Moments sums the products of the channels of cells. The zero value is ready for use.
type Moments struct {
	// The flag's channel is always 1, so its row holds the sums, and then the count.
	products [Channels][Channels]float64
}

// Add adds the cells of a picture at two scales.
func (m *Moments) Add(picture *imaging.Image) {
	const mostCells = 64 // along a side
	var cells features.ByteMap
	mipmap, row, products := imaging.NewMipmap(picture), kernel.NewMatrix(mostCells, Channels), kernel.NewMatrix(Channels, Channels)
	for _, pitch := range []int{4, 8} {
		cols, rows := min(picture.Width/pitch, mostCells), min(picture.Height/pitch, mostCells)
		x, y := picture.Bounds().Centre()
		box := imaging.Centred(x, y, float64(cols*pitch), float64(rows*pitch))
		features.NewExtractor(features.Spec{Cell: pitch, Area: true}).Region(&cells, mipmap, box, cols, rows)
		for y := range rows {
			clear(row.Data)
			kernel.AxpyBytes(row.Data, 1.0/features.ByteScale, cells.Data[y*cols*Channels:][:cols*Channels])
			for x := range cols {
				row.Row(x)[flagChannel] = 1
			}
			kernel.Gemm(true, false, 1, row, row, 0, products)
			for i, v := range products.Data {
				m.products[i/Channels][i%Channels] += float64(v)
			}
		}
	}
}

// Basis returns the basis that loses the least variance of the model's responses. With S
// the covariance of a cell, S = L L', and W the sum of w w' over the filters' cells, that
// is Analysis = U' inverse(L) and Synthesis = U' L' for the leading eigenvectors U of L' W L.
func (m *Moments) Basis(model *Model) (*Basis, error) {
	const n, ridge = flagChannel, 1e-5
	b, count := new(Basis), max(m.products[n][n], 1)
	covariance, energy := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for i := range n {
		b.Mean[i] = float32(m.products[n][i] / count)
		for j := range i + 1 {
			covariance.SetSym(i, j, (m.products[i][j]-m.products[n][i]*m.products[n][j]/count)/count)
		}
		covariance.SetSym(i, i, covariance.At(i, i)+ridge)
	}
	cell := mat.NewVecDense(n, nil)
	for _, f := range model.Filters() {
		// Every filter has an equal say, as weak classes have small weights.
		squares := float64(kernel.Dot(f.Weights, f.Weights))
		for w := range slices.Chunk(f.Weights, Channels) {
			for c := range n {
				cell.SetVec(c, float64(w[c]))
			}
			energy.SymRankOne(energy, 1/math.Max(squares, 1e-20), cell)
		}
	}
	var (
		cholesky                        mat.Cholesky
		eigen                           mat.EigenSym
		lower, inverse                  mat.TriDense
		product, u, analysis, synthesis mat.Dense
	)
	failure := errors.New("the photos give no basis for a cascade")
	if !cholesky.Factorize(covariance) {
		return nil, failure
	}
	cholesky.LTo(&lower)
	product.Product(lower.T(), energy, &lower)
	if inverse.InverseTri(&lower) != nil || !eigen.Factorize(mat.NewSymDense(n, product.RawMatrix().Data), true) {
		return nil, failure
	}
	eigen.VectorsTo(&u)
	analysis.Mul(u.T(), &inverse)
	synthesis.Mul(u.T(), lower.T())
	for k := range rank {
		for c := range n { // eigenvalues come in rising order
			b.Analysis[k][c], b.Synthesis[k][c] = float32(analysis.At(n-1-k, c)), float32(synthesis.At(n-1-k, c))
		}
	}
	return b, nil
}
