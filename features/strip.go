package features

import (
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// strip computes the features of a column of cells, at most kernel.StripCells wide,
// from top to bottom. It keeps three rows of cells, so its work stays in the cache.
type strip struct {
	votes      kernel.Votes
	gradients  kernel.Gradients
	histograms [3]kernel.Histograms
	means      [3]kernel.Means
	channels   [maxChannels]kernel.Lanes

	spec    Spec
	weights [kernel.MaxCell][kernel.MaxCell][4]float32 // by a pixel's row and column in its patch

	image         *imaging.Image
	x, y          int // the first pixel of the next row of patches
	cells         int // outputs in a row
	width, height int // the pixels that vote are those strictly within this frame
	row           int // rows of patches done
}

func (s *strip) init(spec Spec) {
	s.spec = spec
	for y := range spec.Cell {
		for x := range spec.Cell {
			right, down := (float32(x)+0.5)/float32(spec.Cell), (float32(y)+0.5)/float32(spec.Cell)
			s.weights[y][x] = [4]float32{(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down}
		}
	}
}

// start begins a strip, cells wide, whose first cell starts at pixel (x, y) of m.
// Only pixels inside the border of a width x height frame vote. If the frame is larger
// than m, the last gradients that m has are repeated.
func (s *strip) start(m *imaging.Image, x, y, cells, width, height int) {
	margin := s.spec.Cell + s.spec.Cell/2
	s.image, s.x, s.y, s.cells, s.width, s.height, s.row = m, x-margin, y-margin, cells, width, height, 0
	// The votes need no clearing: what the last strip left is gone after one row of patches.
	clear(s.gradients.Magnitude[:])
	for range 3 {
		s.advance()
	}
}

// next returns the channels of the next row of cells, valid until the next call.
func (s *strip) next() []kernel.Lanes {
	s.advance()
	above, row, below := s.row%3, (s.row+1)%3, (s.row+2)%3
	hog := (*[kernel.HOGChannels]kernel.Lanes)(s.channels[:])
	kernel.Normalise(hog, &s.histograms[above], &s.histograms[row], &s.histograms[below], s.cells)
	if s.spec.Colour {
		colour := (*[kernel.ColourChannels]kernel.Lanes)(s.channels[colourChannel:])
		kernel.Colours(colour, &s.means[above], &s.means[row], &s.means[below], s.cells)
	}
	return s.channels[:s.spec.Channels()]
}

// advance bins one row of patches, which completes the row of cells above its middle.
func (s *strip) advance() {
	m, cell, patches := s.image, s.spec.Cell, s.cells+3
	first, end := max(s.x, 1), min(s.x+patches*cell, s.width-1)
	known := min(end, m.Width-1)
	for i := range cell {
		y := s.y + i
		if y < 1 || y >= s.height-1 {
			continue
		}
		above := min(y, m.Height-2) - 1
		s.gradients.Compute(first-s.x, known-first, m.Pix[above*m.Width+first:], m.Width, m.Width*m.Height, m.Channels)
		s.gradients.Repeat(known-s.x, end-s.x)
		s.votes.Add(&s.gradients, s.weights[i][:cell], patches)
	}
	s.votes.Collect(&s.histograms[s.row%3], patches)
	if s.spec.Colour && s.row > 0 {
		s.average(&s.means[s.row%3], s.x+cell/2, s.y-cell/2)
	}
	s.y, s.row = s.y+cell, s.row+1
}

// average takes the mean colours of the row of cells that starts at pixel (x, y).
func (s *strip) average(means *kernel.Means, x, y int) {
	m, cell, n := s.image, s.spec.Cell, s.cells+2
	whole := min(n, (m.Width-x)/cell)
	if y+cell > m.Height {
		whole = 0
	}
	for c := range means {
		if c >= m.Channels {
			means[c] = means[0]
			continue
		}
		plane, out := m.Plane(c), means[c][1:1+n]
		kernel.CellMeans(out[:whole], plane[y*m.Width+x:], m.Width, cell)
		for i := whole; i < n; i++ { // cells that the image ends in repeat its edge
			sum := 0
			for v := y; v < y+cell; v++ {
				for u := x + i*cell; u < x+(i+1)*cell; u++ {
					sum += int(plane[min(v, m.Height-1)*m.Width+min(u, m.Width-1)])
				}
			}
			out[i] = float32(sum) / float32(cell*cell)
		}
	}
}
