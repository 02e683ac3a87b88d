package kernel

import "math"

// HOG is computed in vertical strips, row by row, with one vector lane for each
// cell. A patch is the square of pixels between the centres of four adjacent
// cells: its pixels vote for those four alone. In every Lanes of a strip, index i
// is the cell between patches i-1 and i. Index 0 is thus incomplete, index 1 and
// the last only serve to normalise, and output x is the cell at index x+2.
//
// Kernels work in groups of eight lanes, and leave finite but meaningless values
// in the rest of the last group.
const (
	StripPatches = 64               // patches across the widest strip
	StripCells   = StripPatches - 3 // its outputs
	MaxCell      = 8                // pixels across the largest cell

	Orientations = 18 // signed; bin o is centred on 20*o degrees from x towards y
	HOGChannels  = 31

	// An exactly vertical gradient lies halfway between two bins that mirroring
	// exchanges. It gets a bin of its own, later shared between the two.
	binDown, binUp = Orientations, Orientations + 1
	voteBins       = Orientations + 2

	voteStride = StripPatches + 2 // the excess keeps bins in different cache sets
	binBytes   = voteStride * 4 * 4

	hogClip    = 0.2
	hogEpsilon = 1e-4
	hogEnergy  = 0.2357
)

// Lanes holds one value for each cell across a strip, with room for shifted reads.
type Lanes [StripPatches + 8]float32

// Gradients holds the gradients of one row of pixels across a strip.
type Gradients struct {
	Magnitude [StripPatches * MaxCell]float32
	bin       [StripPatches * MaxCell]uint16 // times binBytes
}

// Votes gathers one row of patches. For each bin and patch it holds the votes for
// the upper left, upper right, lower left and lower right cell.
type Votes [voteBins][voteStride][4]float32

// Histograms holds one row of cells.
type Histograms struct {
	bins   [voteBins]Lanes
	energy Lanes // the squared length of the unsigned histogram
}

// Compute sets entries [at, at+n) from n adjacent pixels of an image with the
// given number of planes. pix[0] is the pixel above the first of them in the first
// plane. Each takes the central differences of the plane where they are longest.
func (g *Gradients) Compute(at, n int, pix []uint8, stride, planeSize, planes int) {
	if n == 0 {
		return
	}
	if stride < 1 || planeSize < 0 || planes < 1 {
		panic("kernel: Gradients: bad image shape")
	}
	_ = pix[(planes-1)*planeSize+2*stride+n-1]
	gradients(g.Magnitude[at:at+n], g.bin[at:at+n], pix, stride, planeSize, planes)
}

// Repeat copies entry at-1 over entries [at, end).
func (g *Gradients) Repeat(at, end int) {
	for i := at; i < end; i++ {
		g.Magnitude[i], g.bin[i] = g.Magnitude[at-1], g.bin[at-1]
	}
}

func gradientsGo(magnitude []float32, bin []uint16, pix []uint8, stride, planeSize, planes int) {
	for i := range magnitude {
		var dx, dy, best int32
		for p := range planes {
			at := p*planeSize + stride + i
			x, y := int32(pix[at+1])-int32(pix[at-1]), int32(pix[at+stride])-int32(pix[at-stride])
			if square := x*x + y*y; square > best {
				dx, dy, best = x, y, square
			}
		}
		magnitude[i], bin[i] = float32(math.Sqrt(float64(best))), uint16(orientation(dx, dy)*binBytes)
	}
}

func orientation(dx, dy int32) int32 {
	if dx == 0 {
		if dy < 0 {
			return binUp
		}
		return binDown
	}
	var bin int32
	run, rise := max(dx, -dx), max(dy, -dy)
	for _, edge := range &binEdges {
		bin -= (run*edge[0] - rise*edge[1]) >> 31
	}
	if dx < 0 {
		bin = Orientations/2 - bin
	}
	if dy < 0 && bin > 0 {
		bin = Orientations - bin
	}
	return bin
}

// slot returns where a patch lies in a bin of Votes. Patches i and i+4 share a
// vector, so that a group of eight is transposed without crossing its halves.
func slot(patch int) int {
	return patch&^7 + patch&3<<1 + patch&4>>2
}

// Add votes with one row of pixels across patches patches. The pixel in column i of
// its patch gives weights[i] times its magnitude to the four cells.
func (v *Votes) Add(g *Gradients, weights [][4]float32, patches int) {
	if len(weights) < 1 || len(weights) > MaxCell || patches < 1 || patches > StripPatches {
		panic("kernel: Votes: bad strip shape")
	}
	vote(v, g, weights, roundUp(patches, 8))
}

func voteGo(v *Votes, g *Gradients, weights [][4]float32, patches int) {
	for i, w := range weights {
		for patch := range patches {
			at := patch*len(weights) + i
			m, to := g.Magnitude[at], &v[g.bin[at]/binBytes][slot(patch)]
			to[0], to[1], to[2], to[3] = to[0]+m*w[0], to[1]+m*w[1], to[2]+m*w[2], to[3]+m*w[3]
		}
	}
}

// Collect ends a row of patches. It moves the finished upper cells into h, and
// makes the lower cells the upper ones of the next row.
func (v *Votes) Collect(h *Histograms, patches int) {
	if patches < 1 || patches > StripPatches {
		panic("kernel: Votes: bad strip shape")
	}
	collect(v, h, roundUp(patches, 8))
}

func collectGo(v *Votes, h *Histograms, patches int) {
	for bin := range v {
		var right float32
		for patch := range patches {
			from := &v[bin][slot(patch)]
			h.bins[bin][patch], right = from[0]+right, from[1]
			*from = [4]float32{from[2], from[3]}
		}
	}
	for i := range patches {
		down, up := h.bins[binDown][i]/2, h.bins[binUp][i]/2
		h.bins[4][i] += down
		h.bins[5][i] += down
		h.bins[13][i] += up
		h.bins[14][i] += up
		var energy float32
		for o := range Orientations / 2 {
			sum := h.bins[o][i] + h.bins[o+Orientations/2][i]
			energy += sum * sum
		}
		h.energy[i] = energy
	}
}

// Normalise writes the HOG channels of n outputs of row, given its neighbours.
func Normalise(dst *[HOGChannels]Lanes, above, row, below *Histograms, n int) {
	checkCells(n)
	normalise(dst, above, row, below, roundUp(n, 8))
}

func checkCells(n int) {
	if n < 1 || n > StripCells {
		panic("kernel: bad number of cells for a strip")
	}
}

func normaliseGo(dst *[HOGChannels]Lanes, above, row, below *Histograms, n int) {
	const unsigned = Orientations / 2
	for x := range n {
		norm := func(other *Histograms, i int) float32 {
			sum := (row.energy[i] + other.energy[i]) + (row.energy[i+1] + other.energy[i+1])
			return 1 / float32(math.Sqrt(float64(sum+hogEpsilon)))
		}
		norms := [4]float32{norm(below, x+2), norm(above, x+2), norm(below, x+1), norm(above, x+1)}
		var energies [4]float32
		for o := range unsigned {
			a, b := row.bins[o][x+2], row.bins[o+unsigned][x+2]
			var sumA, sumB, sumBoth float32
			for k, norm := range &norms {
				clippedA, clippedB := clip(a*norm), clip(b*norm)
				sumA, sumB, sumBoth = sumA+clippedA, sumB+clippedB, sumBoth+clip((a+b)*norm)
				energies[k] += clippedA + clippedB
			}
			dst[o][x], dst[o+unsigned][x], dst[o+Orientations][x] = sumA/2, sumB/2, sumBoth/2
		}
		for k, energy := range energies {
			dst[Orientations+unsigned+k][x] = hogEnergy * energy
		}
	}
}

// clip returns min(v, hogClip) for v >= 0, where floats are ordered as their bits.
func clip(v float32) float32 {
	return math.Float32frombits(min(math.Float32bits(v), math.Float32bits(hogClip)))
}

// PackCells writes the first n values of each of channels, times 255 and rounded,
// cell after cell. The values must lie in [0, 1], the channels must number a multiple
// of 8, and dst must have room for n rounded up to a multiple of 8.
func PackCells(dst []uint8, channels []Lanes, n int) {
	checkCells(n)
	if len(channels) == 0 || len(channels)%8 != 0 {
		panic("kernel: PackCells: bad number of channels")
	}
	n = roundUp(n, 8)
	packCells(dst[:n*len(channels):len(dst)], channels, n)
}

func packCellsGo(dst []uint8, channels []Lanes, n int) {
	for c := range channels {
		for x, v := range channels[c][:n] {
			dst[x*len(channels)+c] = toByte(v * 255)
		}
	}
}
