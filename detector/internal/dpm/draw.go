package dpm

import (
	"image"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// Draw pictures each component of a class: its root, and then its parts at their anchors.
func (m *Model) Draw(class int) [][]*imaging.Image {
	var pictures [][]*imaging.Image
	for _, c := range m.Mixtures[class].Components {
		views := []*imaging.Image{cellSpec.Draw(c.Root.Weights, c.Root.Cols, c.Root.Rows)}
		if len(c.Parts) > 0 {
			views = append(views, c.drawParts())
		}
		pictures = append(pictures, views)
	}
	return pictures
}

func (c *Component) drawParts() *imaging.Image {
	const side, ground, frame = features.GlyphSide, 40, 160
	area := image.Rect(0, 0, 2*c.Root.Cols, 2*c.Root.Rows)
	for _, p := range c.Parts {
		area = area.Union(image.Rect(p.X, p.Y, p.X+p.Cols, p.Y+p.Rows))
	}
	m := imaging.New(area.Dx()*side, area.Dy()*side, 3)
	for i := range m.Pix {
		m.Pix[i] = ground
	}
	for _, p := range c.Parts {
		glyphs, corner := cellSpec.Draw(p.Weights, p.Cols, p.Rows), image.Pt(p.X, p.Y).Sub(area.Min).Mul(side)
		for channel := range m.Channels {
			for i, v := range glyphs.Plane(channel) {
				x, y := i%glyphs.Width, i/glyphs.Width
				if x == 0 || y == 0 || x == glyphs.Width-1 || y == glyphs.Height-1 {
					v = frame
				}
				m.Plane(channel)[(corner.Y+y)*m.Width+corner.X+x] = v
			}
		}
	}
	return m
}
