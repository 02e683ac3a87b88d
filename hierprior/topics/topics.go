// Package topics learns the topics of a corpus: by LDA, by LDA whose proportions chain from the
// corpus through groups and classes to each document, or by the hierarchical Dirichlet process,
// which also infers how many topics there are and how the classes group.
//
// Topics are drawn by collapsed Gibbs sampling, with a search that starts among each document's
// own few topics. All concentrations are sampled. The process is taken in its weak limit, with
// an upper bound on the number of topics.
package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/hdp"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/tensors"
)

// Options are the settings of [Train]. The zero value works.
type Options struct {
	// Topics is their number. If it is 0 the number is inferred, up to MostTopics, by default 100.
	Topics, MostTopics int
	// Tree, if set, lists the groups of a corpus's classes; a class that it does not name stands
	// alone. By default the groups are inferred.
	Tree [][]string
	// Sweeps is by default 300, or for a corpus of over 70,000 tokens fewer, down to 50.
	Sweeps int
	Seed   uint64
	// Progress, if set, is called after each sweep.
	Progress func(done, total int)
}

// Model holds the topics of a corpus, and the proportions of its documents. It is immutable,
// so goroutines may share it.
type Model struct {
	names       names
	classes     []string
	posterior   *hdp.Model
	proportions kernel.Matrix
}

type names struct {
	Vocabulary []string `json:"vocabulary"`
	Documents  []string `json:"documents"`
}

// Train learns from a corpus, under a tree if it has classes.
func Train(ctx context.Context, c *Corpus, o Options) (*Model, error) {
	const mostTopics, mostCells = 2000, 1 << 28
	shape := hdp.Shape{Words: len(c.Vocabulary), Topics: cmp.Or(o.Topics, o.MostTopics, 100), Process: o.Topics == 0, Labels: c.Labels, Grouped: len(c.Classes) > 0}
	sweeps := cmp.Or(o.Sweeps, defaultSweeps(c))
	if shape.Topics < 1 || shape.Topics > mostTopics || sweeps < 1 || shape.Topics*shape.Words > mostCells {
		return nil, fmt.Errorf("a model takes 1 sweep or more, and 1 to %d topics", min(mostTopics, mostCells/max(shape.Words, 1)))
	}
	err := c.check()
	if err == nil && o.Tree != nil {
		shape.Tree, err = treeOf(c.Classes, o.Tree)
	}
	if err != nil {
		return nil, err
	}
	m := &Model{names: names{c.Vocabulary, c.Names}, classes: c.Classes}
	m.posterior, err = hdp.NewChain(c.Documents, shape, rand.New(rand.NewPCG(o.Seed, 0x70b))).Run(ctx, sweeps, func(done int) {
		if o.Progress != nil {
			o.Progress(done, sweeps)
		}
	})
	if err != nil {
		return nil, err
	}
	m.proportions = kernel.NewMatrix(len(c.Documents), m.Len())
	for d, tokens := range c.Documents {
		copy(m.proportions.Row(d), m.infer(tokens))
	}
	return m, ctx.Err()
}

// defaultSweeps gives a large corpus fewer, since each of its sweeps tells more of the topics.
func defaultSweeps(c *Corpus) int {
	const draws, least, most = 21e6, 50, 300
	tokens := 1
	for _, document := range c.Documents {
		tokens += len(document)
	}
	return min(max(draws/tokens, least), most)
}

func treeOf(classes []string, groups [][]string) (hierprior.Tree, error) {
	labels := hierprior.Singletons(len(classes))
	for g, group := range groups {
		for _, name := range group {
			c := slices.Index(classes, name)
			if c < 0 {
				return nil, fmt.Errorf("the tree names the class %q, which the corpus lacks", name)
			}
			labels[c] = len(classes) + g
		}
	}
	return hierprior.NewTree(labels), nil
}

// infer returns a document's proportions, knowing nothing of its class.
func (m *Model) infer(tokens []int32) []float32 {
	var words []hdp.Word
	for _, w := range slices.Sorted(slices.Values(tokens)) {
		if len(words) == 0 || words[len(words)-1].ID != int(w) {
			words = append(words, hdp.Word{ID: int(w)})
		}
		words[len(words)-1].Count++
	}
	p := make([]float32, m.Len())
	m.posterior.Usage(p, words)
	m.posterior.Proportions(p)
	return p
}

// Len returns the number of topics.
func (m *Model) Len() int { return m.posterior.Phi.Cols }

// Groups returns the classes by group.
func (m *Model) Groups() [][]string {
	groups := make([][]string, m.posterior.Groups.Rows)
	for c, g := range m.posterior.Tree {
		groups[g] = append(groups[g], m.classes[c])
	}
	return groups
}

// Chances returns each word's chance under topic k, in the order of the corpus's vocabulary.
func (m *Model) Chances(k int) []float32 {
	chances := make([]float32, len(m.names.Vocabulary))
	for w := range chances {
		chances[w] = m.posterior.Phi.Row(w)[k]
	}
	return chances
}

// Topic sums up one topic.
type Topic struct {
	// Share is its mean proportion in the documents.
	Share float64  `json:"share"`
	Words []string `json:"words"`
}

// Topics returns each topic's likeliest n words.
func (m *Model) Topics(n int) []Topic {
	all := make([]Topic, m.Len())
	for k := range all {
		for _, w := range best(m.Chances(k), n) {
			all[k].Words = append(all[k].Words, m.names.Vocabulary[w])
		}
		for d := range m.names.Documents {
			all[k].Share += float64(m.proportions.Row(d)[k]) / float64(len(m.names.Documents))
		}
	}
	return all
}

func best(scores []float32, n int) []int {
	order := hierprior.Singletons(len(scores))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order[:min(max(n, 0), len(order))]
}

// Match is a document, and the Bhattacharyya overlap of its proportions with another's.
type Match struct {
	Name  string  `json:"name"`
	Score float64 `json:"score"`
}

// ErrNoDocument is wrapped by the error of [Model.Like] for an unknown name.
var ErrNoDocument = errors.New("the corpus has no document")

// Like returns the n other documents that are nearest to one of the corpus.
func (m *Model) Like(name string, n int) ([]Match, error) {
	d := slices.Index(m.names.Documents, name)
	if d < 0 {
		return nil, fmt.Errorf("%w %q", ErrNoDocument, name)
	}
	matches := slices.DeleteFunc(m.nearest(m.proportions.Row(d), n+1), func(match Match) bool { return match.Name == name })
	return matches[:min(len(matches), max(n, 0))], nil
}

// LikeText returns the n documents that are nearest to any text.
func (m *Model) LikeText(text string, n int) ([]Match, error) {
	ids := map[string]int32{}
	for w, word := range m.names.Vocabulary {
		ids[word] = int32(w)
	}
	var tokens []int32
	for _, word := range split(text) {
		if w, ok := ids[word]; ok {
			tokens = append(tokens, w)
		}
	}
	if len(tokens) == 0 {
		return nil, errors.New("the text has no word that the model knows")
	}
	return m.nearest(m.infer(tokens), n), nil
}

func (m *Model) nearest(p []float32, n int) (matches []Match) {
	scores := make([]float32, len(m.names.Documents))
	for d := range scores {
		for k, q := range m.proportions.Row(d) {
			scores[d] += float32(math.Sqrt(float64(max(p[k]*q, 0))))
		}
	}
	for _, d := range best(scores, n) {
		matches = append(matches, Match{m.names.Documents[d], float64(scores[d])})
	}
	return matches
}

const fileKind, fileVersion = "topics", 1

// Save writes the model to a file, which is never left half written.
func (m *Model) Save(path string) error {
	w := tensors.NewWriter(fileKind, fileVersion, struct{}{})
	w.Classes, w.Groups = m.classes, m.Groups()
	tensors.PutJSON(w, "names", m.names)
	m.posterior.Store(w)
	w.Matrix("proportions", m.proportions)
	return w.Save(path)
}

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	r, err := tensors.Open(path, fileKind, fileVersion, &struct{}{})
	if err != nil {
		return nil, err
	}
	m := &Model{names: tensors.GetJSON[names](r, "names"), classes: r.Classes}
	m.posterior = hdp.Restore(r, len(m.names.Vocabulary), len(m.classes))
	if m.proportions = r.Matrix("proportions", len(m.names.Documents), m.Len()); r.Err() != nil {
		return nil, r.Err()
	}
	return m, nil
}
