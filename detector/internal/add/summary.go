package add

import (
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/tree"
)

// Position is where the prior puts a new class. Lent is as in [Place].
type Position struct {
	sibling int
	Lent    []float32
}

// Locate places a class by its summary alone, which is enough in a model whose classes have views of their own.
func Locate(model *stored.Detector, summary tree.Summary, infer bool) Position {
	own := *model
	own.Tree = model.PriorTree()
	at := (&adder{Detector: &own, options: Options{Infer: infer}}).place(&class{summary: summary})
	return Position{at.sibling, at.lent}
}

// Enrol gives such a model one more class, which the last view of its proposer finds unaided.
func Enrol(model *stored.Detector, name string, summary tree.Summary, at Position) {
	model.Tree = slices.Clone(model.PriorTree())
	a := &adder{Detector: model}
	a.enrol(&class{name: name, summary: summary}, at.sibling)
	a.Classes[len(a.Classes)-1].Boxes = summary.Count
	a.weighViews(Own{}, 1, candidate.NoView)
}
