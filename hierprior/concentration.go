package hierprior

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// DrawConcentration takes one Gibbs step on the concentration of some Chinese
// restaurants that share it, under a Gamma(1, rate) prior. customers has each
// restaurant's count, and tables is the total over all. It uses the auxiliary
// variables of Escobar and West (1995), one pair for each restaurant.
func DrawConcentration(now, rate float64, customers []int, tables int, rng *rand.Rand) float64 {
	shape := 1 + float64(tables)
	for _, count := range customers {
		if n := float64(count); n > 0 {
			rate -= math.Log(distuv.Beta{Alpha: now + 1, Beta: n, Src: rng}.Rand())
			if rng.Float64()*(n+now) < n {
				shape--
			}
		}
	}
	return distuv.Gamma{Alpha: shape, Beta: rate, Src: rng}.Rand()
}
