// Package dpm runs deformable part models: the mixtures of stars of Felzenszwalb,
// Girshick, McAllester and Ramanan, with the geometry of voc-release5.
//
// A component has a root filter, and parts on the level whose cells are half as wide.
// With F(p) a filter's response at the window whose top left cell is p, it scores
//
//	bias + Root(p) + sum over parts of max over d of Part(2p + anchor + d) - cost(d)
//
// where each coordinate of the move d is at most [Reach] cells either way.
//
// Cell (x, y) of a level starts at pixel (x, y) times the level's pitch. A picture
// has round(size/pitch) cells a side, of which the outermost count as outside it.
// Every window that holds a cell inside the picture is scored.
//
// The exact scan computes all responses by Fourier tiles and maximises over moves by
// distance transforms.
//
// The cascade works on a sketch of the pyramid: 15 coordinates of each cell in a learned
// [Basis]. It scans the roots on five levels of each octave and takes their peaks. It adds
// one part at a time, over the 8x7 nearest moves, and drops a window as soon as its sum is
// too low. Each survivor then climbs to the best of its neighbours in place and in scale,
// by scores from the whole cells and over all moves. After suppression it climbs again.
//
// In both, a window that is left is scored once more, which also places its parts.
package dpm

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/kernel"
)

const (
	// Channels is the length of a cell's vector.
	Channels = kernel.BlockChannels
	// Reach is the most cells that a part moves along an axis.
	Reach = 4
	// MaxLevels is the most levels in an octave.
	MaxLevels = 32

	moves       = 2*Reach + 1
	maxRootSide = 64
	maxParts    = 64
	maxWeight   = 1e6 // keeps every sum finite
)

// cellSpec describes the features, apart from the size of a cell.
var cellSpec = features.Spec{Cell: 8}

// Model is a set of classes that share one pyramid. Nothing changes it once it is in use.
type Model struct {
	LevelsPerOctave int
	// Mixtures holds the model of each class.
	Mixtures []Mixture
	// Basis is nil if the model has no cascade.
	Basis *Basis
}

// Mixture is the model of one class: the best of its components.
type Mixture struct {
	// Pitch is the side of a root's smallest cell in pixels: 8 or 4.
	Pitch int
	// Floor is the least score that is ever reported.
	Floor float64
	// Slope and Intercept turn a score into log-odds.
	Slope, Intercept float64
	Components       []Component
}

// Component is one star. A mirror image is a component of its own.
type Component struct {
	Root Filter
	// Bias applies to roots in the first octave, in the second, and in all others.
	Bias  [3]float32
	Parts []Part
	// Regression, unless empty, moves the left, top, right and bottom edges of the
	// window. Each row weighs the x and y of the root's centre and of each part's, and
	// then 1. All are measured from the centre of what the picture shows of the window,
	// in units of its width or height.
	Regression [][]float64
	// Cascade, in a model with a basis, holds what the sum of the bias and the root must
	// exceed, and then the sum after each part.
	Cascade []float32
}

// Filter is a template in the layout and the units of package features.
type Filter struct {
	Cols, Rows int
	Weights    []float32
}

// Mirrored returns the filter that responds alike to the mirrored picture.
func (f Filter) Mirrored() Filter {
	f.Weights = slices.Clone(f.Weights)
	cellSpec.MirrorFloats(f.Weights, f.Weights, f.Cols, f.Rows)
	return f
}

// Part is a filter that may move.
type Part struct {
	Filter
	// X and Y are the anchor, in the part's cells from the root's corner.
	X, Y         int
	Across, Down Spring
}

// Spring is the cost of moving along one axis.
type Spring struct{ Quadratic, Linear float32 }

func (s Spring) cost(d int) float32 { return (s.Quadratic*float32(d) + s.Linear) * float32(d) }

func (p *Part) cost(dx, dy int) float32 { return p.Across.cost(dx) + p.Down.cost(dy) }

// Probability returns the chance that a detection with the given score is right.
func (m *Mixture) Probability(score float64) float64 {
	return 1 / (1 + math.Exp(-m.Slope*score-m.Intercept))
}

// Least returns the lowest score to report at a threshold on the probability.
func (m *Mixture) Least(probability float64) float32 {
	p := min(max(probability, 0), 1)
	return float32(max(m.Floor, (math.Log(p/(1-p))-m.Intercept)/m.Slope))
}

// Filters yields every filter.
func (m *Model) Filters() iter.Seq2[FilterID, *Filter] {
	return func(yield func(FilterID, *Filter) bool) {
		for i, mixture := range m.Mixtures {
			for j := range mixture.Components {
				c := &mixture.Components[j]
				ok := yield(FilterID{i, j, Root}, &c.Root)
				for k := range c.Parts {
					ok = ok && yield(FilterID{i, j, k}, &c.Parts[k].Filter)
				}
				if !ok {
					return
				}
			}
		}
	}
}

// FilterID names a filter of a model.
type FilterID struct{ Class, Component, Part int }

// Root is the Part of a root filter.
const Root = -1

// Validate checks everything that detection relies on.
func (m *Model) Validate(classes int) error {
	if m.LevelsPerOctave < 1 || m.LevelsPerOctave > MaxLevels {
		return fmt.Errorf("%d levels an octave are not between 1 and %d", m.LevelsPerOctave, MaxLevels)
	}
	if len(m.Mixtures) != classes || classes == 0 {
		return fmt.Errorf("it has %d part models for %d classes", len(m.Mixtures), classes)
	}
	for i := range m.Mixtures {
		if err := m.Mixtures[i].Validate(); err != nil {
			return fmt.Errorf("class %d: %w", i+1, err)
		}
		if m.Basis != nil && slices.ContainsFunc(m.Mixtures[i].Components, func(c Component) bool { return len(c.Cascade) != len(c.Parts)+1 }) {
			return fmt.Errorf("class %d: its cascade does not fit its parts", i+1)
		}
	}
	if m.Basis != nil {
		return m.Basis.validate()
	}
	return nil
}

// Validate checks one class's share of what detection relies on.
func (m *Mixture) Validate() error {
	switch {
	case m.Pitch != 4 && m.Pitch != 8:
		return fmt.Errorf("cells of %d pixels are not supported, only of 4 or 8", m.Pitch)
	case !moderate(m.Floor, m.Slope, m.Intercept) || m.Slope <= 0:
		return errors.New("its threshold or its scale of scores is out of range")
	case len(m.Components) == 0:
		return errors.New("it has no components")
	}
	for i := range m.Components {
		if err := m.Components[i].validate(); err != nil {
			return fmt.Errorf("component %d: %w", i+1, err)
		}
	}
	return nil
}

func (c *Component) validate() error {
	if err := c.Root.validate(maxRootSide); err != nil {
		return fmt.Errorf("the root: %w", err)
	}
	if len(c.Parts) > maxParts {
		return fmt.Errorf("%d parts exceed the limit of %d", len(c.Parts), maxParts)
	}
	for i, p := range c.Parts {
		if err := p.validate(kernel.BlockSide); err != nil {
			return fmt.Errorf("part %d: %w", i+1, err)
		}
		if min(p.X, p.Y) < -maxRootSide || max(p.X, p.Y) > 2*maxRootSide ||
			!moderate(p.Across.Quadratic, p.Across.Linear, p.Down.Quadratic, p.Down.Linear) {
			return fmt.Errorf("part %d: its anchor or its cost of moving is out of range", i+1)
		}
	}
	malformed := func(row []float64) bool { return len(row) != 2*len(c.Parts)+3 || !moderate(row...) }
	switch {
	case !moderate(c.Bias[:]...):
		return errors.New("its bias is out of range")
	case len(c.Regression) != 0 && len(c.Regression) != 4 || slices.ContainsFunc(c.Regression, malformed):
		return errors.New("its box regression does not fit its parts")
	}
	return nil
}

func (f *Filter) validate(side int) error {
	if min(f.Cols, f.Rows) < 1 || max(f.Cols, f.Rows) > side {
		return fmt.Errorf("%dx%d cells are outside the limit of %dx%d", f.Cols, f.Rows, side, side)
	}
	if len(f.Weights) != f.Cols*f.Rows*Channels || !moderate(f.Weights...) {
		return errors.New("its weights are missing or out of range")
	}
	return nil
}

func moderate[T float32 | float64](values ...T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !(v >= -maxWeight && v <= maxWeight) })
}
