package topics

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Vocabulary returns the words that the model knows.
func (m *Model) Vocabulary() []string { return slices.Clone(m.names.Vocabulary) }

// Document is one's name, and its proportion of each topic.
type Document struct {
	Name   string    `json:"name"`
	Topics []float32 `json:"topics"`
}

// Documents returns those that the model learned from.
func (m *Model) Documents() []Document {
	documents := make([]Document, len(m.names.Documents))
	for d, name := range m.names.Documents {
		documents[d] = Document{name, slices.Clone(m.proportions.Row(d))}
	}
	return documents
}

// known returns a corpus's documents in the model's words.
func (m *Model) known(c *Corpus) ([][]int32, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	documents := c.translated(m.names.Vocabulary)
	if !slices.ContainsFunc(documents, func(tokens []int32) bool { return len(tokens) > 0 }) {
		return nil, errors.New("the documents have no word that the model knows")
	}
	return documents, nil
}

// Infer returns the topics of new documents, which are best read with [AllWords]. Words that the
// model lacks are passed over, and a document with no others gets the proportions of the whole corpus.
func (m *Model) Infer(c *Corpus) ([]Document, error) {
	known, err := m.known(c)
	documents := make([]Document, len(known))
	for d, tokens := range known {
		documents[d] = Document{c.Names[d], m.infer(tokens)}
	}
	return documents, err
}

// Perplexity scores new documents by completion: a random half of each one's tokens gives its
// proportions, which predict the other half. Words that the model lacks are passed over.
func (m *Model) Perplexity(c *Corpus, seed uint64) (float64, error) {
	known, err := m.known(c)
	if err != nil {
		return 0, err
	}
	rng, sum, n := rand.New(rand.NewPCG(seed, 0x9e2)), 0.0, 0.0
	for _, tokens := range known {
		tokens = slices.Clone(tokens)
		rng.Shuffle(len(tokens), func(a, b int) { tokens[a], tokens[b] = tokens[b], tokens[a] })
		p := m.infer(tokens[:len(tokens)/2])
		for _, w := range tokens[len(tokens)/2:] {
			sum, n = sum+math.Log(float64(kernel.Dot(p, m.posterior.Phi.Row(int(w))))), n+1
		}
	}
	return math.Exp(-sum / n), nil
}

// Split deals a share of the documents, at least one, into a corpus to hold out. The rest keep their order.
func (c *Corpus) Split(share float64, seed uint64) (rest, held *Corpus, _ error) {
	n := max(int(share*float64(len(c.Documents))), 1)
	if err := c.check(); err != nil {
		return nil, nil, err
	} else if !(share > 0) || n >= len(c.Documents) {
		return nil, nil, errors.New("the share to hold out must leave documents on both sides")
	}
	order := rand.New(rand.NewPCG(seed, 0x5e7)).Perm(len(c.Documents))
	pick := func(documents []int) *Corpus {
		part, classes := &Corpus{Vocabulary: c.Vocabulary}, []string{}
		for _, d := range slices.Sorted(slices.Values(documents)) {
			if part.Documents, part.Names = append(part.Documents, c.Documents[d]), append(part.Names, c.Names[d]); len(c.Labels) > 0 {
				classes = append(classes, c.Classes[c.Labels[d]])
			}
		}
		part.label(classes)
		return part
	}
	return pick(order[n:]), pick(order[:n]), nil
}
