package features

import (
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// GlyphSide is the number of pixels across a cell drawn by [Spec.Draw].
const GlyphSide = 15

// Draw pictures the positive weights of a template of cols x rows cells. Each cell
// shows strokes along the edges that it favours, on a tint of the hues that it does.
func (s Spec) Draw(template []float32, cols, rows int) *imaging.Image {
	const half = kernel.Orientations / 2
	hues := [6][3]float64{{1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1}, {1, 0, 1}}
	strokes, tints := make([][half]float64, cols*rows), make([][3]float64, cols*rows)
	largest := 1e-20
	for i := range strokes {
		cell := template[i*s.Channels():]
		for o := range half {
			strokes[i][o] = max(0, float64(cell[kernel.Orientations+o]+max(cell[o], cell[o+half])))
			largest = max(largest, strokes[i][o])
		}
		for h := 0; s.Colour && h < len(hues); h++ {
			for c := range 3 {
				tints[i][c] += hues[h][c] * max(0, float64(cell[colourChannel+h]))
			}
		}
	}
	m := imaging.New(cols*GlyphSide, rows*GlyphSide, 3)
	for p := range m.Width * m.Height {
		x, y := p%m.Width, p/m.Width
		i, u, v := y/GlyphSide*cols+x/GlyphSide, float64(x%GlyphSide-GlyphSide/2), float64(y%GlyphSide-GlyphSide/2)
		ink := 0.0
		for o, weight := range strokes[i] {
			// An edge runs across its gradient.
			sin, cos := math.Sincos(float64(o) * math.Pi / half)
			ink = max(ink, weight/largest*max(0, 1-math.Abs(u*cos+v*sin)))
		}
		for c := range 3 {
			tint := min(0.6, 0.8*tints[i][c]/largest)
			m.Plane(c)[p] = uint8(255 * (tint + (1-tint)*ink))
		}
	}
	return m
}
