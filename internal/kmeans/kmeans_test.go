package kmeans

import (
	"math"
	"slices"
	"testing"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

func column(values ...float32) kernel.Matrix {
	return kernel.Matrix{Rows: len(values), Cols: 1, Stride: 1, Data: values}
}

func TestLloydKeepsOrDropsAnEmptyCluster(t *testing.T) {
	x, start := column(0, 2, 10, 12), column(0, 99, 3)
	for _, c := range []struct {
		drop    bool
		centres []float32
		labels  []int
	}{{false, []float32{1, 99, 11}, []int{0, 0, 2, 2}}, {true, []float32{1, 11}, []int{0, 0, 1, 1}}} {
		centres, labels, err := Lloyd(t.Context(), x, start, Options{Rounds: 3, DropEmpty: c.drop})
		if err != nil || !slices.Equal(centres.Data, c.centres) || !slices.Equal(labels, c.labels) {
			t.Errorf("drop %v: centres %v, labels %v, error %v", c.drop, centres.Data, labels, err)
		}
	}
	if !slices.Equal(start.Data, []float32{0, 99, 3}) {
		t.Errorf("the start became %v", start.Data)
	}
}

func TestSphericalFindsAxesWhateverTheSign(t *testing.T) {
	x := linear.FromList([][]float32{{3, 0}, {-2, 0}, {0, 4}, {0, -1}}, 2)
	centres := linear.FromList([][]float32{{2, 1}, {1, -2}}, 2)
	if err := Spherical(t.Context(), x, centres, 5); err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{1, 0, 0, -1} {
		if math.Abs(float64(centres.Data[i])-want) > 1e-3 {
			t.Fatalf("centres %v", centres.Data)
		}
	}
}
