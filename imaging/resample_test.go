package imaging

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func resampleNoise(r *rand.Rand, width, height, channels int) *Image {
	m := New(width, height, channels)
	for i := range m.Pix {
		m.Pix[i] = uint8(r.Uint32())
	}
	return m
}

func mirroredPixels(m *Image) *Image {
	out := &Image{Width: m.Width, Height: m.Height, Channels: m.Channels, Pix: slices.Clone(m.Pix)}
	for row := range slices.Chunk(out.Pix, m.Width) {
		slices.Reverse(row)
	}
	return out
}

func sampled(m *Image, box Box, width, height int) *Image {
	dst := new(Image)
	new(Resampler).Sample(dst, NewMipmap(m), box, width, height)
	return dst
}

func largestGap(a, b []uint8) (gap int) {
	for i := range a {
		gap = max(gap, int(a[i])-int(b[i]), int(b[i])-int(a[i]))
	}
	return gap
}

func TestSampleAtUnitScaleCopiesAndRepeatsEdges(t *testing.T) {
	m := resampleNoise(rand.New(rand.NewPCG(1, 1)), 37, 21, 3)
	got := sampled(m, Box{X: -5, Y: -3, W: 50, H: 30}, 50, 30)
	for c := range 3 {
		for i, v := range got.Plane(c) {
			x, y := max(0, min(i%50-5, 36)), max(0, min(i/50-3, 20))
			if want := m.Plane(c)[y*37+x]; v != want {
				t.Fatalf("pixel (%d, %d) of plane %d is %d, want %d", i%50, i/50, c, v, want)
			}
		}
	}
}

func TestSampleIsATriangleFilter(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var resampler Resampler
	var got Image
	for range 60 {
		m := resampleNoise(r, 1+r.IntN(70), 1+r.IntN(50), 1)
		width, height := 1+r.IntN(50), 1+r.IntN(20)
		// One axis is shrunk by less than two, so no halving is used.
		stepX, stepY := 0.3+3*r.Float64(), 0.3+0.69*r.Float64()
		if r.IntN(2) == 0 {
			stepX, stepY = stepY, stepX
		}
		box := Box{X: 20*r.Float64() - 10, Y: 20*r.Float64() - 10, W: stepX * float64(width), H: stepY * float64(height)}
		resampler.Sample(&got, NewMipmap(m), box, width, height)
		for i, v := range got.Pix {
			cx, cy := box.X+(float64(i%width)+0.5)*stepX, box.Y+(float64(i/width)+0.5)*stepY
			var sum, total float64
			for y := int(cy) - 5; y <= int(cy)+5; y++ {
				for x := int(cx) - 5; x <= int(cx)+5; x++ {
					w := max(0, 1-math.Abs(float64(x)+0.5-cx)/max(1, stepX)) * max(0, 1-math.Abs(float64(y)+0.5-cy)/max(1, stepY))
					sum += w * float64(m.Pix[max(0, min(y, m.Height-1))*m.Width+max(0, min(x, m.Width-1))])
					total += w
				}
			}
			if math.Abs(float64(v)-sum/total) > 2 {
				t.Fatalf("%v of %dx%d: pixel %d is %d, want %.1f", box, m.Width, m.Height, i, v, sum/total)
			}
		}
	}
}

func TestSampleKeepsARampInPlaceAtEveryScale(t *testing.T) {
	m := New(251, 203, 3)
	for i := range m.Plane(0) {
		m.Plane(0)[i], m.Plane(1)[i], m.Plane(2)[i] = uint8(i%251), uint8(i/251), 255
	}
	box := Box{X: 40.3, Y: 35.7, W: 170, H: 130}
	for _, n := range []int{400, 170, 100, 60, 33, 17, 9} {
		got := sampled(m, box, n, n)
		for i := range n * n {
			x, y := box.X+(float64(i%n)+0.5)*box.W/float64(n)-0.5, box.Y+(float64(i/n)+0.5)*box.H/float64(n)-0.5
			red, green, blue := float64(got.Plane(0)[i]), float64(got.Plane(1)[i]), got.Plane(2)[i]
			if math.Abs(red-x) > 1.6 || math.Abs(green-y) > 1.6 || blue != 255 {
				t.Fatalf("at size %d, pixel %d is (%g, %g, %d), want (%.1f, %.1f, 255)", n, i, red, green, blue, x, y)
			}
		}
	}
}

func TestShrinkingRemovesFineStripes(t *testing.T) {
	m := New(300, 200, 1)
	for i := range m.Pix {
		m.Pix[i] = uint8(i % 2 * 200)
	}
	for _, width := range []int{150, 97, 41} {
		got := Resize(m, width, width/2)
		if gap := largestGap(got.Pix, slices.Repeat([]uint8{100}, len(got.Pix))); gap > 1 {
			t.Errorf("at width %d, stripes of %d grey levels remain", width, gap)
		}
	}
}

func TestSampleCommutesWithMirroring(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for range 60 {
		m := resampleNoise(r, 20+r.IntN(200), 20+r.IntN(100), 3)
		box := Box{X: 40*r.Float64() - 20, Y: 40*r.Float64() - 20, W: 5 + 200*r.Float64(), H: 5 + 100*r.Float64()}
		other := box
		other.X = float64(m.Width) - box.X - box.W
		width, height := 1+r.IntN(60), 1+r.IntN(40)
		a, b := mirroredPixels(sampled(m, box, width, height)), sampled(mirroredPixels(m), other, width, height)
		if gap := largestGap(a.Pix, b.Pix); gap > 1 {
			t.Fatalf("%v of %dx%d at %dx%d: off by %d", box, m.Width, m.Height, width, height, gap)
		}
	}
}

func TestSampleSurvivesAnyBox(t *testing.T) {
	m := New(33, 7, 1)
	for i := range m.Pix {
		m.Pix[i] = 90
	}
	odd := []float64{0, -4, 1e-12, 3, 1e18, -1e18, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, origin := range odd {
		for _, size := range odd {
			for _, box := range []Box{{origin, 0, size, 7}, {0, origin, 33, size}, {origin, origin, size, size}} {
				if got := sampled(m, box, 20, 3); slices.Min(got.Pix) != 90 || slices.Max(got.Pix) != 90 {
					t.Fatalf("%v of a flat image is %v", box, got.Pix)
				}
			}
		}
	}
	if got := Resize(New(0, 5, 3), 2, 2); !slices.Equal(got.Pix, make([]uint8, 12)) {
		t.Errorf("an empty image became %v", got.Pix)
	}
}

func TestResamplingReusesMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	large, small := resampleNoise(r, 150, 90, 3), resampleNoise(r, 61, 77, 1)
	var (
		p         Mipmap
		resampler Resampler
		got       Image
	)
	allocations := testing.AllocsPerRun(3, func() {
		for _, m := range []*Image{large, small} {
			p.Reset(m)
			resampler.Sample(&got, &p, m.Bounds(), 20, 17)
		}
	})
	if allocations > 0 {
		t.Errorf("%g allocations a run", allocations)
	}
	if !slices.Equal(got.Pix, Resize(small, 20, 17).Pix) {
		t.Error("reused scratch changed the result")
	}
}
