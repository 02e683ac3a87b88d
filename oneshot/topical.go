package oneshot

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/dbm/compound"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
)

// topical is the HDP-DBM. The known classes' topics cannot say all of a new class, so its
// examples' own words count too. An item is seen as its tables, followed by its whitened words.
type topical struct {
	*compound.Model
	words *nearest // nil in a file that has the topics alone
}

// The weights of the topics' log-likelihood, alone and beside the words, and of the words'.
// They were chosen on training items of CIFAR-100 and Omniglot.
const topicsAlone, topicsWeight, wordsWeight float32 = 0.5, 0.125, 0.5

func newTopical(ctx context.Context, m *compound.Model, l *lesson) (method, error) {
	roots, err := rootWords(ctx, m.Machine, l.x)
	if err != nil {
		return nil, err
	}
	p, err := normalgamma.NewProjection(roots, l.labels, l.random())
	if err != nil {
		return nil, err
	}
	return topical{m, newNearest(p, p.Apply(roots), l.labels)}, nil
}

func (m topical) see(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	rows, err := m.Tables(ctx, x.List())
	if err != nil || m.words == nil {
		return linear.FromList(rows, m.Topics()), err
	}
	roots, err := rootWords(ctx, m.Machine, x)
	if err != nil {
		return roots, err
	}
	words := m.words.projection.Apply(roots)
	for i := range rows {
		rows[i] = slices.Concat(rows[i], words.Row(i))
	}
	return linear.FromList(rows, m.Topics()+words.Cols), nil
}

func (m topical) tablesOf(rows kernel.Matrix) kernel.Matrix {
	return rows.Slice(0, rows.Rows, 0, m.Topics())
}

func (m topical) wordsOf(rows kernel.Matrix) kernel.Matrix {
	return rows.Slice(0, rows.Rows, m.Topics(), rows.Cols)
}

// scoreAll scores rows by the topics of some classes, and by what byWords gives for those classes.
func (m topical) scoreAll(classes []compound.Class, rows kernel.Matrix, byWords func(words kernel.Matrix) kernel.Matrix) kernel.Matrix {
	weight := topicsWeight
	if m.words == nil {
		weight = topicsAlone
	}
	weights, stranger := kernel.NewMatrix(len(classes), m.Topics()), m.NewClass(nil).Weights
	for c, class := range classes {
		kernel.Axpy(weights.Row(c), weight, class.Weights)
		kernel.Axpy(weights.Row(c), -weight, stranger)
	}
	scores := linear.Product(weights, m.tablesOf(rows))
	if m.words != nil {
		kernel.Axpy(scores.Data, wordsWeight, byWords(m.wordsOf(rows)).Data)
	}
	return scores
}

func (m topical) score(classes []kernel.Matrix, rows kernel.Matrix) kernel.Matrix {
	inferred, examples := make([]compound.Class, len(classes)), make([]kernel.Matrix, len(classes))
	for c, class := range classes {
		inferred[c], examples[c] = m.NewClass(m.tablesOf(class).List()), m.wordsOf(class)
	}
	return m.scoreAll(inferred, rows, func(words kernel.Matrix) kernel.Matrix { return m.words.score(examples, words) })
}

func (m topical) familiarities(rows kernel.Matrix) []normalgamma.Familiarity {
	classes := append(m.Known(), m.NewClass(nil))
	return mixKnown(rows, len(classes)-1, func(batch kernel.Matrix) kernel.Matrix { return m.scoreAll(classes, batch, m.words.scoreKnown) })
}

func (m topical) tree() hierprior.Tree { return m.Tree() }

func (m topical) store(w *tensors.Writer) {
	if m.Store(w); m.words != nil {
		m.words.store(w)
	}
}

func restoreTopical(r *tensors.Reader, inputs, classes int) topical {
	m := topical{Model: compound.Restore(r, inputs, classes)}
	if r.Err() == nil && r.Has("projection.axes") {
		m.words = restoreNearest(r, m.Len(), classes)
	}
	return m
}
