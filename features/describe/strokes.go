package describe

import (
	"math"
	"sync"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

const (
	strokeSide       = 40 // of the canvas
	strokeGrid       = 8
	strokeDirections = 8
)

func (s *Describer) ink(box imaging.Box, side int) canvas {
	c := s.paint(box, side, 1)
	if s.descriptor.DarkInk {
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

// strokeWeights spreads a row or a column of the canvas over the grid.
var strokeWeights = sync.OnceValue(func() kernel.Matrix {
	const pitch = float64(strokeSide) / strokeGrid
	weights := kernel.NewMatrix(strokeGrid, strokeSide)
	for i := range weights.Data {
		gap := (float64(i%strokeSide) + 0.5 - (float64(i/strokeSide)+0.5)*pitch) / (0.55 * pitch)
		weights.Data[i] = float32(math.Exp(-gap * gap / 2))
	}
	return weights
})

// strokes shares each gradient between its two nearest directions, and blurs each
// direction's plane down to the grid.
func (s *Describer) strokes(dst []float32) []float32 {
	const n = strokeSide
	pix := s.ink(s.inkBox(), n).pix
	planes := kernel.Matrix{Rows: n, Cols: strokeDirections * n, Stride: strokeDirections * n, Data: blank(&s.windows, n*n*strokeDirections)}
	for y := 1; y < n-1; y++ {
		above, row, below := pix[(y-1)*n:], pix[y*n:], pix[(y+1)*n:]
		for x := 1; x < n-1; x++ {
			dx := above[x+1] + 2*row[x+1] + below[x+1] - above[x-1] - 2*row[x-1] - below[x-1]
			dy := below[x-1] + 2*below[x] + below[x+1] - above[x-1] - 2*above[x] - above[x+1]
			if length := sqrt(dx*dx + dy*dy); length > 1e-3 {
				turn := float32(math.Atan2(float64(dy), float64(dx))/(2*math.Pi)+1) * strokeDirections
				bin, next := int(turn), turn-float32(int(turn))
				planes.Row(y)[bin%strokeDirections*n+x] += length * (1 - next)
				planes.Row(y)[(bin+1)%strokeDirections*n+x] += length * next
			}
		}
	}
	rows := matrix(&s.responses, strokeGrid, planes.Cols)
	kernel.Gemm(false, false, 1, strokeWeights(), planes, 0, rows)
	dst, cells := extend(dst, strokeGrid*strokeDirections*strokeGrid)
	out := kernel.Matrix{Rows: strokeGrid * strokeDirections, Cols: strokeGrid, Stride: strokeGrid, Data: cells}
	kernel.Gemm(false, true, 1, kernel.Matrix{Rows: out.Rows, Cols: n, Stride: n, Data: rows.Data}, strokeWeights(), 0, out)
	root(cells)
	linear.UnitRows(kernel.Matrix{Rows: 1, Cols: len(cells), Stride: len(cells), Data: cells})
	return dst
}
