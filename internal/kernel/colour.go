package kernel

import "math"

const (
	// ColourChannels is the number of channels that [Colours] writes.
	ColourChannels = 8

	colourRange = 0.4 // the largest value of a colour channel
	colourFloor = 24  // grey levels added to denominators, so that noise in the dark has no colour
)

// Means holds the mean red, green and blue of one row of cells, indexed as [Histograms].
type Means [3]Lanes

// CellMeans sets each dst[i] to the mean of the cell x cell bytes whose first is
// pix[i*cell]. cell is 4 or 8.
func CellMeans(dst []float32, pix []uint8, stride, cell int) {
	if len(dst) == 0 {
		return
	}
	if stride < 0 || (cell != 4 && cell != 8) {
		panic("kernel: CellMeans: bad shape")
	}
	_ = pix[(cell-1)*stride+len(dst)*cell-1]
	cellMeans(dst, pix, stride, cell)
}

func cellMeansGo(dst []float32, pix []uint8, stride, cell int) {
	for i := range dst {
		sum := 0
		for y := range cell {
			for _, v := range pix[y*stride+i*cell:][:cell] {
				sum += int(v)
			}
		}
		dst[i] = float32(sum) / float32(cell*cell)
	}
}

// Colours writes the colour channels of n outputs of row, given its neighbours.
// Package features defines them.
func Colours(dst *[ColourChannels]Lanes, above, row, below *Means, n int) {
	checkCells(n)
	colours(dst, above, row, below, roundUp(n, 8))
}

func coloursGo(dst *[ColourChannels]Lanes, above, row, below *Means, n int) {
	for x := range n {
		r, g, b := row[0][x+2], row[1][x+2], row[2][x+2]
		top := max(r, g, b)
		chroma := top - min(r, g, b)
		// These six sum to the chroma, and at most two are positive.
		hues := [6]float32{r - max(g, b), min(r, g) - b, g - max(r, b), min(g, b) - r, b - max(r, g), min(r, b) - g}
		scale := colourRange / float32(math.Sqrt(float64(chroma*(top+colourFloor)+hogEpsilon)))
		for c, hue := range hues {
			dst[c][x] = max(hue, 0) * scale
		}
		var around float32
		for _, m := range [3]*Means{above, row, below} {
			for c := range m {
				around += m[c][x+1] + m[c][x+2] + m[c][x+3]
			}
		}
		own := (r + g + b) * (1.0 / 3)
		around *= 1.0 / 27
		dst[6][x] = min(colourRange, own*(colourRange/255))
		dst[7][x] = max(0, min(colourRange, colourRange/2+colourRange/2*(own-around)/(around+colourFloor)))
	}
}
