package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/internal/kernel"
)

func TestRidgeRecoversAnAffineMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	truth := func(x []uint8) []float32 {
		return []float32{Unit*(float32(x[0])-2*float32(x[3])) + 0.5, Unit * float32(x[8])}
	}
	draw := func() []uint8 {
		x := make([]uint8, 9)
		for i := range x {
			x[i] = uint8(rng.IntN(256))
		}
		return x
	}
	var xs [][]uint8
	var targets [][]float32
	for range 250 {
		x := draw()
		xs, targets = append(xs, x), append(targets, truth(x))
	}
	m, err := Ridge(xs, targets, 0.05)
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		x := draw()
		for k, want := range truth(x) {
			if got := m.At(k, x); math.Abs(float64(got-want)) > 0.01 {
				t.Fatalf("output %d is %g, want %g", k, got, want)
			}
		}
	}
}

func TestPrecisionEqualsTheDirectInverse(t *testing.T) {
	const rows, dim, ridge = 7, 19, 0.3
	rng := rand.New(rand.NewPCG(2, 2))
	x, v := kernel.NewMatrix(rows, dim), kernel.NewMatrix(1, dim)
	dense, vector := mat.NewDense(rows, dim, nil), mat.NewVecDense(dim, nil)
	for j := range dim {
		for i := range rows {
			x.Row(i)[j] = rng.Float32() - 0.5
			dense.Set(i, j, float64(x.Row(i)[j]))
		}
		v.Data[j] = rng.Float32()
		vector.SetVec(j, float64(v.Data[j]))
	}
	var sigma mat.Dense
	sigma.Mul(dense.T(), dense)
	for j := range dim {
		sigma.Set(j, j, sigma.At(j, j)+ridge)
	}
	var want mat.VecDense
	if err := want.SolveVec(&sigma, vector); err != nil {
		t.Fatal(err)
	}
	got, err := Precision(x, ridge, v)
	if err != nil {
		t.Fatal(err)
	}
	for j := range dim {
		if math.Abs(float64(got.Data[j])-want.AtVec(j)) > 1e-4 {
			t.Errorf("element %d is %g, want %g", j, got.Data[j], want.AtVec(j))
		}
	}
}
