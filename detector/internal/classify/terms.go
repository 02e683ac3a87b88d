package classify

import (
	"github.com/hierdet/hdet/detector/internal/candidate"
)

// terms numbers the summands of the presence weights: the global one, then one for each
// group of the prior's tree, each view and each class.
type terms struct{ groups, views int }

const globalTerm = 0

func (n terms) group(g int) int { return 1 + g }
func (n terms) view(v int) int  { return 1 + n.groups + v }
func (n terms) class(c int) int { return 1 + n.groups + n.views + c }

func (p *Problem) terms() terms { return terms{len(p.Prior.Shared), len(p.Model.Views)} }

// path lists the terms that score a class in a view.
func (p *Problem) path(view, class int) []int {
	n := p.terms()
	return []int{globalTerm, n.group(p.Prior.Groups[class]), n.view(view), n.class(class)}
}

// globalShare is 0 where there is nothing to share, and for parts, which have no match across groups.
func (p *Problem) globalShare() float64 {
	if len(p.Set.Classes) == 1 || p.Model.Stages[p.Model.Last()].Layout.Deformations > 0 {
		return 0
	}
	return p.Prior.Global
}

// variances divides the whole variance among the terms, by the prior's shares. Views take theirs from
// the level that owns them: the group if they serve several classes, and else the class.
func (p *Problem) variances() []float64 {
	n := p.terms()
	variances := make([]float64, n.class(len(p.Set.Classes)))
	variances[globalTerm] = tuning.variance * p.globalShare()
	rest := tuning.variance * (1 - p.Prior.Global)
	for c, g := range p.Prior.Groups {
		shared := p.Prior.WeightShare(g, p.Model.Stages[0].Layout.Separate)
		variances[n.group(g)], variances[n.class(c)] = rest*shared, rest*(1-shared)
	}
	for g, group := range p.Model.Groups {
		var views []int
		for v, view := range p.Model.Views {
			if view == (candidate.View{Group: g}) {
				views = append(views, v)
			}
		}
		owner := n.class(group.Classes[0])
		if len(group.Classes) > 1 {
			owner = n.group(p.Prior.Groups[group.Classes[0]])
		}
		if len(views) > 1 {
			for _, v := range views {
				variances[n.view(v)] = tuning.viewShare * variances[owner]
			}
			variances[owner] *= 1 - tuning.viewShare
		}
	}
	return variances
}
