package copies

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/imaging"
)

const (
	smallSide, largeSide = 32, 96
	frequencies          = 8
	mirrorBits           = 0xaaaa_aaaa_aaaa_aaaa
	// leastContrast is the standard deviation below which a picture is blank, and like any other.
	leastContrast = 2
	// mostNoise is the most that copies differ: the root mean square, over their standard deviation.
	mostNoise = 0.2
	// At no pixel do they differ by more than slack grey levels and a share of the contrast around it.
	slack, edgeShare = 20, 0.8
	// mostPeak is the most by which their difference over 3 x 3 pixels exceeds the usual one.
	mostPeak = 4.5
)

// A fingerprint is what is kept of a picture.
type fingerprint struct {
	thumbnail *imaging.Image
	hash      uint64
	side      int // the picture's shorter one
}

// A Thumbnail is all that the search needs of most pictures. It is empty for one that cannot be read.
type Thumbnail struct {
	Pixels []uint8
	Side   int // the picture's shorter one
}

// NewThumbnail reads that of a file.
func NewThumbnail(path string) Thumbnail {
	if m, side := loadThumbnail(path, smallSide); m != nil {
		return Thumbnail{m.Pix, side}
	}
	return Thumbnail{}
}

// newFingerprint returns nil for a picture that is blank or cannot be read.
func newFingerprint(t Thumbnail) *fingerprint {
	m := imaging.New(smallSide, smallSide, 1)
	copy(m.Pix, t.Pixels)
	if _, deviation := moments(m); deviation < leastContrast {
		return nil
	}
	return &fingerprint{m, hash(m), t.Side}
}

// loadThumbnail returns all but the rim of a picture as a grey square, or nil, and its shorter side.
func loadThumbnail(path string, side int) (*imaging.Image, int) {
	h, err := imaging.LoadHeader(path)
	if err != nil {
		return nil, 0
	}
	shorter, factor := min(h.Width, h.Height), 8
	for factor > 1 && shorter < factor*side*5/4 {
		factor /= 2
	}
	var m *imaging.Image
	if factor > 1 {
		m = imaging.LoadReduced(path, factor)
	}
	if m == nil {
		if m, err = imaging.Load(path); err != nil {
			return nil, 0
		}
		factor = 1
	}
	// A reduced picture lacks its last part of a pixel, where photos often have a thin frame.
	const kept = 0.92
	width, height := float64(h.Width)/float64(factor), float64(h.Height)/float64(factor)
	var square imaging.Image
	new(imaging.Resampler).Sample(&square, imaging.NewMipmap(grey(m)), imaging.Centred(width/2, height/2, kept*width, kept*height), side, side)
	return &square, shorter
}

func grey(m *imaging.Image) *imaging.Image {
	if m.Channels == 1 {
		return m
	}
	out, red, green, blue := imaging.New(m.Width, m.Height, 1), m.Plane(0), m.Plane(1), m.Plane(2)
	for i := range out.Pix {
		out.Pix[i] = uint8((77*int(red[i]) + 150*int(green[i]) + 29*int(blue[i]) + 128) >> 8)
	}
	return out
}

var cosines = func() (c [frequencies][smallSide]float64) {
	for f := range c {
		for x := range c[f] {
			c[f][x] = math.Cos(float64((2*x+1)*f) * math.Pi / (2 * smallSide))
		}
	}
	return c
}()

// hash has bit 8v + u set where the coefficient of horizontal frequency u and vertical frequency v is positive.
func hash(m *imaging.Image) (signs uint64) {
	var sums [frequencies][frequencies]float64
	for y := range smallSide {
		for u := range frequencies {
			row := 0.0
			for x, p := range m.Pix[y*smallSide:][:smallSide] {
				row += float64(p) * cosines[u][x]
			}
			for v := range frequencies {
				sums[v][u] += row * cosines[v][y]
			}
		}
	}
	for i := range frequencies * frequencies {
		if sums[i/frequencies][i%frequencies] > 0 {
			signs |= 1 << i
		}
	}
	return signs
}

func moments(m *imaging.Image) (mean, deviation float64) {
	sum, squares, n := 0, 0, float64(len(m.Pix))
	for _, p := range m.Pix {
		sum, squares = sum+int(p), squares+int(p)*int(p)
	}
	mean = float64(sum) / n
	return mean, math.Sqrt(max(float64(squares)/n-mean*mean, 0))
}

// difference returns a less b, pixel by pixel, once b has the brightness and contrast of a, and the standard
// deviation of a. It is nil if they differ in some place by more than resampling explains.
func difference(a, b *imaging.Image, mirrored bool) (gaps []float64, deviation float64) {
	meanA, deviationA := moments(a)
	meanB, deviationB := moments(b)
	gain, side := deviationA/deviationB, a.Width
	if !(gain > 0.7 && gain < 1/0.7) {
		return nil, 0
	}
	for y := range side {
		for x := range side {
			other := x
			if mirrored {
				other = side - 1 - x
			}
			gap := float64(a.Pix[y*side+x]) - meanA - gain*(float64(b.Pix[y*side+other])-meanB)
			if size := math.Abs(gap); size > slack && size > slack+edgeShare*float64(min(contrastAt(a, x, y), contrastAt(b, other, y))) {
				return nil, 0
			}
			gaps = append(gaps, gap)
		}
	}
	return gaps, deviationA
}

func rootMeanSquare(v []float64) float64 { return floats.Norm(v, 2) / math.Sqrt(float64(len(v))) }

// compare returns the noise between two thumbnails of one size, which is infinite for different pictures.
func compare(a, b *imaging.Image, mirrored bool) float64 {
	gaps, deviation := difference(a, b, mirrored)
	if gaps == nil {
		return math.Inf(1)
	}
	return rootMeanSquare(gaps) / deviation
}

// contrastAt returns the range of a pixel and its neighbours.
func contrastAt(m *imaging.Image, x, y int) uint8 {
	low, high := uint8(math.MaxUint8), uint8(0)
	for row := max(y-1, 0); row < min(y+2, m.Height); row++ {
		for _, p := range m.Pix[row*m.Width:][max(x-1, 0):min(x+2, m.Width)] {
			low, high = min(low, p), max(high, p)
		}
	}
	return high - low
}

// confirm compares two files in more detail, as far as the shorter side of either allows. What copying
// changes is spread over the picture, while a changed object stands out in one place.
func confirm(first, second string, shorter int, mirrored bool) bool {
	side := min(largeSide, max(shorter/3, smallSide))
	a, _ := loadThumbnail(first, side)
	b, _ := loadThumbnail(second, side)
	if a == nil || b == nil {
		return false
	}
	gaps, deviation := difference(a, b, mirrored)
	if gaps == nil {
		return false
	}
	noise, peak := rootMeanSquare(gaps), 0.0
	for y := range side - 2 {
		for x := range side - 2 {
			at := gaps[y*side+x:]
			peak = max(peak, math.Abs(floats.Sum(at[:3])+floats.Sum(at[side:][:3])+floats.Sum(at[2*side:][:3]))/9)
		}
	}
	return noise < mostNoise*deviation && peak < mostPeak*(noise+0.5)
}
