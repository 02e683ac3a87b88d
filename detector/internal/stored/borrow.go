package stored

import (
	"cmp"
	"slices"

	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/internal/borrowing"
)

// Borrowings tells what each class that is not hidden borrows. It returns nil if the model has no statistics.
func (d *Detector) Borrowings() (all []borrowing.Class) {
	if d.Summaries == nil {
		return nil
	}
	prior := tree.Measure(d.Summaries, d.PriorTree())
	if d.Prior == NoPrior {
		prior.Global = 0
	}
	for c, class := range d.Classes {
		if class.Hidden {
			continue
		}
		b := prior.Borrowing(c, d.Summaries[c].Count, d.Classifier.Stages[0].Layout.Separate)
		own := borrowing.Class{Name: class.Name, FromAll: b.FromAll, FromGroup: b.FromGroup, Lenders: []borrowing.Lender{}}
		own.Share = (b.FromAll + b.FromGroup) / (b.FromAll + b.FromGroup + float64(max(class.Boxes, 1)))
		for i, sibling := range b.Lenders {
			own.Lenders = append(own.Lenders, borrowing.Lender{Name: d.Classes[sibling].Name, Part: b.Parts[i]})
		}
		slices.SortStableFunc(own.Lenders, func(a, b borrowing.Lender) int { return cmp.Compare(b.Part, a.Part) })
		all = append(all, own)
	}
	return all
}
