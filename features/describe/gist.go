package describe

import (
	"math"
	"sync"

	"github.com/hierdet/hdet/internal/kernel"
)

const gaborSide, gaborAngles = 7, 8

// gabors holds an even filter for each angle, then an odd one. Their wavelength is
// four pixels, and they ignore brightness.
var gabors = sync.OnceValue(func() kernel.Matrix {
	const wavelength, sigma = 4, 1.8
	filters := kernel.NewMatrix(2*gaborAngles, gaborSide*gaborSide)
	for f := range filters.Rows {
		sin, cos := math.Sincos(math.Pi * float64(f%gaborAngles) / gaborAngles)
		row, envelope := filters.Row(f), make([]float32, filters.Cols)
		var sum, mass float32
		for i := range row {
			x, y := float64(i%gaborSide-gaborSide/2), float64(i/gaborSide-gaborSide/2)
			envelope[i] = float32(math.Exp(-(x*x + y*y) / (2 * sigma * sigma)))
			row[i] = envelope[i] * float32(math.Cos(2*math.Pi*(x*cos+y*sin)/wavelength-float64(f/gaborAngles)*math.Pi/2))
			sum, mass = sum+row[i], mass+envelope[i]
		}
		kernel.Axpy(row, -sum/mass, envelope)
	}
	return filters
})

// gist runs the same filters on four sizes of the picture. Each window's energies are
// divided by their own strength, in part, which evens out contrast.
func (s *Describer) gist(dst []float32) []float32 {
	const scales, grid = 4, 4
	finest := float64(max(s.descriptor.recipe.Side, 40))
	for scale := range scales {
		side := int(finest * math.Pow(16/finest, float64(scale)/(scales-1)))
		windows, across := s.cut(s.whole(side, 1), gaborSide, max(1, side/30))
		energies := s.respond(windows, gabors())
		for i := range energies.Rows {
			row := energies.Row(i)
			gain := 1 / (0.5 + sqrt(kernel.Dot(row, row)/gaborAngles))
			for a := range gaborAngles {
				row[a] = gain * sqrt(row[a]*row[a]+row[gaborAngles+a]*row[gaborAngles+a])
			}
		}
		dst = pool(dst, energies.Slice(0, energies.Rows, 0, gaborAngles), across, grid)
	}
	return dst
}
