package add

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/tree"
)

// alone stands for the sibling of a class that has none.
const alone = -1

// placed is where a new class stands in the tree: beside one sibling and so beside all of its. lent is as in [Place].
type placed struct {
	sibling int
	lent    []float32
	// chances holds, for each group of views, the chance that the class is one of its own. It is nil if there is no doubt.
	chances []float64
}

// place follows the user's tree, or else the prior's evidence.
func (a *adder) place(class *class) placed {
	at, groups := tree.Place(a.Summaries, a.Tree, class.summary, !a.separate()), a.Tree.Groups()
	sibling, named := a.namedSibling(class.name)
	var chances []float64
	switch {
	case named || !a.options.Infer:
		clear(at.Chances)
		if sibling == alone {
			at.Chances[len(groups)] = 1
		} else {
			at.Chances[a.Tree[sibling]] = 1
		}
	case !a.separate():
		sibling, chances = a.likeliestViews(class, at, groups)
	case floats.MaxIdx(at.Chances) < len(groups):
		sibling = groups[floats.MaxIdx(at.Chances)][0]
	}
	if a.Prior == stored.NoPrior {
		return placed{sibling: sibling}
	}
	return placed{sibling, at.Lent(), chances}
}

// namedSibling returns the first class of the model that the user's tree puts beside a new one.
func (a *adder) namedSibling(class string) (sibling int, named bool) {
	for _, names := range a.options.Tree {
		if !slices.Contains(names, class) {
			continue
		}
		for _, name := range names {
			if c := a.Class(name); c >= 0 {
				return c, true
			}
		}
		return alone, true
	}
	return alone, false
}

// likeliestViews weighs the evidence for each group with how readily its views take the boxes
// for their own, allowing for how common the group is. It returns a class of the best, and the chances of all.
func (a *adder) likeliestViews(class *class, at tree.Placement, groups [][]int) (best int, chances []float64) {
	boxes := make([]float64, len(groups))
	for c, g := range a.Tree {
		boxes[g] += float64(max(a.Classes[c].Boxes, 1))
	}
	best, most, usual := alone, 0.0, stat.Mean(boxes, nil)
	scores := make([]float64, len(groups)+1) // the last is for standing alone
	for g, classes := range groups {
		scores[g] = tuning.evidenceWeight*at.Evidence[g] + math.Log(float64(len(classes))) + class.byGroup[a.viewsOf(classes[0])] - math.Log(boxes[g]/usual)/2 - tuning.strangerLogOdds
		if scores[g] > most {
			best, most = classes[0], scores[g]
		}
	}
	chances = make([]float64, len(a.Classifier.Groups))
	for g, classes := range groups {
		chances[a.viewsOf(classes[0])] += math.Exp(scores[g] - floats.LogSumExp(scores))
	}
	return best, chances
}
