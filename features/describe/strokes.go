package describe

import (
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

const (
	strokeSide       = 36 // of the canvas
	strokeDirections = 8
)

func (s *Describer) ink(box imaging.Box, side int) canvas {
	c := s.paint(box, side, 1)
	if s.descriptor.recipe.DarkInk {
		invert(c.pix)
	}
	return c
}

// inkBox is centred on the ink, and reaches a fixed number of its standard deviations
// each way. A narrow drawing is widened only in part, so that it stays narrow.
func (s *Describer) inkBox() imaging.Box {
	const reach, side = 2.4, 48
	bounds := s.picture.Image().Bounds()
	var mass, x, y, xx, yy float64
	for i, v := range s.ink(bounds, side).pix {
		if v > 0.1 {
			w, px, py := float64(v), (float64(i%side)+0.5)*bounds.W/side, (float64(i/side)+0.5)*bounds.H/side
			mass, x, y, xx, yy = mass+w, x+w*px, y+w*py, xx+w*px*px, yy+w*py*py
		}
	}
	if mass == 0 {
		return bounds
	}
	x, y = x/mass, y/mass
	w, h := math.Sqrt(max(xx/mass-x*x, 1)), math.Sqrt(max(yy/mass-y*y, 1))
	larger := max(w, h)
	soften := func(v float64) float64 { return 2 * reach * larger * math.Pow(v/larger, 0.6) }
	return imaging.Centred(x, y, soften(w), soften(h))
}

// blur returns the weights that spread a row or a column of the canvas over a grid.
func blur(grid int, width float64) kernel.Matrix {
	pitch, weights := strokeSide/float64(grid), kernel.NewMatrix(grid, strokeSide)
	for i := range weights.Data {
		gap := (float64(i%strokeSide) + 0.5 - (float64(i/strokeSide)+0.5)*pitch) / (width * pitch)
		if math.Abs(gap) < 5 {
			weights.Data[i] = float32(math.Exp(-gap * gap / 2))
		}
	}
	return weights
}

var coarseBlur, fineBlur = blur(8, 0.7), blur(12, 0.55)

// directions shares each gradient between its two nearest directions, and blurs each
// direction's plane down to a grid.
func (s *Describer) directions(weights kernel.Matrix) canvas {
	const n = strokeSide
	pix := s.ink(s.inkBox(), n).pix
	planes := kernel.Matrix{Rows: strokeDirections * n, Cols: n, Stride: n, Data: blank(&s.windows, strokeDirections*n*n)}
	for y := 1; y < n-1; y++ {
		above, row, below := pix[(y-1)*n:], pix[y*n:], pix[(y+1)*n:]
		for x := 1; x < n-1; x++ {
			dx := above[x+1] + 2*row[x+1] + below[x+1] - above[x-1] - 2*row[x-1] - below[x-1]
			dy := below[x-1] + 2*below[x] + below[x+1] - above[x-1] - 2*above[x] - above[x+1]
			if length := sqrt(dx*dx + dy*dy); length > 1e-3 {
				turn := float32(math.Atan2(float64(dy), float64(dx))/(2*math.Pi)+1) * strokeDirections
				bin, next := int(turn), turn-float32(int(turn))
				planes.Row(bin%strokeDirections*n + y)[x] += length * (1 - next)
				planes.Row((bin+1)%strokeDirections*n + y)[x] += length * next
			}
		}
	}
	narrow, grid := s.respond(planes, weights), weights.Rows
	c := canvas{grid, strokeDirections, blank(&s.planes, strokeDirections*grid*grid)}
	for d := range strokeDirections {
		kernel.Gemm(false, false, 1, weights, narrow.Slice(d*n, (d+1)*n, 0, grid), 0, kernel.Matrix{Rows: grid, Cols: grid, Stride: grid, Data: c.plane(d)})
	}
	return c
}

func (s *Describer) strokes(dst []float32) []float32 {
	cells := s.directions(coarseBlur).pix
	for i, v := range cells {
		cells[i] = sqrt(sqrt(v)) * sqrt(sqrt(sqrt(v))) // the power 3/8
	}
	unit(cells)
	return append(dst, cells...)
}

func unit(x []float32) {
	linear.UnitRows(kernel.Matrix{Rows: 1, Cols: len(x), Stride: len(x), Data: x})
}

const strokePatchSide = 3

// strokePatches cuts the map of directions into patches of about one length.
func (s *Describer) strokePatches() (patches kernel.Matrix, across int) {
	c := s.directions(fineBlur)
	root(c.pix)
	patches, across = s.cut(c, strokePatchSide, 1)
	usual := kernel.Dot(patches.Data, patches.Data)/float32(patches.Rows) + 1e-6
	for i := range patches.Rows {
		row := patches.Row(i)
		linear.Scale(row, sqrt(float32(len(row))/(kernel.Dot(row, row)+usual/4)))
	}
	return patches, across
}

// curves are the patch features of a drawing, which answer to bends, ends and crossings.
func (s *Describer) curves(dst []float32) []float32 {
	const grid, floor = 4, 0.6
	patches, across := s.strokePatches()
	responses, start := s.respond(patches, s.descriptor.dictionary), len(dst)
	for i, v := range responses.Data {
		responses.Data[i] = max(v-floor, 0)
	}
	dst = pool(dst, responses, across, grid)
	unit(dst[start:])
	return dst
}
