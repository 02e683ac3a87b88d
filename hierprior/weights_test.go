package hierprior_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/optimize"

	"github.com/hierdet/hdet/hierprior"
)

const dim = 6

// twoClasses has a global term 0 and class terms 1 and 2. In both classes the
// positives are brighter in the first feature.
func twoClasses(counts [2]int, global float64) hierprior.Problem {
	rng := rand.New(rand.NewPCG(5, 5))
	p := hierprior.Problem{Variances: []float64{global, 0.5, 0.5}}
	for class, n := range counts {
		for i := range n {
			e := hierprior.Example{Path: []int{0, 1 + class}, Positive: i%2 == 0, Cost: 0.1 + 0.2*rng.Float32()}
			for range dim {
				e.Features = append(e.Features, uint8(rng.IntN(150)))
			}
			if e.Positive {
				e.Features[0] += 100
			}
			p.Examples = append(p.Examples, e)
		}
	}
	return p
}

func score(term hierprior.Term, x []uint8) float64 {
	sum := float64(term.Bias)
	for k, v := range x {
		sum += float64(term.Weights[k]) * float64(v)
	}
	return sum
}

func TestSolveAgreesWithAGeneralOptimiser(t *testing.T) {
	p := twoClasses([2]int{60, 20}, 2)
	var mean [dim]float64
	for _, e := range p.Examples {
		for k, v := range e.Features {
			mean[k] += float64(v) / 255 / float64(len(p.Examples))
		}
	}
	primalScore := func(theta []float64, e hierprior.Example) (sum float64) {
		for _, n := range e.Path {
			w := theta[n*(dim+1):]
			sum += 2 * w[dim]
			for k, v := range e.Features {
				sum += w[k] * (float64(v)/255 - mean[k])
			}
		}
		return sum
	}
	objective := func(theta []float64) (sum float64) {
		for i, w := range theta {
			sum += w * w / (2 * p.Variances[i/(dim+1)])
		}
		for _, e := range p.Examples {
			margin := primalScore(theta, e)
			if !e.Positive {
				margin = -margin
			}
			sum += float64(e.Cost) * math.Pow(max(0, 1-margin), 2)
		}
		return sum
	}
	want, err := optimize.Minimize(optimize.Problem{
		Func: objective,
		Grad: func(g, x []float64) { fd.Gradient(g, objective, x, &fd.Settings{Formula: fd.Central}) },
	}, make([]float64, 3*(dim+1)), &optimize.Settings{GradientThreshold: 1e-4}, &optimize.BFGS{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := p.Solve(t.Context(), 1)
	if err != nil || !got.Converged {
		t.Fatalf("converged: %v, error: %v", got.Converged, err)
	}
	for i, e := range p.Examples {
		if a, b := score(got.Sum(e.Path...), e.Features), primalScore(want.X, e); math.Abs(a-b) > 0.1 {
			t.Fatalf("example %d scores %.3f, want %.3f", i, a, b)
		}
	}
}

func TestAClassWithoutExamplesBorrowsOnlyThroughASharedTerm(t *testing.T) {
	bright, dark := []uint8{240, 75, 75, 75, 75, 75}, []uint8{10, 75, 75, 75, 75, 75}
	shared, err := twoClasses([2]int{80, 0}, 2).Solve(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	if w := shared.Sum(0, 2); score(w, bright) < 0.5 || score(w, dark) > -0.5 {
		t.Errorf("borrowed weights score %.2f and %.2f", score(w, bright), score(w, dark))
	}
	alone, err := twoClasses([2]int{80, 0}, 0).Solve(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	if w := alone.Sum(0, 2); slices.Max(w.Weights) != 0 || w.Bias != 0 {
		t.Errorf("without sharing the class has weights %v", w)
	}
}
