package normalgamma

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/pointwise"
	"github.com/hierdet/hdet/internal/linear"
)

const (
	// temperature divides the log-likelihoods of items, and groupTemperature those that choose a group.
	temperature, groupTemperature = 3, 2
	// widening multiplies the spread of class means for a new class, which differs from
	// the known ones more than they do from each other: the projection was fitted to them.
	widening = 3
	// blockClasses is the most classes whose groups [Learn] draws together.
	blockClasses = 256
	// Strangers is the usual weight of an unknown class beside that of all known ones.
	Strangers = 0.02
)

// Model is the prior that known classes give. It is safe to share.
type Model struct {
	*Projection
	Tree         hierprior.Tree
	Alpha, Gamma float64
	// Strangers is the weight of an unknown class beside that of all known ones.
	Strangers float64
	// ClassLevel is v. GroupMeans, GroupDoubts and GroupScales hold the posterior mean of
	// mu_k, its variance, and that of s_k scaled to a geometric mean of 1. Their last row is
	// for a new group.
	ClassLevel                           []float32
	GroupMeans, GroupDoubts, GroupScales kernel.Matrix
	// Known holds the predictive of each known class.
	Known []Class
}

// Options are the settings of [Learn].
type Options struct {
	// Guessed says that the labels are clusters. An item that fits another cluster is not
	// held to be of another class for that.
	Guessed bool
	// Progress, if set, is called after each sweep.
	Progress func(done, total int)
}

// Learn fits a projection, and a model over it, to rows whose labels count from 0, none missing.
// Its tree is sampled in blocks of classes, so that it takes time in step with their number.
func Learn(ctx context.Context, x kernel.Matrix, labels []int, rng *rand.Rand, options Options) (*Model, error) {
	p, err := newProjection(x, labels, options.Guessed, rng)
	if err != nil {
		return nil, err
	}
	m, err := fit(ctx, p, p.Apply(x), labels, schedule{block: blockClasses, progress: options.Progress}, rng)
	if err == nil && options.Guessed {
		m.Strangers = 1000
	}
	return m, err
}

// Fit learns a model over a projection from projected rows, whose labels count from 0,
// none missing. A flat model has no groups. The tree is sampled over all classes at once.
func Fit(ctx context.Context, p *Projection, z kernel.Matrix, labels []int, flat bool, rng *rand.Rand) (*Model, error) {
	return fit(ctx, p, z, labels, schedule{flat: flat, block: len(labels)}, rng)
}

// schedule says how a chain is run.
type schedule struct {
	flat     bool
	block    int // the most classes whose groups are drawn together
	progress func(done, total int)
}

func fit(ctx context.Context, p *Projection, z kernel.Matrix, labels []int, how schedule, rng *rand.Rand) (*Model, error) {
	const sweeps = 30
	s := summarise(z, labels)
	s.even()
	ch := newChain(s, how.flat, rng)
	if err := ch.run(ctx, sweeps, how); err != nil {
		return nil, err
	}
	groups := ch.tree.Groups()
	rows := func() kernel.Matrix { return kernel.NewMatrix(len(groups)+1, z.Cols) }
	m := &Model{Projection: p, Tree: ch.tree, Strangers: float64(float32(Strangers)), GroupMeans: rows(), GroupDoubts: rows(), GroupScales: rows()}
	// These are rounded as a file will round them, and so that alpha + n/2 is exact there.
	m.Alpha, m.Gamma = math.Ceil(ch.alpha*16)/16, float64(float32(ch.gamma))
	stretch := func(d int) float64 { return widening * float64(p.Spread[d]) / ch.spread[d] }
	for d := range z.Cols {
		m.ClassLevel = append(m.ClassLevel, float32(ch.classLevel(d)*stretch(d)))
	}
	for k, classes := range append(groups, nil) {
		weights, weighted, taus := ch.sum(classes)
		for d, t := range ch.groupLevel {
			doubt := t / (1 + t*float64(weights[d]))
			m.GroupMeans.Row(k)[d], m.GroupDoubts.Row(k)[d] = float32(doubt)*weighted[d], float32(doubt*stretch(d))
			m.GroupScales.Row(k)[d] = float32((ch.a + ch.alpha*float64(len(classes))) / (ch.a + ch.alpha*float64(taus[d])))
		}
	}
	for c, n := range s.counts {
		var class Class
		m.posterior(&class, ch.tree[c], n, s.means.Row(c), s.scatter.Row(c))
		for d, b := range p.Spread { // its mean was fitted to the very items that it shows
			class.Scale[d] /= float32(math.Sqrt(1 + 0.4*float64(b/(b+0.5))))
		}
		class.normalise()
		m.Known = append(m.Known, class)
	}
	// A new class takes the shape of its group's metric but not its size, which one example
	// cannot tell, and which would favour the classes that are guessed to be tight.
	for _, scales := range m.GroupScales.List() {
		var volume logProduct
		for _, s := range scales {
			volume.times(float64(s))
		}
		linear.Scale(scales, float32(math.Exp(-volume.log()/float64(len(scales)))))
	}
	return m, nil
}

// Class is a product of Student-t densities, one for each dimension.
type Class struct {
	// Scale is 1/sqrt(Freedom * the squared scale).
	Centre, Scale []float32
	Freedom       float64
	// Group is the likeliest. It equals the number of groups for a new one.
	Group   int
	logPeak float64
}

func (c *Class) normalise() {
	var scales logProduct
	for _, s := range c.Scale {
		scales.times(float64(s))
	}
	c.logPeak = scales.log() + float64(len(c.Scale))*(lgamma((c.Freedom+1)/2)-lgamma(c.Freedom/2)-math.Log(math.Pi)/2)
}

// Score sets dst to the tempered log density of each projected row.
func (c *Class) Score(dst []float32, z kernel.Matrix) {
	pointwise.StudentLogs(dst, z, c.Centre, c.Scale)
	peak, slope := float32(c.logPeak/temperature), float32((c.Freedom+1)/2/temperature)
	for i, sum := range dst[:z.Rows] {
		dst[i] = peak - slope*sum
	}
}

// posterior returns the log marginal likelihood of n items of one class of a group, given
// their summary. It sets c, unless that is nil, to the class's predictive.
func (m *Model) posterior(c *Class, k, n int, mean, scatter []float32) float64 {
	dims, count := len(m.ClassLevel), float64(n)
	shape := m.Alpha + count/2
	if c != nil {
		*c = Class{Centre: make([]float32, dims), Scale: make([]float32, dims), Freedom: 2 * shape, Group: k}
	}
	centres, doubts, scales := m.GroupMeans.Row(k), m.GroupDoubts.Row(k), m.GroupScales.Row(k)
	var priorRates, rates, volume logProduct
	for d := range dims {
		v, gap := float64(m.ClassLevel[d]+doubts[d]/scales[d]), float64(mean[d]-centres[d])
		gain, priorRate := 1+count*v, m.Alpha*float64(scales[d])
		rate := priorRate + (float64(scatter[d])+gap*gap*count/gain)/2
		if c != nil {
			c.Centre[d], c.Scale[d] = centres[d]+float32(gap*count*v/gain), float32(1/math.Sqrt(2*rate*(1+v/gain)))
		}
		priorRates.times(priorRate)
		rates.times(rate)
		volume.times(gain)
	}
	constant := lgamma(shape) - lgamma(m.Alpha) - count/2*math.Log(2*math.Pi)
	return m.Alpha*priorRates.log() - shape*rates.log() - volume.log()/2 + float64(dims)*constant
}

// Infer returns the predictive of a new class from projected examples, at least one.
// Each group's predictive counts by the chance that the class is of that group.
func (m *Model) Infer(examples kernel.Matrix) Class {
	s := summarise(examples, make([]int, examples.Rows))
	chances, classes := make([]float64, m.GroupMeans.Rows), make([]Class, m.GroupMeans.Rows)
	for _, k := range m.Tree {
		chances[k]++
	}
	chances[len(chances)-1] = m.Gamma
	for k := range classes {
		logLikelihood := m.posterior(&classes[k], k, examples.Rows, s.means.Row(0), s.scatter.Row(0))
		chances[k] = math.Log(chances[k]) + logLikelihood/groupTemperature
	}
	total := floats.LogSumExp(chances)
	blend := Class{Centre: make([]float32, examples.Cols), Scale: make([]float32, examples.Cols), Freedom: classes[0].Freedom, Group: floats.MaxIdx(chances)}
	for k, c := range classes {
		chance := float32(math.Exp(chances[k] - total))
		kernel.Axpy(blend.Centre, chance, c.Centre)
		kernel.Axpy(blend.Scale, chance, c.Scale)
	}
	blend.normalise()
	return blend
}

// Stranger returns the predictive of an item of a class that has no example.
func (m *Model) Stranger() Class {
	none := make([]float32, len(m.ClassLevel))
	var c Class
	m.posterior(&c, m.GroupMeans.Rows-1, 0, none, none)
	c.normalise()
	return c
}

// Familiarity is how well the known classes explain an item.
type Familiarity struct {
	// Score is the tempered log density of their mixture, which includes a stranger.
	Score float32
	// Class is the likeliest, and LogChance its share of the mixture.
	Class     int
	LogChance float32
}

// Familiarities rates each projected row.
func (m *Model) Familiarities(z kernel.Matrix) []Familiarity {
	stranger := m.Stranger()
	return Mix(z, len(m.Known), m.Strangers, func(dst []float32, c int, rows kernel.Matrix) {
		if c < len(m.Known) {
			m.Known[c].Score(dst, rows)
		} else {
			stranger.Score(dst, rows)
		}
	})
}

// Mix rates each row under equally likely known classes and a stranger. score sets dst
// to the log densities of some rows under class c, which is the stranger if c == classes.
// Every few-shot method is normalised by this one rule.
func Mix(z kernel.Matrix, classes int, strangers float64, score func(dst []float32, c int, rows kernel.Matrix)) []Familiarity {
	const batch = 256
	out, scores := make([]Familiarity, z.Rows), kernel.NewMatrix(classes+1, batch)
	for from := 0; from < z.Rows; from += batch {
		rows := z.Slice(from, min(from+batch, z.Rows), 0, z.Cols)
		for c := range classes + 1 {
			score(scores.Row(c)[:rows.Rows], c, rows)
		}
		for i := range rows.Rows {
			at := func(c int) float64 { return float64(scores.Data[c*batch+i]) }
			best := 0
			for c := range classes {
				if at(c) > at(best) {
					best = c
				}
			}
			top := max(at(best), at(classes))
			sum := strangers * float64(classes) * math.Exp(at(classes)-top)
			for c := range classes {
				if gap := at(c) - top; gap > -20 {
					sum += math.Exp(gap)
				}
			}
			total := top + math.Log(sum)
			out[from+i] = Familiarity{Score: float32(total - math.Log(float64(classes))), Class: best, LogChance: float32(at(best) - total)}
		}
	}
	return out
}

// Recognise weighs whether projected examples are of a known class or a new one, given the
// prior chance of the latter. Each known class gets the log of its posterior chance over
// its share of the known, and a new class the log of its posterior chance.
func (m *Model) Recognise(examples kernel.Matrix, chanceOfNew float64) (asKnown []float32, asNew float32) {
	scores, odds := make([]float32, examples.Rows), make([]float64, len(m.Known)+1)
	// The examples are alike, so each adds less than an independent one would.
	weight := 1 / math.Sqrt(float64(examples.Rows))
	for c, class := range append(slices.Clip(m.Known), m.Stranger()) {
		odds[c] = math.Log((1 - chanceOfNew) / float64(len(m.Known)))
		if c == len(m.Known) {
			odds[c] = math.Log(chanceOfNew)
		}
		class.Score(scores, examples)
		for _, s := range scores {
			odds[c] += weight * float64(s)
		}
	}
	total := floats.LogSumExp(odds)
	for _, o := range odds[:len(m.Known)] {
		asKnown = append(asKnown, float32(o-total+math.Log(float64(len(m.Known)))))
	}
	return asKnown, float32(odds[len(m.Known)] - total)
}

// After returns the model for vectors that have been reduced to orthonormal axes.
func (m *Model) After(centre []float32, axes kernel.Matrix) *Model {
	p, after := *m.Projection, *m
	p.Axes = linear.Product(p.Axes, axes)
	p.Centre = Reduce(kernel.Matrix{Rows: 1, Cols: len(centre), Stride: len(centre), Data: p.Centre}, centre, axes).Data
	after.Projection = &p
	return &after
}
