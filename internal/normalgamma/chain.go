package normalgamma

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
)

// hyper holds the sampled hyperparameters, named as in the package's comment.
type hyper struct{ alpha, a, kappa, gamma float64 }

// chain is a Markov chain over the tree, the classes' precisions and the hyperparameters.
type chain struct {
	summary
	hyper
	tree      hierprior.Tree
	flat      bool      // one group, whose mean is 0
	spread    []float64 // b
	precision kernel.Matrix
	rng       *rand.Rand

	// terms has a row for each class, of three parts: the precision of its mean as an
	// observation of its group's, that times the mean, and tau. A group needs only their sums.
	terms      kernel.Matrix
	sums       []float32
	groupLevel []float64 // t
}

func newChain(s summary, flat bool, rng *rand.Rand) *chain {
	classes, dims := s.means.Rows, s.means.Cols
	ch := &chain{
		summary: s, flat: flat, rng: rng, tree: hierprior.Singletons(classes),
		spread: make([]float64, dims), groupLevel: make([]float64, dims), sums: make([]float32, 3*dims),
		precision: kernel.NewMatrix(classes, dims), terms: kernel.NewMatrix(classes, 3*dims),
	}
	if flat {
		clear(ch.tree)
	}
	for c := range classes {
		for d, m := range s.means.Row(c) {
			ch.spread[d] += (float64(m*m) + 1e-4) / float64(classes)
			ch.precision.Row(c)[d] = 1
		}
	}
	ch.hyper = hyper{alpha: 20, a: 50, kappa: ch.usualSpread(), gamma: 1}
	ch.refresh()
	return ch
}

// usualSpread weighs each dimension's spread by itself, so that empty ones do not count.
func (ch *chain) usualSpread() float64 {
	var sum, squares float64
	for _, b := range ch.spread {
		sum, squares = sum+b, squares+b*b
	}
	return squares / sum / 2
}

func (ch *chain) classLevel(d int) float64 { return ch.spread[d] - ch.groupLevel[d] }

// refresh brings the terms up to date.
func (ch *chain) refresh() {
	dims := len(ch.spread)
	for d, b := range ch.spread {
		if !ch.flat {
			ch.groupLevel[d] = b * b / (b + ch.kappa)
		}
	}
	for c, n := range ch.counts {
		row, mean := ch.terms.Row(c), ch.means.Row(c)
		for d, tau := range ch.precision.Row(c) {
			row[d] = tau / float32(ch.classLevel(d)+1/float64(n))
			row[dims+d], row[2*dims+d] = row[d]*mean[d], tau
		}
	}
}

// sum returns the three parts of the terms, summed over some classes.
func (ch *chain) sum(classes []int) (weights, weighted, taus []float32) {
	dims := len(ch.spread)
	clear(ch.sums)
	for _, c := range classes {
		kernel.Axpy(ch.sums, 1, ch.terms.Row(c))
	}
	return ch.sums[:dims], ch.sums[dims : 2*dims], ch.sums[2*dims:]
}

// logProduct sums logarithms by multiplying, which is many times faster.
type logProduct struct{ sum, less1 float64 }

func (p *logProduct) times(x float64) {
	if product := (1 + p.less1) * x; product > 1e-4 && product < 1e200 {
		p.less1 = product - 1
	} else {
		p.sum, p.less1 = p.sum+math.Log(product), 0
	}
}

func (p *logProduct) log() float64 { return p.sum + math.Log1p(p.less1) }

func lgamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

// evidence integrates out a group's mean and scale. It omits the factors that belong to
// single classes, which no tree changes.
func (ch *chain) evidence(classes []int) float64 {
	weights, weighted, taus := ch.sum(classes)
	var fit float64
	var volume, rates logProduct
	for d, t := range ch.groupLevel {
		gain := 1 + t*float64(weights[d])
		fit += float64(weighted[d]) * float64(weighted[d]) * t / gain
		volume.times(gain)
		rates.times(ch.a + ch.alpha*float64(taus[d]))
	}
	shape := ch.a + ch.alpha*float64(len(classes))
	return (fit-volume.log())/2 - shape*rates.log() + float64(len(taus))*(ch.a*math.Log(ch.a)-lgamma(ch.a)+lgamma(shape))
}

// logJoint is the density of the class means and precisions, given the tree and the hyperparameters.
func (ch *chain) logJoint() (sum float64) {
	for _, classes := range ch.tree.Groups() {
		sum += ch.evidence(classes)
	}
	var weights, taus logProduct
	for c := range ch.counts {
		row, tau := ch.terms.Row(c), ch.precision.Row(c)
		for d, m := range ch.means.Row(c) {
			sum -= float64(row[d]*m*m) / 2
			weights.times(float64(row[d]))
			taus.times(float64(tau[d]))
		}
	}
	return sum + weights.log()/2 + (ch.alpha-1)*taus.log() + float64(len(ch.precision.Data))*(ch.alpha*math.Log(ch.alpha)-lgamma(ch.alpha))
}

// drawPrecisions draws each group's mean and scale, and then its classes' precisions.
func (ch *chain) drawPrecisions() {
	for _, classes := range ch.tree.Groups() {
		weights, weighted, taus := ch.sum(classes)
		for d, t := range ch.groupLevel {
			variance := t / (1 + t*float64(weights[d]))
			mean := variance*float64(weighted[d]) + math.Sqrt(variance)*ch.rng.NormFloat64()
			scale := ch.gammaDraw(ch.a+ch.alpha*float64(len(classes)), ch.a+ch.alpha*float64(taus[d]))
			for _, c := range classes {
				n, gap := float64(ch.counts[c]), float64(ch.means.Row(c)[d])-mean
				rate := ch.alpha*scale + (float64(ch.scatter.Row(c)[d])+gap*gap/(ch.classLevel(d)+1/n))/2
				ch.precision.Row(c)[d] = float32(ch.gammaDraw(ch.alpha+n/2, rate))
			}
		}
	}
	ch.refresh()
}

func (ch *chain) gammaDraw(shape, rate float64) float64 {
	return max(distuv.Gamma{Alpha: shape, Beta: rate, Src: ch.rng}.Rand(), 1e-6)
}

func (ch *chain) drawTree() {
	sampler := hierprior.NewSampler(ch.tree, ch.evidence, ch.gamma, ch.rng.Uint64())
	sampler.Sweep()
	ch.tree = sampler.Tree()
}

// drawBlocks is drawTree for more classes than can all be weighed against all groups. The groups
// are lined up along a random direction, which brings like ones near, and are cut into blocks
// of at most the given number of classes. Each block is swept on its own.
func (ch *chain) drawBlocks(ctx context.Context, most int) error {
	direction := make([]float32, ch.means.Cols)
	for d := range direction {
		direction[d] = float32(ch.rng.NormFloat64())
	}
	groups, along := ch.tree.Groups(), make([]float32, len(ch.tree))
	for _, classes := range groups {
		for _, c := range classes {
			along[classes[0]] += kernel.Dot(direction, ch.means.Row(c)) / float32(len(classes))
		}
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(along[a[0]], along[b[0]]) })
	labels, first := make([]int, len(ch.tree)), 0
	for len(groups) > 0 && ctx.Err() == nil {
		var block, start, members []int
		for ; len(groups) > 0 && (block == nil || len(block)+len(groups[0]) <= most); groups = groups[1:] {
			block, start = append(block, groups[0]...), append(start, slices.Repeat([]int{len(groups)}, len(groups[0]))...)
		}
		sampler := hierprior.NewSampler(hierprior.NewTree(start), func(places []int) float64 {
			members = members[:0]
			for _, at := range places {
				members = append(members, block[at])
			}
			return ch.evidence(members)
		}, ch.gamma, ch.rng.Uint64())
		sampler.Sweep()
		for at, g := range sampler.Tree() {
			labels[block[at]] = first + g
		}
		first += len(block)
	}
	ch.tree = hierprior.NewTree(labels)
	return ctx.Err()
}

// drawHyper takes Metropolis steps of several sizes on the logarithm of each
// hyperparameter, under a normal prior of standard deviation 1.
func (ch *chain) drawHyper() {
	now := ch.logJoint()
	for _, h := range []struct {
		value  *float64
		median float64
	}{{&ch.alpha, 20}, {&ch.a, 50}, {&ch.kappa, ch.usualSpread()}} {
		prior := func(v float64) float64 { return -math.Pow(math.Log(v/h.median), 2) / 2 }
		for _, step := range []float64{0.4, 0.1, 0.03} {
			old := *h.value
			*h.value *= math.Exp(step * ch.rng.NormFloat64())
			ch.refresh()
			if next := ch.logJoint(); math.Log(ch.rng.Float64()) < next+prior(*h.value)-now-prior(old) {
				now = next
			} else {
				*h.value = old
			}
		}
	}
	ch.refresh()
	ch.gamma = hierprior.DrawConcentration(ch.gamma, 1, []int{len(ch.tree)}, len(ch.tree.Groups()), ch.rng)
}

func (ch *chain) run(ctx context.Context, sweeps int, how schedule) error {
	for sweep := range sweeps {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case ch.flat:
		case len(ch.tree) <= how.block:
			ch.drawTree()
		default:
			if err := ch.drawBlocks(ctx, how.block); err != nil {
				return err
			}
		}
		ch.drawPrecisions()
		ch.drawHyper()
		if how.progress != nil {
			how.progress(sweep+1, sweeps)
		}
	}
	return nil
}
