package classify

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

func TestTrueOffsetIsThePosteriorMean(t *testing.T) {
	const dim, rank, photos, ridge = 9, 4, 3, 0.3
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []float32 {
		x := make([]float32, n)
		for i := range x {
			x[i] = rng.Float32()
		}
		return x
	}
	group := classifier.Spread{Centre: draw(dim), Ridge: ridge, Scatter: linear.Round(kernel.Matrix{Rows: rank, Cols: dim, Stride: dim, Data: draw(rank * dim)}, 127)}
	between, class, scatter := draw(dim), classifier.ClassMean{Mean: draw(dim), Photos: photos}, group.Scatter.Matrix()

	total, offset := mat.NewDense(dim, dim, nil), mat.NewVecDense(dim, nil)
	for i := range dim {
		offset.SetVec(i, float64(class.Mean[i]-group.Centre[i]))
		total.Set(i, i, float64(between[i])+ridge/photos)
		for j := range dim {
			for r := range rank {
				total.Set(i, j, total.At(i, j)+float64(scatter.Row(r)[i]*scatter.Row(r)[j])/photos)
			}
		}
	}
	var solved mat.VecDense
	if err := solved.SolveVec(total, offset); err != nil {
		t.Fatal(err)
	}
	got, err := trueOffset(&group, between, class)
	if err != nil {
		t.Fatal(err)
	}
	for i := range dim {
		if want := float64(between[i]) * solved.AtVec(i); math.Abs(float64(got[i])-want) > 1e-4 {
			t.Errorf("feature %d: got %g, want %g", i, got[i], want)
		}
	}
}

func TestContrastFindsTheBlockInWhichSiblingsDiffer(t *testing.T) {
	const ridge, telling = 0.001, 4
	layout := grid{Len: 320, Blocks: 9, BlockLen: 32}
	channels := layout.BlockLen
	siblings := []classifier.ClassMean{{Mean: make([]float32, layout.Len), Photos: 50}, {Mean: make([]float32, layout.Len), Photos: 50}, {Mean: make([]float32, layout.Len), Photos: 1}}
	for c := range channels {
		siblings[1].Mean[telling*channels+c] = 0.2
		siblings[2].Mean[c] = 0.2 // one photo's background
	}
	s := newContrast(layout)
	s.add(siblings, ridge)
	if b := s.between(ridge); math.Abs(float64(b[telling*channels])-0.02) > 0.001 || b[0] > ridge/10 {
		t.Errorf("variance %g where they differ, and %g elsewhere", b[telling*channels], b[0])
	}
}
