package hierprior

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestConcentrationHasItsPosteriorMean(t *testing.T) {
	const rate, tables, draws = 0.5, 9, 40000
	customers := []int{20, 0, 7}
	var mass, want float64
	for g := 0.005; g < 40; g += 0.01 {
		p := math.Exp(-rate*g) * math.Pow(g, tables)
		for _, n := range customers {
			p *= math.Gamma(g) / math.Gamma(g+float64(n))
		}
		mass, want = mass+p, want+g*p
	}
	rng, now, got := rand.New(rand.NewPCG(1, 1)), 1.0, 0.0
	for range draws {
		now = DrawConcentration(now, rate, customers, tables, rng)
		got += now / draws
	}
	if math.Abs(got/(want/mass)-1) > 0.02 {
		t.Errorf("mean %g, want %g", got, want/mass)
	}
}
