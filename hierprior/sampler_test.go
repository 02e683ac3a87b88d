package hierprior_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/hierdet/hdet/hierprior"
)

// planted draws class vectors from the Directions model under a known tree.
func planted(tree hierprior.Tree, dim int, shared float64, rng *rand.Rand) (hierprior.Directions, [][]float64) {
	draw := func() []float64 {
		v := make([]float64, dim)
		for i := range v {
			v[i] = rng.NormFloat64()
		}
		return v
	}
	var centres, vectors [][]float64
	for range tree.Groups() {
		centres = append(centres, draw())
	}
	d := hierprior.Directions{Shared: shared, Dimensions: float64(dim)}
	for _, g := range tree {
		reliability := 0.6 + 0.4*rng.Float64()
		v := draw()
		floats.Scale(math.Sqrt(1-shared*reliability), v)
		floats.AddScaled(v, math.Sqrt(shared*reliability), centres[g])
		floats.Scale(1/floats.Norm(v, 2), v)
		vectors, d.Reliability = append(vectors, v), append(d.Reliability, reliability)
	}
	for _, a := range vectors {
		var row []float64
		for _, b := range vectors {
			row = append(row, floats.Dot(a, b))
		}
		d.Cosines = append(d.Cosines, row)
	}
	return d, vectors
}

func TestSamplerRecoversPlantedGroups(t *testing.T) {
	for seed := range uint64(5) {
		rng := rand.New(rand.NewPCG(seed, 1))
		labels := []int{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5}
		rng.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		want := hierprior.NewTree(labels)
		d, _ := planted(want, 150, 0.7, rng)
		for name, start := range map[string]hierprior.Tree{"apart": hierprior.Singletons(len(want)), "together": make(hierprior.Tree, len(want))} {
			got, err := hierprior.NewSampler(start, d.Evidence, 1, seed).Best(t.Context(), 30)
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("seed %d, starting %s: got %v, %v; want %v", seed, name, got, err, want)
			}
		}
	}
}

// allTrees enumerates the partitions of n classes.
func allTrees(n int) []hierprior.Tree {
	if n == 0 {
		return []hierprior.Tree{{}}
	}
	var trees []hierprior.Tree
	for _, t := range allTrees(n - 1) {
		for g := range len(t.Groups()) + 1 {
			trees = append(trees, append(slices.Clone(t), g))
		}
	}
	return trees
}

func TestSamplerMatchesTheExactPosterior(t *testing.T) {
	const gamma, sweeps = 1.7, 30000
	d, _ := planted(hierprior.Tree{0, 0, 1, 1, 0}, 4, 0.6, rand.New(rand.NewPCG(3, 3)))
	trees := allTrees(5)
	logs := make([]float64, len(trees))
	for i, tree := range trees {
		for _, members := range tree.Groups() {
			logs[i] += math.Log(gamma*math.Gamma(float64(len(members)))) + d.Evidence(members)
		}
	}
	seen := map[string]float64{}
	s := hierprior.NewSampler(hierprior.Singletons(5), d.Evidence, gamma, 1)
	for range sweeps {
		s.Sweep()
		seen[fmt.Sprint(s.Tree())] += 1.0 / sweeps
	}
	distance := 0.0
	for i, tree := range trees {
		distance += math.Abs(seen[fmt.Sprint(tree)]-math.Exp(logs[i]-floats.LogSumExp(logs))) / 2
	}
	if distance > 0.025 {
		t.Errorf("total variation distance %.3f from the exact posterior", distance)
	}
}

func TestEvidenceIsAGaussianLikelihoodRatio(t *testing.T) {
	const dim, n = 12, 4
	d, vectors := planted(make(hierprior.Tree, n), dim, 0.5, rand.New(rand.NewPCG(9, 9)))
	together, apart := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i {
			together.SetSym(i, j, d.Shared*math.Sqrt(d.Reliability[i]*d.Reliability[j])/dim)
		}
		together.SetSym(i, i, 1.0/dim)
		apart.SetSym(i, i, 1.0/dim)
	}
	one, _ := distmv.NewNormal(make([]float64, n), together, nil)
	many, _ := distmv.NewNormal(make([]float64, n), apart, nil)
	want := 0.0
	for k := range dim {
		x := []float64{vectors[0][k], vectors[1][k], vectors[2][k], vectors[3][k]}
		want += one.LogProb(x) - many.LogProb(x)
	}
	if got := d.Evidence([]int{2, 0, 3, 1}); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func ExampleTree_Groups() {
	fmt.Println(hierprior.NewTree([]int{7, 3, 7, 9}).Groups())
	// Output: [[0 2] [1] [3]]
}
