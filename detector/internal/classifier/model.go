// Package classifier holds the class weights of a trained detector, and scores
// candidates' feature vectors with them:
//
//	P(class c) = P(an object of the group) * P(c | group).
//
// The first factor, presence, is a logistic function of weights summed along the tree.
// The second is a softmax over the siblings, which makes them compete: without it a rare
// class would become a detector of its whole group.
//
// The weights form a cascade. Each stage scores what the one before passed, at the box
// that its regression refined.
package classifier

import (
	"cmp"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

// Model is all that a detector knows of classes. Nothing changes it once it is in use.
type Model struct {
	Groups []Group
	// Views are the proposer's.
	Views  candidate.Views
	Stages []Stage
	// Context, if it has outputs, maps the best score of each class in a picture to
	// a term of each class's log-odds.
	Context linear.Map
	// Overlapping lists the pairs of classes, lower first and in rising order,
	// that were seen in one place and so do not suppress each other.
	Overlapping [][2]int
}

// Group is a set of sibling classes.
type Group struct {
	Classes []int
	// Of two boxes of the group, the weaker goes if their IoU exceeds MaxIoU, or
	// if their intersection exceeds MaxCover of the smaller one.
	MaxIoU, MaxCover float64
}

// Stage is one step of the cascade.
type Stage struct {
	// Layout is the proposer's.
	Layout candidate.Layout
	// Trust and Support weigh, in the log-odds of the last stage, the score of the step
	// before it and the support of the candidates that an object suppresses.
	Trust, Support float64
	// Soft weighs the penalty for overlapping a stronger box.
	Soft float64
	// Groups and Views run parallel to the model's. A reflected view's entry is empty.
	Groups []GroupWeights
	Views  []ViewWeights
}

// GroupWeights is what a stage knows of a group.
type GroupWeights struct {
	// Siblings gives the log-odds of each class within the group from the common features,
	// and Offsets each class's own term of the presence score. A class that is alone
	// has neither.
	Siblings, Offsets linear.Map
	// Refine is the box regression.
	Refine linear.Map
}

// ViewWeights is what a stage knows of a view.
type ViewWeights struct {
	// Presence is the global, group and view terms, summed.
	Presence linear.Map
	// Floor is the least presence score that goes on to the next stage.
	Floor float64
	// Slope and Intercept turn the last stage's presence score into log-odds.
	Slope, Intercept float64
	// Unweighted is set for a view whose log-odds are the proposer's own. Those allow for the
	// other classes already, so it competes with none again.
	Unweighted bool
}

// Scored is what a stage makes of a candidate.
type Scored struct {
	View int
	// Box is the refined box. It is empty for a candidate that was dismissed.
	Box imaging.Box
	// Presence is the uncalibrated score for an object of the view's group. Earlier is
	// that of the stage before, or for the first the proposer's log-odds.
	Presence, Earlier float64
	// Siblings holds the log-odds of the group's classes; it is empty for a class
	// that is alone.
	Siblings []float32
	// Top is the index within the group of the likeliest class.
	Top   int
	Parts []imaging.Box
}

// Tree returns each class's group.
func (m *Model) Tree() hierprior.Tree {
	var labels []int
	for g, group := range m.Groups {
		for _, c := range group.Classes {
			labels = append(labels, make([]int, max(c+1-len(labels), 0))...)
			labels[c] = g
		}
	}
	return hierprior.NewTree(labels)
}

// Last returns the number of the last stage.
func (m *Model) Last() int { return len(m.Stages) - 1 }

// Weights returns what a stage knows of a view.
func (m *Model) Weights(stage, view int) *ViewWeights {
	return &m.Stages[stage].Views[m.Views.Original(view)]
}

// Presence is the model's [candidate.Weights].
func (m *Model) Presence(stage, view int) linear.Map {
	if stage >= len(m.Stages) {
		return linear.Map{}
	}
	return m.Weights(stage, view).Presence
}

// Score sets all of s but Earlier from a candidate's description, reusing its memory.
func (m *Model) Score(s *Scored, r candidate.Request, d candidate.Description, picture imaging.Box) {
	stage, view, x := &m.Stages[r.Stage], m.Views[r.View], d.Features
	g := &stage.Groups[view.Group]
	s.View, s.Box = r.View, candidate.Correct(r.Box, g.Refine, x, view.Reflected, picture)
	s.Presence = float64(m.Weights(r.Stage, r.View).Presence.At(0, x))
	s.Siblings, s.Top = g.Compare(s.Siblings[:0], x[:stage.Layout.Common])
	if len(s.Siblings) > 0 {
		s.Presence += float64(g.Offsets.At(s.Top, x))
	}
	s.Parts = append(s.Parts[:0], d.Parts...)
}

// LogOdds calibrates a score of the last stage, as if no other candidate supported it.
func (m *Model) LogOdds(s *Scored) float64 {
	curve := m.Weights(m.Last(), s.View)
	if curve.Unweighted {
		return min(max(s.Earlier, -30), 30)
	}
	return min(max(curve.Slope*s.Presence+m.Stages[m.Last()].Trust*s.Earlier+curve.Intercept, -30), 30)
}

// Compare appends the siblings' log-odds to an empty slice, and names the highest.
func (g *GroupWeights) Compare(logOdds []float32, common []uint8) (_ []float32, top int) {
	for i := range g.Siblings.Bias {
		logOdds = append(logOdds, g.Siblings.At(i, common))
		if logOdds[i] > logOdds[top] {
			top = i
		}
	}
	return logOdds, top
}

// MayOverlap reports whether objects of two different classes can be in one place.
func (m *Model) MayOverlap(a, b int) bool {
	_, found := slices.BinarySearchFunc(m.Overlapping, [2]int{min(a, b), max(a, b)}, ComparePairs)
	return found
}

// ComparePairs is the order of Model.Overlapping.
func ComparePairs(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }

// Clone returns a model whose lists can be changed without changing m. The two
// share their weights.
func (m *Model) Clone() *Model {
	c := *m
	c.Groups, c.Views, c.Stages = slices.Clone(m.Groups), slices.Clone(m.Views), slices.Clone(m.Stages)
	for i := range c.Stages {
		s := &c.Stages[i]
		s.Groups, s.Views = slices.Clone(s.Groups), slices.Clone(s.Views)
	}
	return &c
}

// WithStage returns a copy that has one more stage, in which every candidate scores alike
// and parts stay at their anchors.
func (m *Model) WithStage(layout candidate.Layout) *Model {
	c, s := m.Clone(), Stage{Layout: layout, Groups: make([]GroupWeights, len(m.Groups)), Views: make([]ViewWeights, len(m.Views))}
	for v, view := range m.Views {
		if !view.Reflected {
			s.Views[v].Presence = linear.Zero(1, layout.Len)
			s.BoundDeformations(s.Views[v].Presence)
		}
	}
	c.Stages = append(c.Stages, s)
	return c
}

// BoundDeformations keeps moving a part from ever being free.
func (s *Stage) BoundDeformations(presence linear.Map) {
	const least = 0.02 * linear.Unit // for a move to the end of its reach
	costs := presence.Weights[len(presence.Weights)-s.Layout.Deformations:]
	for i := range costs {
		costs[i] = min(costs[i], -least)
	}
}
