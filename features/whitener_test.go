package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

// laggedMap has channels that repeat one another at different offsets, so that its
// covariances are far from symmetric.
func laggedMap(r *rand.Rand, cols, rows int) *ByteMap {
	noise := make([]uint8, (cols+2)*(rows+2))
	for i := range noise {
		noise[i] = uint8(r.IntN(128))
	}
	m := &ByteMap{Cols: cols, Rows: rows, Channels: 3}
	for i := range cols * rows {
		at := i/cols*(cols+2) + i%cols
		m.Data = append(m.Data, noise[at]+uint8(r.IntN(128)), noise[at+1]+uint8(r.IntN(128)), noise[at+cols+4]+noise[at+cols+2])
	}
	return m
}

func TestCovariancesAgainstSumsOverPairs(t *testing.T) {
	r := seeded()
	for _, reach := range []int{2, 3} {
		b, cells := NewBackground(3, reach), 0
		var maps []*ByteMap
		for i := range 20 {
			m := laggedMap(r, 32-i, 32-i%3*14)
			maps, cells = append(maps, m), cells+m.Cols*m.Rows
			b.Add(m)
		}
		mean := b.Mean()
		if math.Abs(float64(mean[0])-127.0/ByteScale) > 0.01 {
			t.Fatalf("the mean is %v", mean)
		}
		for dy := range reach + 1 {
			for dx := -reach; dx <= reach; dx++ {
				for k, got := range b.estimate().at(dx, dy) {
					want := 0.0
					for _, m := range maps {
						deviation := func(x, y, c int) float64 { return float64(m.Data[(y*m.Cols+x)*3+c])/ByteScale - float64(mean[c]) }
						for y := range m.Rows - dy {
							for x := max(0, -dx); x < min(m.Cols, m.Cols-dx); x++ {
								want += deviation(x+dx, y+dy, k/3) * deviation(x, y, k%3) / float64(cells)
							}
						}
					}
					if math.Abs(float64(got)-want) > 1e-6 {
						t.Fatalf("element %d at offset (%d, %d) is %g, want %g", k, dx, dy, got, want)
					}
				}
			}
		}
	}
}

func TestWhitenedWindowsAreUncorrelated(t *testing.T) {
	const cols, rows, n = 3, 2, 3 * 2 * 3
	m, b := laggedMap(seeded(), 192, 128), NewBackground(3, 2)
	b.Add(m)
	w, err := b.Whitener(cols, rows, 0)
	if err != nil {
		t.Fatal(err)
	}
	var windows []float32
	for y := range m.Rows - rows {
		for x := range m.Cols - cols {
			for i := range n {
				windows = append(windows, float32(m.Data[((y+i/(cols*3))*m.Cols+x)*3+i%(cols*3)])/ByteScale)
			}
		}
	}
	raw := slices.Clone(windows[:2*n])
	w.Whiten(windows)
	for i := range n {
		for j := range i + 1 {
			sum, want := 0.0, 0.0
			for window := range slices.Chunk(windows, n) {
				sum += float64(window[i] * window[j])
			}
			if i == j {
				want = 1
			}
			if got := sum / float64(len(windows)/n); math.Abs(got-want) > 0.1 {
				t.Fatalf("elements %d and %d have covariance %.3f, want %g", i, j, got, want)
			}
		}
	}

	// A template scores a window as the product of the two, whitened.
	var score, product float32
	for i, weight := range w.Template(raw[:n]) {
		score += weight * (raw[n+i] - b.Mean()[i%3])
		product += windows[i] * windows[n+i]
	}
	if math.Abs(float64(score-product)) > 1e-3 {
		t.Errorf("the template scores %g, want %g", score, product)
	}
}

func hogBackground(maps, reach int) *Background {
	r, spec := seeded(), Spec{Cell: 4, Colour: true}
	e, b := NewExtractor(spec), NewBackground(spec.Channels(), reach)
	for range maps {
		b.Add(region(e, scene(r, 128, 128, 3), imaging.Box{W: 128, H: 128}, 32, 32))
	}
	return b
}

func TestWhitenerNeedsOnlyASmallRidge(t *testing.T) {
	if _, err := hogBackground(1, 5).Whitener(6, 4, 1e-4); err != nil {
		t.Error(err)
	}
}

func TestWhitenerRefuses(t *testing.T) {
	b := NewBackground(3, 2)
	if _, err := b.Whitener(2, 2, 0.01); err == nil {
		t.Error("an empty background gave a whitener")
	}
	b.Add(&ByteMap{Cols: 4, Rows: 4, Channels: 3, Data: make([]uint8, 48)})
	if _, err := b.Whitener(4, 2, 0.01); err == nil {
		t.Error("a window beyond the reach gave a whitener")
	}
	if _, err := b.Whitener(2, 2, 0); err == nil {
		t.Error("a singular covariance gave a whitener")
	}
}

func BenchmarkWhitening(b *testing.B) {
	background := hogBackground(100, 14)
	b.Run("estimate", func(b *testing.B) {
		for b.Loop() {
			background.covariances = nil
			background.estimate()
		}
	})
	var w *Whitener
	b.Run("factor8x8", func(b *testing.B) {
		for b.Loop() {
			var err error
			if w, err = background.Whitener(8, 8, 0.01); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("whiten1000", func(b *testing.B) {
		windows := make([]float32, 1000*8*8*40)
		for b.Loop() {
			clear(windows)
			w.Whiten(windows)
		}
	})
}
