package hog

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// Draw pictures each view of a group but the reflected ones: its root template, then the weights
// of its crop, then its parts at their anchors if it has any. The last two are stretched
// from their square grids to the view's shape.
func (m *Model) Draw(group int, weights candidate.Weights) [][]*imaging.Image {
	var views [][]*imaging.Image
	for v, view := range m.Templates {
		if view.Group != group || view.Reflected {
			continue
		}
		shape := m.Shapes[view.Shape]
		stretch := func(square *imaging.Image) *imaging.Image {
			factor, side := math.Sqrt(shape.Width/shape.Height), float64(square.Width)
			return imaging.Resize(square, int(side*factor), int(side/factor))
		}
		pictures := []*imaging.Image{
			m.Coarse.Draw(view.Filter.Weights, shape.Cols, shape.Rows),
			stretch(m.Crop.Spec.Draw(weights(0, v).Weights, m.Crop.Side, m.Crop.Side)),
		}
		last := len(m.Stages) - 1
		if s, w := &m.Stages[last], weights(last, v).Weights; s.Parts.Count > 0 && w != nil {
			pictures = append(pictures, stretch(s.Parts.draw(w[m.partsStart(last):], s.Anchors[group])))
		}
		views = append(views, pictures)
	}
	return views
}

func (p Parts) draw(weights []float32, anchors [][2]int) *imaging.Image {
	across, channels := p.Across(), p.Spec.Channels()
	grid := make([]float32, across*across*channels)
	for k, part := range slices.Collect(slices.Chunk(weights[:p.Count*p.PartLen()], p.PartLen())) {
		for i, w := range part {
			cell := i / channels
			at := ((anchors[k][1]+cell/p.Side)*across+anchors[k][0]+cell%p.Side)*channels + i%channels
			grid[at] = max(grid[at], w)
		}
	}
	picture := p.Spec.Draw(grid, across, across)
	side := p.Side * features.GlyphSide
	for k, a := range anchors {
		x, y, c := a[0]*features.GlyphSide, a[1]*features.GlyphSide, imaging.Colour(k)
		for i := range side {
			for _, at := range [][2]int{{x + i, y}, {x + i, y + side - 1}, {x, y + i}, {x + side - 1, y + i}} {
				for plane, value := range []uint8{c.R, c.G, c.B} {
					picture.Plane(plane)[at[1]*picture.Width+at[0]] = value
				}
			}
		}
	}
	return picture
}
