// Package network is the proposer on the cells of a frozen pretrained network.
//
// A class-blind head gives boxes, each with a quality and an objectness; see [boxhead]. A box is
// described by the means of its cells: over the whole of it at four depths, and at the last depth
// over its upper and lower parts and over the ring around it. Where it pays, the HOG and colour
// of its crop follow, which see the fine detail that the network misses.
//
// Each class has a view, whose template is the mean of its boxes' descriptors: the cells that
// the head takes to belong to the box, less some of the ring, whitened. A box is a
// candidate of the classes whose templates are nearest to it by cosine. That alone is a
// classifier, and is all that a class added from a few boxes has.
package network

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/internal/backbone"
)

// Model is a trained [candidate.Proposer].
type Model struct {
	*Backbone
	// Cells is the number that a photo is divided into, whatever its size.
	Cells int
	// Head is nil until it is trained.
	Head *boxhead.Head
	// Memo is that of the head during training, or nil.
	Memo *boxhead.Memo
	Space
	// Templates has that of each class, which is also the number of its view and of its group.
	Templates []Template
	Matching  Matching
	// Crop has a Side of 0 if no HOG follows the cells.
	Crop hog.Crop
}

// Template is what a class looks like.
type Template struct {
	// Mean is that of Boxes descriptors. An uncertain one counts as a part of a box.
	Mean  []float32
	Boxes float64
	// Added is nil unless the class has no weights, so that the template alone finds it.
	Added *Added
	// Correction is what a user's answers to its matches have taught.
	Correction Correction
	// Aspect is the logarithm of its usual box's width over its height, and Heat holds, for
	// HeatSide x HeatSide places in that box, how much the cell there looks like the class.
	Aspect float64
	Heat   []float32
}

// Added is what a class that has no weights knows beside its mean.
type Added struct {
	// Lent is what the prior adds to the mean.
	Lent []float32
	// Origin is what all boxes in its photos have in common, as far as those are unlike the model's
	// own. Unless it is taken away, everything on a steel plate looks like a scratch.
	Origin []float32
	// Shift raises the logarithm of the objectness there, if the head thinks little of its boxes.
	Shift float64
}

// Views is part of [candidate.Proposer].
func (m *Model) Views() candidate.Views {
	views := make(candidate.Views, len(m.Templates))
	for v := range views {
		views[v].Group = v
	}
	return views
}

// Layouts is part of [candidate.Proposer].
func (m *Model) Layouts() []candidate.Layout {
	const blockLen = 16
	n := m.PooledLen() + 2*candidate.RampSteps
	if m.Crop.Side > 0 {
		n += m.Crop.Cells()
	}
	return []candidate.Layout{{Len: n, Common: n, Blocks: n / blockLen, BlockLen: blockLen, Cost: tuning.cost, Separate: true, Trust: tuning.trust, Soft: tuning.soft}}
}

// Clone returns a model whose templates can be changed without changing m.
func (m *Model) Clone() *Model {
	c := *m
	c.Templates = slices.Clone(m.Templates)
	return &c
}

// Validate is part of [candidate.Proposer].
func (m *Model) Validate(int) error {
	const mostCropSide = 64
	switch {
	case m.Cells < 1 || m.Cells > backbone.MaxCells:
		return fmt.Errorf("%d cells a photo are out of range", m.Cells)
	case m.Head == nil || m.Head.Channels() != m.Channels || len(m.Centre) == 0 || len(m.Templates) == 0:
		return errors.New("its head or its templates are missing")
	case m.Crop.Side != 0 && (m.Crop.Spec.Validate() != nil || m.Crop.Side < 3 || m.Crop.Side > mostCropSide):
		return errors.New("its crop is out of range")
	case slices.ContainsFunc(m.Templates, func(t Template) bool { return t.Boxes < 1 || max(t.Aspect, -t.Aspect) > 2 }):
		return errors.New("a template is out of range")
	}
	return nil
}
