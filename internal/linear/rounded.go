package linear

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/internal/kernel"
)

// Rounded is a matrix in 8 bits: element j of row i is Scales[i] * (byte - 128).
type Rounded struct {
	Bytes  []uint8
	Scales []float32
}

// Round rounds each row to multiples of a power of two, at most levels (up to 127) each way.
// What it has rounded once, it does not change again.
func Round(m kernel.Matrix, levels int) Rounded {
	r := Rounded{Bytes: make([]uint8, 0, m.Rows*m.Cols), Scales: make([]float32, m.Rows)}
	for i := range m.Rows {
		largest := float32(1e-20)
		for _, x := range m.Row(i) {
			largest = max(largest, x, -x)
		}
		r.Scales[i] = float32(math.Exp2(math.Ceil(math.Log2(float64(largest) / float64(levels)))))
		for _, x := range m.Row(i) {
			r.Bytes = append(r.Bytes, uint8(128+math.Round(float64(x/r.Scales[i]))))
		}
	}
	return r
}

// Matrix returns the values that r stands for.
func (r Rounded) Matrix() kernel.Matrix {
	m := kernel.NewMatrix(len(r.Scales), len(r.Bytes)/max(len(r.Scales), 1))
	for i := range m.Data {
		m.Data[i] = r.Scales[i/m.Cols] * (float32(r.Bytes[i]) - 128)
	}
	return m
}

// Row sets dst to the values of row i.
func (r Rounded) Row(dst []float32, i int) {
	dst[0] = -128 * r.Scales[i]
	for filled := 1; filled < len(dst); filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
	kernel.AxpyBytes(dst, r.Scales[i], r.Bytes[i*len(dst):][:len(dst)])
}

// Pick returns the values of some rows.
func (r Rounded) Pick(rows []int) kernel.Matrix {
	m := kernel.NewMatrix(len(rows), len(r.Bytes)/max(len(r.Scales), 1))
	for k, i := range rows {
		r.Row(m.Row(k), i)
	}
	return m
}

// Products returns the product of each row with w.
func (r Rounded) Products(w []float32) []float32 {
	products, offset := make([]float32, len(r.Scales)), float32(0)
	for _, x := range w {
		offset += 128 * x
	}
	for i, scale := range r.Scales {
		products[i] = scale * (kernel.DotBytes(w, r.Bytes[i*len(w):][:len(w)]) - offset)
	}
	return products
}

// Sketch returns at most rank rows B such that B'B is close to X'X in the directions
// where that is largest. It projects X on a random subspace, sharpened by power iteration.
func Sketch(x kernel.Matrix, rank int, rng *rand.Rand) (Rounded, error) {
	if x.Rows <= rank {
		return Round(x, 127), nil
	}
	basis, sketch := kernel.NewMatrix(x.Rows, rank), kernel.NewMatrix(rank, x.Cols)
	for i := range basis.Data {
		basis.Data[i] = float32(rng.NormFloat64())
	}
	for range 2 {
		kernel.Gemm(true, false, 1, basis, x, 0, sketch)
		kernel.Gemm(false, true, 1, x, sketch, 0, basis)
		if err := orthonormalise(basis); err != nil {
			return Rounded{}, fmt.Errorf("sketching %d examples: %w", x.Rows, err)
		}
	}
	kernel.Gemm(true, false, 1, basis, x, 0, sketch)
	return Round(sketch, 127), nil
}

// orthonormalise makes the columns orthonormal, or shorter where they are dependent.
func orthonormalise(m kernel.Matrix) error {
	gram := kernel.NewMatrix(m.Cols, m.Cols)
	kernel.Gemm(true, false, 1, m, m, 0, gram)
	trace := float32(0)
	for i := range gram.Rows {
		trace += gram.Row(i)[i]
	}
	for i := range gram.Rows {
		gram.Row(i)[i] += 2e-6*trace + 1e-20
	}
	if err := kernel.Cholesky(gram); err != nil {
		return err
	}
	kernel.SolveLower(gram, m)
	return nil
}
