package kernel

import "math"

// Octet is the number of signals that a Fourier kernel transforms side by side, and
// the number of maps that are interleaved in its results.
const Octet = 8

// point is one complex sample of each signal, a line a row of them, and a plane a square.
type (
	point struct{ re, im [Octet]float32 }
	line  [TileSide]point
	plane [TileSide]line
)

// twiddles[k] is the cosine and the sine of -2 pi k / TileSide.
var twiddles = func() (t [TileSide][2]float32) {
	for k := range t {
		sin, cos := math.Sincos(-2 * math.Pi * float64(k) / TileSide)
		t[k] = [2]float32{float32(cos), float32(sin)}
	}
	return t
}()

// fft4 replaces four points by their discrete Fourier transform.
func fft4(a, b, c, d *point) {
	for l := range Octet {
		sumRe, sumIm, diffRe, diffIm := a.re[l]+c.re[l], a.im[l]+c.im[l], a.re[l]-c.re[l], a.im[l]-c.im[l]
		oddRe, oddIm, turnRe, turnIm := b.re[l]+d.re[l], b.im[l]+d.im[l], b.im[l]-d.im[l], d.re[l]-b.re[l]
		a.re[l], a.im[l], c.re[l], c.im[l] = sumRe+oddRe, sumIm+oddIm, sumRe-oddRe, sumIm-oddIm
		b.re[l], b.im[l], d.re[l], d.im[l] = diffRe+turnRe, diffIm+turnIm, diffRe-turnRe, diffIm-turnIm
	}
}

// fft16 is fft4 for 16 points, but leaves frequency k at index k%4*4 + k/4.
func fft16(v *line) {
	for i := range 4 {
		fft4(&v[i], &v[i+4], &v[i+8], &v[i+12])
		for k := 1; k < 4 && i > 0; k++ {
			p, cos, sin := &v[i+4*k], twiddles[i*k][0], twiddles[i*k][1]
			for l := range Octet {
				p.re[l], p.im[l] = p.re[l]*cos-p.im[l]*sin, p.re[l]*sin+p.im[l]*cos
			}
		}
	}
	for k := 0; k < TileSide; k += 4 {
		fft4(&v[k], &v[k+1], &v[k+2], &v[k+3])
	}
}

// fftColumnsGo transforms each column of p. Only the first n rows, TileStep or
// TileSide, are defined afterwards. v is scratch space.
func fftColumnsGo(p *plane, n int, v *line) { transformColumns(p, n, v, fft16) }

func transformColumns(p *plane, n int, v *line, fft16 func(*line)) {
	for x := range TileSide {
		for y := range v {
			v[y] = p[y][x]
		}
		fft16(v)
		for k := range n {
			p[k][x] = v[k%4*4+k/4]
		}
	}
}

// fftRowsGo writes the first n frequencies of the first n rows of p.
func fftRowsGo(re []float32, reStride int, im []float32, imStride int, p *plane, n int, v *line) {
	transformRows(re, reStride, im, imStride, p, n, v, fft16)
}

func transformRows(re []float32, reStride int, im []float32, imStride int, p *plane, n int, v *line, fft16 func(*line)) {
	for y := range n {
		*v = p[y]
		fft16(v)
		for k := range n {
			out := &v[k%4*4+k/4]
			*(*[Octet]float32)(re[y*reStride+k*Octet:]) = out.re
			*(*[Octet]float32)(im[y*imStride+k*Octet:]) = out.im
		}
	}
}

// loadPlaneGo takes the real parts of p from the first Octet channels of a's cells,
// and the imaginary parts from b's.
func loadPlaneGo(p *plane, a []uint8, aStride int, b []uint8, bStride int) {
	for y := range TileSide {
		for x := range TileSide {
			for l := range Octet {
				p[y][x].re[l] = byteValues[a[y*aStride+x*BlockChannels+l]]
				p[y][x].im[l] = byteValues[b[y*bStride+x*BlockChannels+l]]
			}
		}
	}
}
