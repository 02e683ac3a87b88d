package hdp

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
	"github.com/hierdet/hdet/internal/tensors"
)

// Model holds posterior means. Its topics are those in use, the largest first. It is safe to share.
type Model struct {
	Concentrations
	// Phi has a row for each word and a column for each topic, which sums to 1.
	Phi             kernel.Matrix
	Root            []float32
	Groups, Classes kernel.Matrix
	// Tree is nil without groups.
	Tree hierprior.Tree
}

// Run takes some sweeps, and returns the means over the last tenth of them, in which the tree is fixed.
func (c *Chain) Run(ctx context.Context, sweeps int, progress func(done int)) (*Model, error) {
	// Proportions that are drawn before the topics mean anything would only hold them back.
	// So would an early tree: classes all look alike at first, and one large group seldom splits.
	warming, planting, averaged := min(sweeps/10, 20), sweeps*2/5, max(sweeps/10, 1)
	if c.last.root != nil {
		warming, planting = 0, 0
	}
	counts, sums := kernel.NewMatrix(c.Words, c.Topics), tables{}
	for sweep := range sweeps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		averaging := sweep >= sweeps-averaged
		if c.Sweep(); sweep >= warming {
			c.settling = sweep >= sweeps-2*averaged
			c.Climb(averaging || sweep < planting)
		}
		if c.Process && sweep >= warming && sweep < sweeps*3/4 && sweep%10 == 0 {
			c.mergeTwins()
		}
		if averaging {
			kernel.Axpy(counts.Data, 1/float32(averaged), c.counts.Data)
			sums.add(c.last, 1/float64(averaged))
		}
		progress(sweep + 1)
	}
	return c.summary(counts, sums), nil
}

func (t *tables) add(more tables, weight float64) {
	if t.root == nil {
		*t = tables{table(len(more.classes), len(more.root)), table(len(more.groups), len(more.root)), make([]float64, len(more.root))}
	}
	floats.AddScaled(t.root, weight, more.root)
	for g, row := range more.groups {
		floats.AddScaled(t.groups[g], weight, row)
	}
	for class, row := range more.classes {
		floats.AddScaled(t.classes[class], weight, row)
	}
}

func (c *Chain) summary(counts kernel.Matrix, t tables) *Model {
	// A process always has a few passing topics of a few tokens.
	const leastShare = 0.01 // of the largest
	sizes, kept := linear.MeanRow(counts), []int{}
	for k, size := range sizes {
		if !c.Process || size >= leastShare*slices.Max(sizes) {
			kept = append(kept, k)
		}
	}
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	m := &Model{
		Concentrations: c.Concentrations, Tree: c.tree, Phi: kernel.NewMatrix(c.Words, len(kept)), Root: make([]float32, len(kept)),
		Groups: kernel.NewMatrix(len(t.groups), len(kept)), Classes: kernel.NewMatrix(len(t.classes), len(kept)),
	}
	for w := range c.Words {
		for i, k := range kept {
			m.Phi.Row(w)[i] = (counts.Row(w)[k] + float32(c.Eta)/float32(c.Words)) / (sizes[k]*float32(c.Words) + float32(c.Eta))
		}
	}
	mean := func(dst []float32, concentration float64, base []float32, counts []float64) {
		for i, k := range kept {
			dst[i] = float32(concentration)*base[i] + float32(counts[k])
		}
		normalise(dst)
	}
	mean(m.Root, c.Gamma, slices.Repeat([]float32{1 / float32(c.Topics)}, len(kept)), t.root)
	for g, row := range t.groups {
		mean(m.Groups.Row(g), c.Group, m.Root, row)
	}
	for class, row := range t.classes {
		parent := m.Root
		if c.Grouped {
			parent = m.Groups.Row(c.tree[class])
		}
		mean(m.Classes.Row(class), c.Class, parent, row)
	}
	return m
}

func normalise(p []float32) { linear.Scale(p, 1/max(total(p), 1e-30)) }

func total(p []float32) (sum float32) {
	for _, x := range p {
		sum += x
	}
	return sum
}

// Word is a word of a document, and how often it occurs.
type Word struct {
	ID    int
	Count float32
}

// closeness is the concentration of a document around the root, when its class is not known.
func (m *Model) closeness() float32 {
	kept := m.Document / (m.Document + 1) // one less the variance, as a share of the most
	if m.Classes.Rows > 0 {
		kept *= m.Class / (m.Class + 1)
	}
	if m.Groups.Rows > 0 {
		kept *= m.Group / (m.Group + 1)
	}
	return float32(kept / (1 - kept))
}

// Usage sets dst to the number of a document's tokens that each topic is expected to have.
func (m *Model) Usage(dst []float32, document []Word) {
	const rounds = 15
	weights, closeness := slices.Clone(m.Root), m.closeness()
	for range rounds {
		clear(dst)
		for _, w := range document {
			row := m.Phi.Row(w.ID)
			kernel.Axpy(dst, w.Count/kernel.Dot(weights, row), row)
		}
		for k := range dst {
			dst[k] *= weights[k]
			weights[k] = dst[k] + closeness*m.Root[k]
		}
	}
}

// Proportions turns a document's usage into its posterior mean.
func (m *Model) Proportions(usage []float32) {
	kernel.Axpy(usage, m.closeness(), m.Root)
	normalise(usage)
}

// Tables turns a document's usage into the tables that it passes to its class. A topic's
// first token is news of the class, and each further one less so.
func Tables(usage []float32) {
	for k, n := range usage {
		usage[k] = float32(math.Log1p(float64(n)))
	}
}

// Class is the posterior of a class's proportions: Dir(Weight * Mean).
type Class struct {
	Mean   []float32
	Weight float64
	// Group is the likeliest. It equals the number of groups for a new one.
	Group int
}

// NewClass infers a class from the sum of its examples' tables. Each group counts by the
// chance that the class is of it. Within a group, each table counts worth times.
func (m *Model) NewClass(tables []float32, worth float64) Class {
	n, groups := float64(total(tables)), m.Groups.Rows
	chances, weights := make([]float64, groups+1), slices.Repeat([]float64{m.Class}, groups+1)
	for _, g := range m.Tree {
		chances[g]++
	}
	if chances[groups] = m.Kappa; groups > 0 { // a new group's own spread adds to the class's
		weights[groups] = m.Class * m.Group / (m.Class + m.Group + 1)
	}
	parent := func(g int) []float32 {
		if g < groups {
			return m.Groups.Row(g)
		}
		return m.Root
	}
	for g := range chances {
		chances[g] = math.Log(chances[g]) - logRising(weights[g], n)
		for k, p := range parent(g) {
			// Tables are fractional here. Below one, they count as a chance of one.
			if t, a := float64(tables[k]), weights[g]*float64(p); t > 1 {
				chances[g] += logRising(a, t)
			} else if t > 0.05 {
				chances[g] += t * math.Log(a)
			}
		}
	}
	c, all := Class{Mean: make([]float32, len(tables)), Group: floats.MaxIdx(chances)}, floats.LogSumExp(chances)
	n *= worth
	for g, weight := range weights {
		chance := math.Exp(chances[g] - all)
		kernel.Axpy(c.Mean, float32(chance*weight/(weight+n)), parent(g))
		kernel.Axpy(c.Mean, float32(chance*worth/(weight+n)), tables)
		c.Weight += chance * (weight + n)
	}
	return c
}

// Draw returns random proportions around some others.
func Draw(concentration float64, around []float32, rng *rand.Rand) []float32 {
	base, p := make([]float64, len(around)), make([]float32, len(around))
	for k, x := range around {
		base[k] = float64(x)
	}
	for k, x := range Dirichlet(concentration, base, nil, rng) {
		p[k] = float32(max(x, 1e-20))
	}
	return p
}

// Mix sets dst to each word's chance under some proportions.
func (m *Model) Mix(dst, proportions []float32) {
	for w := range dst {
		dst[w] = kernel.Dot(proportions, m.Phi.Row(w))
	}
}

// Store writes the model into a file.
func (m *Model) Store(w *tensors.Writer) {
	tensors.PutJSON(w, "topics.concentrations", wireConcentrations(m.Concentrations))
	w.Matrix("topics.words", m.Phi)
	w.Vector("topics.root", m.Root)
	if m.Classes.Rows > 0 {
		w.Matrix("topics.classes", m.Classes)
	}
	if m.Tree != nil {
		w.Ints("topics.tree", m.Tree)
		w.Matrix("topics.groups", m.Groups)
	}
}

// Restore reads a model of so many words and classes.
func Restore(r *tensors.Reader, words, classes int) *Model {
	m := &Model{Concentrations: Concentrations(tensors.GetJSON[wireConcentrations](r, "topics.concentrations")), Phi: r.Matrix("topics.words", words, tensors.Any)}
	if m.Root = r.Vector("topics.root", m.Phi.Cols); classes > 0 {
		m.Classes = r.Matrix("topics.classes", classes, m.Phi.Cols)
	}
	if r.Has("topics.tree") {
		m.Tree = r.Ints("topics.tree", classes, classes)
		m.Groups = r.Matrix("topics.groups", len(hierprior.NewTree(m.Tree).Groups()), m.Phi.Cols)
	}
	negative := slices.ContainsFunc(slices.Concat(m.Root, m.Phi.Data, m.Groups.Data, m.Classes.Data), func(p float32) bool { return p <= 0 })
	r.Require(slices.Equal(m.Tree, hierprior.NewTree(m.Tree)) && !negative && min(m.Kappa, m.Group, m.Class, m.Document) > 0, "the topics")
	return m
}
