// Package extend is the [add.Extender] of HOG's proposer. A class that its group's templates
// do not find gets one of its own, the whitened mean of its windows, and the mirror image of
// that if it may be mirrored. Its own weights are the whitened mean of its crops.
package extend

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/add"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/hog/layout"
	"github.com/hierdet/hdet/detector/internal/hog/mine"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

type extender struct {
	model     *hog.Model
	jobs      int
	seed      uint64
	space     *layout.Space
	whiteners map[[2]int]*features.Whitener
}

// New returns the extender of a model that has its background.
func New(m *hog.Model, jobs int, seed uint64) add.Extender {
	return &extender{model: m.Clone(), jobs: jobs, seed: seed, whiteners: map[[2]int]*features.Whitener{}}
}

func (e *extender) Proposer() candidate.Proposer { return e.model }

func (e *extender) Study(items []*dataset.Item, class int, aspect float64) add.Study {
	return &study{extender: e, items: items, class: class, shape: e.shapeFor(aspect), byItem: make([][]example, len(items))}
}

// shapeFor returns a shape of about the given aspect, adding one if there is none.
func (e *extender) shapeFor(aspect float64) int {
	m, side := e.model, e.model.Shapes[0].Size()
	most := 2 * math.Log(float64(m.WidestGrid()-2)/side)
	aspect = stats.Clamp(aspect, -most, most)
	if s := hog.NearestShape(m.Shapes, aspect); hog.AspectIoU(m.Shapes[s].Aspect(), aspect) > tuning.shapeFit {
		return s
	}
	m.Shapes = append(m.Shapes, hog.NewShape(side, aspect))
	return len(m.Shapes) - 1
}

// discriminant returns the whitened mean of some windows.
func (e *extender) discriminant(windows [][]uint8, cols, rows int) (_ []float32, err error) {
	key := [2]int{cols, rows}
	if e.whiteners[key] == nil {
		if e.whiteners[key], err = e.model.Whitener(cols, rows); err != nil {
			return nil, err
		}
	}
	return e.whiteners[key].Template(e.model.MeanWindow(windows, cols*rows*e.model.Coarse.Channels())), nil
}

type study struct {
	*extender
	items        []*dataset.Item
	class, shape int
	byItem       [][]example
	// asymmetries holds each box's whitened warp less that of its mirror image.
	asymmetries kernel.Matrix
}

type example struct {
	box  imaging.Box
	warp []uint8
	// crops and windows are jittered copies, as they are and in a mirror.
	crops, windows [2][][]uint8
}

func (s *study) Look(_ context.Context, item int, seen add.Seen, examples []add.Example) error {
	m, picture := s.model, seen.Picture
	warper, placer := hog.NewCropper(m.Warp()), mine.NewPlacer(m)
	for _, e := range examples {
		own := example{box: e.Box, warp: warper.New(picture, e.Box), crops: e.Features}
		for side := range own.windows {
			own.windows[side] = wire.Each(e.Jittered, func(box imaging.Box) []uint8 { return placer.Centred(picture, s.shape, box, side) })
		}
		for v, t := range m.Templates {
			e.Opinions[v] = add.Opinion{Unsuited: !m.Shapes[t.Shape].Suits(e.Box), Untrained: len(t.Place.Bias) == 0}
		}
		s.byItem[item] = append(s.byItem[item], own)
	}
	return nil
}

func (s *study) Summary() (tree.Summary, error) {
	if s.space == nil {
		space, err := layout.NewSpace(s.model)
		if err != nil {
			return tree.Summary{}, err
		}
		s.space = &space
	}
	examples := slices.Concat(s.byItem...)
	warps := wire.Each(examples, func(e example) []uint8 { return e.warp })
	s.asymmetries = s.space.Asymmetries(warps)
	return s.space.Summarise(stats.AtMost(warps, tree.MostDescriptors), wire.Each(examples, func(e example) imaging.Box { return e.box })), nil
}

func (s *study) Join(ctx context.Context, p add.Place) (add.Own, error) {
	m, examples := s.model, slices.Concat(s.byItem...)
	sizes := wire.Each(examples, func(e example) float64 { return candidate.Size(e.box) })
	for v := range m.Templates {
		if t := &m.Templates[v]; t.Group == p.Group {
			t.MinSize, t.MaxSize = min(t.MinSize, slices.Min(sizes)/layout.SizeStep), max(t.MaxSize, slices.Max(sizes)*layout.SizeStep)
		}
	}
	for k, stage := range m.Stages {
		if len(stage.Anchors) == p.Group && stage.Parts.Count > 0 { // a new group's parts have no weights, so any anchors do
			m.Stages[k].Anchors = append(slices.Clone(stage.Anchors), stage.Anchors[0])
		}
	}
	if p.Found {
		return add.Own{}, nil
	}
	sides := make([]int, len(examples))
	if p.Mirrored {
		sides = layout.Sides(s.asymmetries, layout.FacingAxis(s.asymmetries, rand.New(rand.NewPCG(s.seed, 0))))
	}
	template, own, err := s.sketch(examples, sides, sizes)
	if err != nil {
		return add.Own{}, err
	}
	template.Group = p.Group
	templates := []hog.Template{template}
	if p.Mirrored {
		template.Reflected, template.Filter = true, m.Mirror(s.shape, template.Filter)
		templates = append(templates, template)
	}
	alarms, err := s.falseAlarms(ctx, templates)
	if err != nil {
		return add.Own{}, err
	}
	standardise(own, alarms)
	weighSizes(own, m.Crop, sizes, alarms)
	if lender := p.Lender(sides); p.Mirrored && lender != candidate.NoView && m.Templates[lender].Reflected {
		templates[0].Filter, templates[1].Filter = templates[1].Filter, templates[0].Filter
		cells := own.Weights[:m.Crop.Cells()]
		m.Crop.Spec.MirrorFloats(cells, cells, m.Crop.Side, m.Crop.Side)
	}
	m.Templates = append(m.Templates, templates...)
	return add.Own{Weights: own}, nil
}

// sketch returns the template and the crop's weights that some examples give by themselves,
// each from the given side.
func (s *study) sketch(examples []example, sides []int, sizes []float64) (t hog.Template, own linear.Map, err error) {
	m, shape := s.model, s.model.Shapes[s.shape]
	var windows, crops [][]uint8
	for i, e := range examples {
		windows, crops = append(windows, e.windows[sides[i]]...), append(crops, e.crops[sides[i]]...)
	}
	t = hog.Template{Shape: s.shape, MinSize: math.Inf(1), Filter: linear.Map{Bias: []float32{0}}}
	if t.Filter.Weights, err = s.discriminant(windows, shape.Cols, shape.Rows); err != nil {
		return t, own, err
	}
	for _, other := range m.Templates {
		t.MinSize, t.MaxSize = min(t.MinSize, other.MinSize), max(t.MaxSize, other.MaxSize)
	}
	margin, low, high := layout.SizeMargin(len(sizes)), slices.Min(sizes), slices.Max(sizes)
	t.MinSize, t.MaxSize = min(max(t.MinSize, low/margin), low), max(min(t.MaxSize, high*margin), high*layout.LargestFactor)
	cells, err := s.discriminant(crops, m.Crop.Side, m.Crop.Side)
	own = linear.Zero(1, m.Crop.Len())
	copy(own.Weights, cells)
	return t, own, err
}
