package normalgamma

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/toy"
)

// integrate returns the log likelihood of some classes' items as one group, in one dimension.
// It sums over a grid of the group's mean and scale, and takes each class's items one by
// one through their Student-t predictives, so it shares no algebra with the chain.
func integrate(ch *chain, classes [][]float64) float64 {
	var terms []float64
	means, scales := distuv.Normal{Sigma: math.Sqrt(ch.groupLevel[0])}, distuv.Gamma{Alpha: ch.a, Beta: ch.a}
	const steps = 60
	for i := range steps * steps {
		mean, scale := means.Quantile((float64(i/steps)+0.5)/steps), scales.Quantile((float64(i%steps)+0.5)/steps)
		term := -2 * math.Log(steps)
		for _, items := range classes {
			m, nu, shape, rate := mean, 1/ch.classLevel(0), ch.alpha, ch.alpha*scale
			for _, x := range items {
				term += distuv.StudentsT{Mu: m, Sigma: math.Sqrt(rate * (nu + 1) / (shape * nu)), Nu: 2 * shape}.LogProb(x)
				m, nu, shape, rate = (nu*m+x)/(nu+1), nu+1, shape+0.5, rate+nu*(x-m)*(x-m)/(2*(nu+1))
			}
		}
		terms = append(terms, term)
	}
	return floats.LogSumExp(terms)
}

func TestChainMatchesTheExactPosteriorOverPartitions(t *testing.T) {
	classes := [][]float64{{-2.2, -1.5, -1.9}, {-1.1, -2.4, 0.3}, {1.2, 1.6, 1.3}, {3.5, 0.4, 2.0}}
	z, labels := kernel.NewMatrix(12, 1), make([]int, 12)
	for i := range labels {
		z.Data[i], labels[i] = float32(classes[i/3][i%3]), i/3
	}
	ch := newChain(summarise(z, labels), false, rand.New(rand.NewPCG(1, 1)))
	ch.hyper = hyper{alpha: 4, a: 3, kappa: 1.5, gamma: 1.3}
	ch.refresh()

	exact, groups, total := map[string]float64{}, map[string]float64{}, 0.0
	for code := range 4 * 4 * 4 {
		tree := hierprior.NewTree([]int{0, code % 4, code / 4 % 4, code / 16})
		if exact[fmt.Sprint(tree)] > 0 {
			continue
		}
		weight := 1.0
		for _, members := range tree.Groups() {
			if key := fmt.Sprint(members); groups[key] == 0 {
				var items [][]float64
				for _, c := range members {
					items = append(items, classes[c])
				}
				groups[key] = ch.gamma * math.Gamma(float64(len(members))) * math.Exp(integrate(ch, items))
			}
			weight *= groups[fmt.Sprint(members)]
		}
		exact[fmt.Sprint(tree)], total = weight, total+weight
	}
	const sweeps = 30000
	seen := map[string]float64{}
	for range sweeps {
		ch.drawTree()
		ch.drawPrecisions()
		seen[fmt.Sprint(ch.tree)] += 1.0 / sweeps
	}
	if len(exact) != 15 {
		t.Fatalf("%d partitions", len(exact))
	}
	for tree, weight := range exact {
		if math.Abs(seen[tree]-weight/total) > 0.012 {
			t.Errorf("%s: sampled %.4f, exact %.4f", tree, seen[tree], weight/total)
		}
	}
}

// planted has 3 groups of 6 classes. A group's classes lie together, and vary most in its own third of the dimensions.
func planted(classes, n int, rng *rand.Rand) (kernel.Matrix, []int) {
	x, labels := kernel.NewMatrix(classes*n, 18), make([]int, classes*n)
	for i := range labels {
		labels[i] = i / n
		group, class := rand.New(rand.NewPCG(uint64(i/n%3), 7)), rand.New(rand.NewPCG(uint64(i/n), 8))
		for d := range x.Cols {
			noise := 0.5
			if d/6 == i/n%3 {
				noise = 2
			}
			x.Row(i)[d] = float32(3*group.NormFloat64() + 0.7*class.NormFloat64() + noise*rng.NormFloat64())
		}
	}
	return x, labels
}

func TestOneExampleInheritsItsGroupsMetric(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	x, labels := planted(19, 30, rng)
	known := x.Slice(0, 18*30, 0, x.Cols)
	identity := &Projection{Spread: slices.Repeat([]float32{9}, x.Cols)}
	m := toy.Must(Fit(t.Context(), identity, known, labels[:known.Rows], false, rng))
	if want := slices.Repeat([]int{0, 1, 2}, 6); !slices.Equal(m.Tree, want) {
		t.Fatalf("tree %v", m.Tree)
	}
	class := m.Infer(x.Slice(known.Rows, known.Rows+1, 0, x.Cols))
	if class.Group != 0 || slices.Max(class.Scale[:6]) > slices.Min(class.Scale[6:])/2 {
		t.Errorf("group %d, with the scales %.2f", class.Group, class.Scale)
	}
}

func TestPredictiveIsADensity(t *testing.T) {
	c := Class{Centre: []float32{1}, Scale: []float32{float32(1 / math.Sqrt(7*4))}, Freedom: 7}
	c.normalise()
	score := []float32{0}
	c.Score(score, kernel.Matrix{Rows: 1, Cols: 1, Stride: 1, Data: []float32{-2}})
	if want := (distuv.StudentsT{Mu: 1, Sigma: 2, Nu: 7}).LogProb(-2); math.Abs(float64(score[0])*temperature-want) > 1e-5 {
		t.Errorf("got %g, want %g", score[0]*temperature, want)
	}
}

func TestBlocksFindThePlantedGroups(t *testing.T) {
	const groups, classes, each, dims, block = 24, 120, 6, 32, 30
	rng := rand.New(rand.NewPCG(2, 2))
	around := func(centres kernel.Matrix, rows int, spread float64) kernel.Matrix {
		m := kernel.NewMatrix(rows, dims)
		for i := range m.Data {
			m.Data[i] = centres.Data[i%len(centres.Data)] + float32(spread*rng.NormFloat64())
		}
		return m
	}
	z, labels := around(around(around(kernel.NewMatrix(1, dims), groups, 3), classes, 1), classes*each, 1), make([]int, classes*each)
	for i := range labels {
		labels[i] = i % classes
	}
	ch, told := newChain(summarise(z, labels), false, rng), 0
	toy.Check(ch.run(t.Context(), 30, schedule{block: block, progress: func(done, _ int) { told = done }}))
	for c, g := range ch.tree {
		if g != c%groups {
			t.Fatalf("the tree is %v", ch.tree)
		}
	}
	if told != 30 {
		t.Errorf("progress ended at %d", told)
	}
}
