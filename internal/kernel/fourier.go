package kernel

import "math"

// Small filters are correlated with byte features tile by tile, as products of
// spectra that are summed over the channels before the inverse transform. That takes
// 137 multiplications a score in place of 1,152.
//
// Two real tiles travel as the real and imaginary parts of one. A real filter's
// spectrum at -k is the conjugate of that at k, so the two form a band and share
// their weights. The numbers of a band are scaled to a length of 32,767 and rounded
// to 16 bits, which doubles the rate of multiplication and keeps the sums within 32.
const (
	BlockSide     = 6                        // cells across a filter
	BlockChannels = 32                       // bytes in a cell
	TileSide      = 16                       // cells across a tile
	TileStep      = TileSide - BlockSide + 1 // windows across a tile
	GroupFilters  = 2 * Octet                // filters in a FilterGroup

	frequencies = TileSide * TileSide
	bands       = frequencies/2 + 2 // four frequencies are their own negatives
	bandLength  = math.MaxInt16
	pairBatch   = 2 // pairs of tiles that meet a band's weights while those are in the cache
)

// bandSlots holds the indices in a plane of each band's k and -k.
var bandSlots = func() (slots [bands][2]int32) {
	n := 0
	for k := range int32(frequencies) {
		if negative := -(k/TileSide)&(TileSide-1)*TileSide + -k&(TileSide-1); k <= negative {
			slots[n] = [2]int32{k, negative}
			n++
		}
	}
	return slots
}()

// Block is a filter: the weight of channel c of cell (x, y) is Block[y][x][c].
type Block [BlockSide][BlockSide][BlockChannels]float32

// FilterGroup is the spectra of some blocks. It is immutable, so goroutines may share it.
type FilterGroup struct {
	bands [bands]struct {
		weights [BlockChannels][GroupFilters][2]int16
		units   [GroupFilters]float32
	}
}

// TilePair is the spectrum of two tiles.
type TilePair struct {
	bands [bands]struct {
		// Times a filter's real and imaginary parts, the rows give the real and the
		// imaginary part of the product at k, and then at -k.
		rows [4][BlockChannels][2]int16
		unit float32
		_    [Octet - 1]float32
	}
}

// spectrum holds, for each octet of channels, the real and then the imaginary parts.
type spectrum [BlockChannels / Octet][2][frequencies * Octet]float32

// products holds the spectra of the scores of a batch.
type products [pairBatch][GroupFilters / Octet]plane

// Fourier is scratch space for one goroutine. The zero value is ready for use.
type Fourier struct {
	planes   products
	spectrum spectrum
	line     line
}

// Place locates a tile in a map: the index of its top left cell, and the cells in a row.
type Place struct{ At, Cols int }

// holds reports whether a square of the given side lies within so many cells.
func (p Place) holds(side, cells int) bool {
	return p.At >= 0 && p.Cols >= side && p.At+(side-1)*p.Cols+side <= cells
}

// transform makes the first plane the spectrum of an octet of channels.
func (f *Fourier) transform(octet int) {
	p, s := &f.planes[0][0], &f.spectrum[octet]
	fftColumns(p, TileSide, &f.line)
	fftRows(s[0][:], TileSide*Octet, s[1][:], TileSide*Octet, p, TileSide, &f.line)
}

// NewGroup packs up to GroupFilters blocks. Missing ones are zero.
func (f *Fourier) NewGroup(blocks []Block) *FilterGroup {
	g, p := new(FilterGroup), &f.planes[0][0]
	for i := range blocks {
		for octet := range f.spectrum {
			*p = plane{}
			for y := range BlockSide {
				for x := range BlockSide {
					copy(p[y][x].re[:], blocks[i][y][x][octet*Octet:])
				}
			}
			f.transform(octet)
		}
		for b, slots := range bandSlots {
			// Correlation multiplies by the conjugate, which is the spectrum at -k.
			at, squares := int(slots[1])*Octet, 0.0
			for octet := range f.spectrum {
				for part := range 2 {
					for _, v := range f.spectrum[octet][part][at : at+Octet] {
						squares += float64(v) * float64(v)
					}
				}
			}
			band, scale := &g.bands[b], bandLength/math.Sqrt(squares+1e-40)
			band.units[i] = float32(1 / (scale * frequencies))
			for c := range BlockChannels {
				for part := range 2 {
					band.weights[c][i][part] = int16(math.RoundToEven(scale * float64(f.spectrum[c/Octet][part][at+c%Octet])))
				}
			}
		}
	}
	return g
}

// Forward sets dst to the spectrum of a tile of the map a and one of the map b.
func (f *Fourier) Forward(dst *TilePair, a []uint8, inA Place, b []uint8, inB Place) {
	if !inA.holds(TileSide, len(a)/BlockChannels) || !inB.holds(TileSide, len(b)/BlockChannels) {
		panic("kernel: Forward: a tile lies outside its map")
	}
	a, b = a[inA.At*BlockChannels:], b[inB.At*BlockChannels:]
	for octet := range f.spectrum {
		loadPlane(&f.planes[0][0], a[octet*Octet:], inA.Cols*BlockChannels, b[octet*Octet:], inB.Cols*BlockChannels)
		f.transform(octet)
	}
	packBands(dst, &f.spectrum)
}

// Correlate scores the TileStep x TileStep windows of each tile with each filter.
// Filter i's scores go to dst[i/Octet], a map of Octet numbers a cell, as number
// i%Octet; places says where, for the two tiles of each pair. The error of a score
// is about a thousandth of the scores' standard deviation at most.
func (f *Fourier) Correlate(dst *[GroupFilters / Octet][]float32, places []Place, pairs []TilePair, g *FilterGroup) {
	for _, p := range places[:2*len(pairs)] {
		if !p.holds(TileStep, min(len(dst[0]), len(dst[1]))/Octet) {
			panic("kernel: Correlate: a tile lies outside its map")
		}
	}
	for first := 0; first < len(pairs); first += pairBatch {
		batch := pairs[first:min(first+pairBatch, len(pairs))]
		multiplyBands(&f.planes, batch, g)
		for i := range batch {
			a, b := places[2*(first+i)], places[2*(first+i)+1]
			for half, out := range dst {
				p := &f.planes[i][half]
				fftColumns(p, TileStep, &f.line)
				fftRows(out[a.At*Octet:], a.Cols*Octet, out[b.At*Octet:], b.Cols*Octet, p, TileStep, &f.line)
			}
		}
	}
}

// leastSquares keeps the scale of a band of zeros finite.
const leastSquares = 1e-10

func packBandsGo(dst *TilePair, s *spectrum) {
	for b, slots := range bandSlots {
		var (
			parts   [4][BlockChannels]float32 // real and imaginary at k, then at -k
			squares = float32(leastSquares)
		)
		for i := range parts {
			for c := range BlockChannels {
				v := s[c/Octet][i%2][int(slots[i/2])*Octet+c%Octet]
				parts[i][c], squares = v, squares+v*v
			}
		}
		band := &dst.bands[b]
		band.unit = float32(math.Sqrt(float64(squares))) / bandLength
		for c := range BlockChannels {
			var v [4]int16
			for i := range v {
				v[i] = int16(math.RoundToEven(float64(parts[i][c] / band.unit)))
			}
			band.rows[0][c], band.rows[1][c] = [2]int16{v[0], -v[1]}, [2]int16{v[1], v[0]}
			band.rows[2][c], band.rows[3][c] = [2]int16{v[2], v[3]}, [2]int16{v[3], -v[2]}
		}
	}
}

// multiplyBandsGo stores the product at k in the place of -k, so that the forward
// transform inverts it.
func multiplyBandsGo(dst *products, pairs []TilePair, g *FilterGroup) {
	for b, slots := range bandSlots {
		filters := &g.bands[b]
		for i := range pairs {
			band := &pairs[i].bands[b]
			for f, unit := range filters.units {
				var kRe, kIm, negativeRe, negativeIm int32
				for c := range BlockChannels {
					re, im := int32(filters.weights[c][f][0]), int32(filters.weights[c][f][1])
					kRe += re*int32(band.rows[0][c][0]) + im*int32(band.rows[0][c][1])
					kIm += re*int32(band.rows[1][c][0]) + im*int32(band.rows[1][c][1])
					negativeRe += re*int32(band.rows[2][c][0]) + im*int32(band.rows[2][c][1])
					negativeIm += re*int32(band.rows[3][c][0]) + im*int32(band.rows[3][c][1])
				}
				unit *= band.unit
				p, l := &dst[i][f/Octet], f%Octet
				k, negative := &p[slots[1]/TileSide][slots[1]%TileSide], &p[slots[0]/TileSide][slots[0]%TileSide]
				k.re[l], k.im[l] = float32(kRe)*unit, float32(kIm)*unit
				negative.re[l], negative.im[l] = float32(negativeRe)*unit, float32(negativeIm)*unit
			}
		}
	}
}
