package features

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// spectrum finds covariances through the Fourier transform, some twenty times
// faster than by multiplying shifted maps. Tiles are centred and padded with zeros
// to a period at which no offset within reach wraps around. If a + ib is a tile's
// vector of channels at frequency f, then
//
//	sum over p of x(p+d) x(p)' = mean over f of (aa' + bb') cos(f.d) + (ab' - ba') sin(f.d).
//
// The first matrix is symmetric and the second antisymmetric, so only their sum is
// kept. Tiles are real, so half of the horizontal frequencies suffice.
type spectrum struct {
	mean          []float32
	reach, period int
	across        kernel.Matrix // from a row of cells to the (a, b) of each horizontal frequency
	down          kernel.Matrix // from a column of a, then one of b, to the (a, b) of each vertical frequency
	power         kernel.Matrix // a row for each frequency
}

func newSpectrum(mean []float32, reach int) *spectrum {
	period := tileSize + reach
	half := period/2 + 1
	s := &spectrum{
		mean: mean, reach: reach, period: period,
		across: kernel.NewMatrix(2*half, tileSize),
		down:   kernel.NewMatrix(2*period, 2*tileSize),
		power:  kernel.NewMatrix(half*period, len(mean)*len(mean)),
	}
	for f := range period {
		for p := range tileSize {
			sin, cos := s.wave(f * p)
			if f < half {
				s.across.Row(2 * f)[p], s.across.Row(2*f + 1)[p] = cos, -sin
			}
			a, b := s.down.Row(2*f), s.down.Row(2*f+1)
			a[p], a[tileSize+p], b[p], b[tileSize+p] = cos, sin, -sin, cos
		}
	}
	return s
}

func (s *spectrum) wave(phase int) (sin, cos float32) {
	y, x := math.Sincos(2 * math.Pi * float64(phase) / float64(s.period))
	return float32(y), float32(x)
}

func dense(rows, cols int, data []float32) kernel.Matrix {
	return kernel.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: data}
}

// add adds the tiles' power, in batches so that the sums over tiles are matrix products.
func (s *spectrum) add(tiles []ByteMap) {
	channels, most := len(s.mean), min(len(tiles), 16)
	line := tileSize * channels
	centred := kernel.NewMatrix(tileSize, line)           // by x; y, channel
	halfway := kernel.NewMatrix(most, s.across.Rows*line) // by tile; frequency, a or b, y, channel
	waves := kernel.NewMatrix(most, s.down.Rows*channels) // by tile; frequency, a or b, channel
	left, right := kernel.NewMatrix(most, 2*channels), kernel.NewMatrix(most, 2*channels)
	for batch := range slices.Chunk(tiles, most) {
		for t := range batch {
			s.centre(centred, &batch[t])
			kernel.Gemm(false, false, 1, s.across, centred, 0, dense(s.across.Rows, line, halfway.Row(t)))
		}
		for u := range s.across.Rows / 2 {
			for t := range batch {
				column := dense(2*tileSize, channels, halfway.Row(t)[2*u*line:])
				kernel.Gemm(false, false, 1, s.down, column, 0, dense(s.down.Rows, channels, waves.Row(t)))
			}
			for v := range s.period {
				// a(a+b)' + b(b-a)' is the sum of the two matrices.
				for t := range batch {
					ab, mixed := left.Row(t), right.Row(t)
					copy(ab, waves.Row(t)[2*v*channels:])
					copy(mixed, ab)
					kernel.Axpy(mixed[:channels], 1, ab[channels:])
					kernel.Axpy(mixed[channels:], -1, ab)
				}
				kernel.Gemm(true, false, 1, dense(2*len(batch), channels, left.Data), dense(2*len(batch), channels, right.Data),
					1, dense(channels, channels, s.power.Row(u*s.period+v)))
			}
		}
	}
}

// centre writes a tile's deviations from the mean, with a row for each x.
func (s *spectrum) centre(dst kernel.Matrix, tile *ByteMap) {
	clear(dst.Data)
	for y := range tile.Rows {
		for x := range tile.Cols {
			out := dst.Row(x)[y*tile.Channels:][:tile.Channels]
			kernel.AxpyBytes(out, 1.0/ByteScale, tile.Data[(y*tile.Cols+x)*tile.Channels:][:tile.Channels])
			kernel.Axpy(out, -1, s.mean)
		}
	}
}

// covariances transforms the power of the given number of cells back to offsets.
func (s *spectrum) covariances(cells int) *covariances {
	channels, width := len(s.mean), 2*s.reach+1
	offsets := width * (s.reach + 1)
	sin, cos := make([]float32, s.period), make([]float32, s.period)
	for phase := range s.period {
		sin[phase], cos[phase] = s.wave(phase)
	}
	cosines, sines := kernel.NewMatrix(offsets, s.power.Rows), kernel.NewMatrix(offsets, s.power.Rows)
	for d := range offsets {
		dx, dy := d%width-s.reach+s.period, d/width
		for f := range s.power.Rows {
			u, v := f/s.period, f%s.period
			weight := float32(2) // u stands for -u too
			if u == 0 || 2*u == s.period {
				weight = 1
			}
			phase := (u*dx + v*dy) % s.period
			cosines.Row(d)[f], sines.Row(d)[f] = weight*cos[phase], weight*sin[phase]
		}
	}
	even, odd := kernel.NewMatrix(offsets, s.power.Cols), kernel.NewMatrix(offsets, s.power.Cols)
	scale := float32(0.5 / float64(s.period*s.period) / float64(cells))
	kernel.Gemm(false, false, scale, cosines, s.power, 0, even)
	kernel.Gemm(false, false, scale, sines, s.power, 0, odd)
	for d := range offsets {
		e, o := even.Row(d), odd.Row(d)
		for i := range channels {
			for j := range i + 1 {
				ij, ji := i*channels+j, j*channels+i
				symmetric, antisymmetric := e[ij]+e[ji], o[ij]-o[ji]
				e[ij], e[ji] = symmetric+antisymmetric, symmetric-antisymmetric
			}
		}
	}
	return &covariances{mean: s.mean, reach: s.reach, blocks: even}
}
