package network

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
)

// Draw pictures where in a class's box the cells lie that look most like it: the brighter, the
// better. A model holds no pixels of its photos, so it can show no more.
func (m *Model) Draw(class int, _ candidate.Weights) [][]*imaging.Image {
	const side = 120 // pixels
	t := m.Templates[class]
	picture := imaging.New(int(side*math.Exp(t.Aspect/2)), int(side*math.Exp(-t.Aspect/2)), 3)
	low, high := slices.Min(t.Heat), slices.Max(t.Heat)
	for i := range picture.Width * picture.Height {
		place := i/picture.Width*HeatSide/picture.Height*HeatSide + i%picture.Width*HeatSide/picture.Width
		heat := (t.Heat[place] - low) / max(high-low, 1e-6)
		for plane := range picture.Channels { // from black through red and yellow to white
			picture.Plane(plane)[i] = uint8(255 * stats.Clamp(2.6*heat-float32(plane)+0.15, 0, 1))
		}
	}
	return [][]*imaging.Image{{picture}}
}
