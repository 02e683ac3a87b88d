package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/dbm/temper"
)

func init() { benchmarks["modes"] = separateModes }

// noisyPatterns draws items from eight random patterns, of which the k-th is 1/k as frequent as the first, and
// flips a few of their bits. It also returns each item's log-likelihood under its own pattern, which is all but the whole.
func noisyPatterns(count, bits int, rng *rand.Rand) (list []dataset.Example, truth []float64) {
	const flips = 0.02
	var patterns [8][]int
	var weights []float64
	for k := range patterns {
		weights = append(weights, 1/float64(k+1))
		for range bits {
			patterns[k] = append(patterns[k], rng.IntN(2))
		}
	}
	which, flip := distuv.NewCategorical(weights, rng), distuv.Bernoulli{P: flips, Src: rng}
	for i := range count {
		k := which.Rand()
		item, logChance := make([]float32, bits), which.LogProb(k)
		for j, bit := range patterns[int(k)] {
			flipped := flip.Rand()
			item[j], logChance = float32(math.Abs(float64(bit)-flipped)), logChance+flip.LogProb(flipped)
		}
		list, truth = append(list, dataset.VectorExample(fmt.Sprint(i), item)), append(truth, logChance)
	}
	return list, truth
}

// separateModes trains an RBM, small enough for an exact likelihood, on data whose modes Gibbs sampling cannot cross, and
// prints by how many nats an item its test log-likelihood falls short of the source's.
func separateModes(ctx context.Context) error {
	const learned, tested = 5000, 2000
	for _, bits := range []int{64, 256} {
		for _, c := range []struct {
			name    string
			epochs  int
			sampler temper.Options
		}{
			{"gibbs", 200, temper.Options{Kind: temper.Gibbs}},
			{"cast", 170, temper.Options{Kind: temper.CAST}},
			{"cast, 8 levels to 0.2", 170, temper.Options{Kind: temper.CAST, Levels: 8, Lowest: 0.2}},
			{"transitions, 20 levels to 0.2", 22, temper.Options{Kind: temper.Transitions, Lowest: 0.2}},
			{"auto", 110, temper.Options{}},
		} {
			fmt.Printf("%3d bits, %-30s", bits, c.name)
			for seed := range *seeds {
				list, truth := noisyPatterns(learned+tested, bits, rand.New(rand.NewPCG(seed, 2)))
				set := dataset.NewExamples(map[string][]dataset.Example{"": list[:learned]})
				m, seconds, err := timeTraining(ctx, set, dbm.Options{Work: dbm.Work{Seed: seed}, Hidden: []int{16}, Epochs: c.epochs, Sampler: c.sampler})
				if err != nil {
					return err
				}
				l, err := m.LogLikelihood(ctx, list[learned:], dbm.LikelihoodOptions{})
				if err != nil {
					return err
				}
				fmt.Printf(" %6.1f in %.1f s", stat.Mean(truth[learned:], nil)-l.Mean, seconds)
			}
			fmt.Println()
		}
	}
	return nil
}
