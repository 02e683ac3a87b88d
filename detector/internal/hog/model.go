// Package hog is the proposer on histograms of oriented gradients, after Felzenszwalb,
// Girshick, McAllester and Ramanan.
//
// The scan slides one coarse root template for each view of each group over a feature
// pyramid, so its cost grows with the groups and not with the classes. Each peak is moved
// onto its object by a linear regression, and is a candidate. The first stage describes it
// by its crop: the box warped to a fine square grid, the same for all classes.
//
// A model with parts has a second stage. It adds a grid twice as fine, on which each part
// takes the place near its anchor where its score, less the cost of moving there, is
// highest, and a coarse grid over the box's surroundings.
//
// Level l of the pyramid has cells of 2^(l/LevelsPerOctave) pixels. An object's
// size is the square root of its box's area.
package hog

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/linear"
)

// Model is a trained [candidate.Proposer]. Nothing changes it once it is in use.
type Model struct {
	// Coarse describes the cells of the pyramid.
	Coarse          features.Spec
	LevelsPerOctave int
	// Diagonal is that of a typical training photo, in pixels.
	Diagonal  float64
	Crop      Crop
	Shapes    []Shape
	Templates []Template // one for each view
	Stages    []Stage
	// Background whitens the windows of new classes. It is nil in a compact model.
	Background *features.Background
}

// Stage tells what follows the crop in a stage's features: the surround, and then the parts.
type Stage struct {
	Surround Surround
	Parts    Parts
	// Anchors holds, by group, the top left cell of each part at rest.
	Anchors [][][2]int
}

// Template is the root filter of a view.
type Template struct {
	candidate.View
	Shape int
	// MinSize and MaxSize bound the objects looked for in a typical photo.
	MinSize, MaxSize float64
	// Threshold is the lowest score of a candidate, and Limit the most peaks kept in a typical photo.
	Threshold float32
	Limit     int
	// Filter scores a window, and Place moves it onto the object.
	Filter, Place linear.Map
}

// Views is part of [candidate.Proposer].
func (m *Model) Views() candidate.Views {
	views := make(candidate.Views, len(m.Templates))
	for v := range views {
		views[v] = m.Templates[v].View
	}
	return views
}

// Layouts is part of [candidate.Proposer].
func (m *Model) Layouts() []candidate.Layout {
	// Parts add four times the features, each as large, so an error may cost less.
	const cropCost, partsCost = 0.007, 0.002
	layouts := make([]candidate.Layout, len(m.Stages))
	for k, s := range m.Stages {
		layouts[k] = candidate.Layout{
			Len: m.partsStart(k) + s.Parts.Len(), Common: m.Crop.Len(),
			Blocks: m.Crop.Side * m.Crop.Side, BlockLen: m.Crop.Spec.Channels(), Deformations: 2 * s.Parts.Count, Cost: cropCost,
		}
		if k > 0 {
			layouts[k].Cost = partsCost
		}
	}
	return layouts
}

func (m *Model) partsStart(stage int) int { return m.Crop.Len() + m.Stages[stage].Surround.Len() }

// Clone returns a model whose lists can be changed without changing m. The two
// share their weights.
func (m *Model) Clone() *Model {
	c := *m
	c.Shapes, c.Templates, c.Stages = slices.Clone(m.Shapes), slices.Clone(m.Templates), slices.Clone(m.Stages)
	return &c
}

// WarpSide counts the cells across a warped box: the small grid on which any two boxes
// can be compared, whatever their shapes.
const WarpSide = 8

// Warp returns the crop that warps boxes to that grid.
func (m *Model) Warp() Crop { return Crop{Spec: m.Coarse, Side: WarpSide, Unit: 1} }

// WidestGrid returns the most cells across anything that the background must whiten.
func (m *Model) WidestGrid() int {
	widest := max(WarpSide, m.Crop.Side)
	for _, s := range m.Shapes {
		widest = max(widest, s.Cols, s.Rows)
	}
	return widest
}

// Mirror returns the filter that scores a window's mirror image as the given one scores the window.
func (m *Model) Mirror(shape int, filter linear.Map) linear.Map {
	out := linear.Map{Weights: make([]float32, len(filter.Weights)), Bias: slices.Clone(filter.Bias)}
	m.Coarse.MirrorFloats(out.Weights, filter.Weights, m.Shapes[shape].Cols, m.Shapes[shape].Rows)
	return out
}

// Enlarge makes a model that was trained on reduced photos fit the originals.
func (m *Model) Enlarge(factor float64) {
	m.Diagonal *= factor
	m.Crop.Unit *= factor
	for v := range m.Templates {
		m.Templates[v].MinSize *= factor
		m.Templates[v].MaxSize *= factor
	}
}

// MinPitch is the smallest cell of any pyramid, in pixels. Enlarging a photo
// further finds nothing more.
const MinPitch = 2

// Pitch returns the side of a cell of the given level, in pixels.
func (m *Model) Pitch(level int) float64 {
	return math.Exp2(float64(level) / float64(m.LevelsPerOctave))
}

// Level returns the level whose cells are nearest to the given side.
func (m *Model) Level(pitch float64) int {
	return int(math.Round(math.Log2(max(pitch, MinPitch)) * float64(m.LevelsPerOctave)))
}

// WindowLen returns the number of features in a window of the given shape.
func (m *Model) WindowLen(shape int) int {
	return m.Shapes[shape].Cols * m.Shapes[shape].Rows * m.Coarse.Channels()
}
