package whiten

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

func correlated() kernel.Matrix {
	return linear.FromList([][]float32{{3, 2, 0}, {-3, -1, 1}, {1, -2, 2}, {-1, 1, -4}, {0, 0, 1}}, 3)
}

func expectIdentity(t *testing.T, name string, c kernel.Matrix) {
	t.Helper()
	for i := range c.Rows {
		c.Row(i)[i]--
	}
	if kernel.Dot(c.Data, c.Data) > 1e-8 {
		t.Errorf("%s is off the identity by %v", name, c.Data)
	}
}

func TestCholesky(t *testing.T) {
	w, err := NewCholesky(linear.SecondMoments(correlated()), 0)
	if err != nil {
		t.Fatal(err)
	}
	x, inverse := correlated(), linear.SecondMoments(correlated())
	w.Rows(x)
	expectIdentity(t, "the rows' covariance", linear.SecondMoments(x))
	expectIdentity(t, "the covariance", w.Covariance(linear.SecondMoments(correlated())))
	w.Rows(inverse)
	w.Weights(inverse)
	expectIdentity(t, "C^-1 C", inverse)
}

func TestPCA(t *testing.T) {
	p, err := NewPCA(correlated())
	if err != nil {
		t.Fatal(err)
	}
	axes := p.Scaled(func(v float64) float64 { return 1 / math.Sqrt(v) })
	expectIdentity(t, "the rows' covariance", linear.SecondMoments(linear.Product(correlated(), axes)))
}

func TestZCA(t *testing.T) {
	forward, inverse := ZCA(mat.NewSymDense(2, []float64{8, 8, 8, 8}), 2, 1)
	if !mat.EqualApprox(mat.NewDense(2, 2, inverse), mat.NewDense(2, 2, []float64{2, 1, 1, 2}), 1e-12) ||
		!mat.EqualApprox(mat.NewDense(2, 2, forward), mat.NewDense(2, 2, []float64{2. / 3, -1. / 3, -1. / 3, 2. / 3}), 1e-12) {
		t.Errorf("got %v and %v", forward, inverse)
	}
}
