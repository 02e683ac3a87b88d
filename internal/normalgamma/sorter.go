package normalgamma

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Sorter puts items into known and new classes, under a Chinese restaurant process over
// the items. A set of items is evidence for one class by its likelihood ratio against the
// items being strangers to each other.
//
// Those ratios are far too sure, since the projection was fitted to the known items. So
// trial models leave out classes and items, and lines through their ratios calibrate them.
type Sorter struct {
	*Model
	known, pair line
}

// NewSorter learns from rows whose labels count from 0, none missing.
func NewSorter(ctx context.Context, x kernel.Matrix, labels []int, rng *rand.Rand) (*Sorter, error) {
	const trials = 4
	var ratios trialRatios
	for trial := range trials {
		if err := ratios.add(ctx, x, labels, trial, trials, rng); err != nil {
			return nil, err
		}
	}
	m, err := Learn(ctx, x, labels, rng, Options{})
	s := &Sorter{m, fitLine(ratios.own, ratios.foreign), fitLine(ratios.together, ratios.apart)}
	return s, err
}

// evidence weighs sets of projected rows.
type evidence struct {
	*Sorter
	z       kernel.Matrix
	asKnown kernel.Matrix // each row's calibrated log-odds for each known class
	alone   []float64
	// Scratch space.
	mean, scatter, sums []float32
	odds                []float64
}

func newEvidence(s *Sorter, z kernel.Matrix) *evidence {
	e := &evidence{
		Sorter: s, z: z, asKnown: kernel.NewMatrix(z.Rows, len(s.Known)), alone: make([]float64, z.Rows),
		mean: make([]float32, z.Cols), scatter: make([]float32, z.Cols), sums: make([]float32, len(s.Known)), odds: make([]float64, len(s.Known)+1),
	}
	for i := range z.Rows {
		e.alone[i] = e.ratio([]int{i})
	}
	scores := make([]float32, z.Rows)
	for c := range s.Known {
		s.Known[c].Score(scores, z)
		for i, score := range scores {
			e.asKnown.Row(i)[c] = float32(s.known.at(float64(score) - e.alone[i]))
		}
	}
	return e
}

// ratio compares some rows being of one new class with each being of its own.
func (e *evidence) ratio(rows []int) float64 {
	clear(e.mean)
	clear(e.scatter)
	apart := 0.0
	for _, i := range rows {
		kernel.Axpy(e.mean, 1/float32(len(rows)), e.z.Row(i))
		apart += e.alone[i]
	}
	for _, i := range rows {
		for d, x := range e.z.Row(i) {
			e.scatter[d] += (x - e.mean[d]) * (x - e.mean[d])
		}
	}
	return e.posterior(nil, e.GroupMeans.Rows-1, len(rows), e.mean, e.scatter)/temperature - apart
}

// weigh returns the log-odds that some rows are all of each known class, and then of one new class.
func (e *evidence) weigh(rows []int) []float64 {
	const chanceOfNew = 0.45
	clear(e.sums)
	for _, i := range rows {
		kernel.Axpy(e.sums, 1, e.asKnown.Row(i))
	}
	n := float64(len(rows))
	discount := math.Pow(n, -0.7) // items that are alike resemble a wrong class alike
	cohesion := e.pair.slope * (e.ratio(rows) - (n-1)*e.pair.middle)
	for c, sum := range e.sums {
		e.odds[c] = cohesion + math.Log((1-chanceOfNew)/float64(len(e.sums))) + float64(sum)*discount
	}
	e.odds[len(e.sums)] = cohesion + math.Log(chanceOfNew)
	return e.odds
}

// Sort returns a label for each projected row: a known class, or after those a new one,
// the largest first.
func (s *Sorter) Sort(ctx context.Context, z kernel.Matrix, rng *rand.Rand) ([]int, error) {
	const mostSampled = 400 // the sampler's time grows with the square; the others join afterwards
	order := rng.Perm(z.Rows)
	e, sampled := newEvidence(s, linear.Pick(z, order)), min(z.Rows, mostSampled)
	together, classes, err := e.sample(ctx, sampled, rng)
	if err != nil {
		return nil, err
	}
	members := slices.Repeat([][]int{nil}, len(s.Known))
	for _, rows := range consensus(together) {
		chances := linear.MeanRow(linear.Pick(classes, rows))
		if known := chances[:len(s.Known)]; chances[len(s.Known)] < 0.5 {
			c := slices.Index(known, slices.Max(known))
			members[c] = append(members[c], rows...)
		} else {
			members = append(members, rows)
		}
	}
	e.join(members, sampled)
	slices.SortStableFunc(members[len(s.Known):], func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	labels := make([]int, z.Rows)
	for c, rows := range members {
		for _, i := range rows {
			labels[order[i]] = c
		}
	}
	return labels, nil
}

// sample returns, for the first n rows, the chance that two are of one class, and the
// chance that one is of each known class or, last, of a new one.
func (e *evidence) sample(ctx context.Context, n int, rng *rand.Rand) (together, classes kernel.Matrix, _ error) {
	sweeps := min(max(4000/n, 15), 200)
	together, classes = kernel.NewMatrix(n, n), kernel.NewMatrix(n, len(e.Known)+1)
	concentration := float64(len(e.Known))
	sampler := hierprior.NewSampler(hierprior.Singletons(n), func(rows []int) float64 { return floats.LogSumExp(e.weigh(rows)) }, concentration, rng.Uint64())
	for sweep := -sweeps / 4; sweep < sweeps; sweep++ {
		if err := ctx.Err(); err != nil {
			return together, classes, err
		}
		if sampler.Sweep(); sweep < 0 {
			continue
		}
		for _, rows := range sampler.Tree().Groups() {
			odds := e.weigh(rows)
			total := floats.LogSumExp(odds)
			for _, i := range rows {
				for _, j := range rows {
					together.Row(i)[j] += 1 / float32(sweeps)
				}
				for c, o := range odds {
					classes.Row(i)[c] += float32(math.Exp(o-total)) / float32(sweeps)
				}
			}
		}
	}
	return together, classes, nil
}

// join puts each row from first on into the class that explains it best.
func (e *evidence) join(members [][]int, first int) {
	rest := e.z.Slice(first, e.z.Rows, 0, e.z.Cols)
	best, top, scores := make([]int, rest.Rows), slices.Repeat([]float64{math.Inf(-1)}, rest.Rows), make([]float32, rest.Rows)
	for c, rows := range members {
		if c >= len(e.Known) {
			class := e.Infer(linear.Pick(e.z, rows))
			class.Score(scores, rest)
		}
		for i := range best {
			odds := e.pair.at(float64(scores[i]) - e.alone[first+i])
			if c < len(e.Known) {
				odds = float64(e.asKnown.Row(first + i)[c])
			}
			if odds += math.Log(float64(len(rows)) + 0.5); odds > top[i] {
				best[i], top[i] = c, odds
			}
		}
	}
	for i, c := range best {
		members[c] = append(members[c], first+i)
	}
}
