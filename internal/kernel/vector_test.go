package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// guarded returns n values with guard values on both sides, which must be
// unchanged when the test ends.
func guarded[T comparable](t testing.TB, n int, guard T, value func() T) []T {
	const margin = 37
	all := slices.Repeat([]T{guard}, n+2*margin)
	inner := all[margin : margin+n : margin+n]
	for i := range inner {
		inner[i] = value()
	}
	t.Cleanup(func() {
		for i := range margin {
			if all[i] != guard || all[len(all)-1-i] != guard {
				t.Errorf("a guard beside %d values was overwritten", n)
				return
			}
		}
	})
	return inner
}

// The guards of floats are large enough to spoil any sum that reads them.
func floats(t testing.TB, r *rand.Rand, n int) []float32 {
	return guarded(t, n, 1e30, func() float32 { return float32(r.NormFloat64()) })
}

func bytes(t testing.TB, r *rand.Rand, n int) []uint8 {
	return guarded(t, n, 0xa5, func() uint8 { return uint8(r.Uint32()) })
}

func checkClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("%s: element %d of %d is %g, want %g", what, i, len(want), got[i], want[i])
		}
	}
}

func TestDotsAndAxpys(t *testing.T) {
	r := seeded()
	for n := range 150 {
		a, b, x := floats(t, r, n), floats(t, r, n), bytes(t, r, n)
		var want, wantBytes float64
		for i := range n {
			want += float64(a[i]) * float64(b[i])
			wantBytes += float64(a[i]) * float64(x[i])
		}
		checkClose(t, "Dot", []float32{Dot(a, b), dotGo(a, b)}, []float32{float32(want), float32(want)}, 1e-4)
		checkClose(t, "DotBytes", []float32{DotBytes(a, x), dotBytesGo(a, x)}, []float32{float32(wantBytes), float32(wantBytes)}, 1e-2)

		twin := slices.Clone(a)
		Axpy(a, 0.7, b)
		axpyGo(twin, 0.7, b)
		checkClose(t, "Axpy", a, twin, 1e-5)
		AxpyBytes(a, -0.01, x)
		axpyBytesGo(twin, -0.01, x)
		checkClose(t, "AxpyBytes", a, twin, 1e-5)
	}
}

func TestQuantize(t *testing.T) {
	inf := float32(math.Inf(1))
	src := slices.Repeat([]float32{-1, 0.25, 0.75, 1.3, 127.4, 200, 1e20, inf, -inf, inf - inf}, 3)
	got := make([]uint8, len(src))
	Quantize(got, src, 2)
	if want := slices.Repeat([]uint8{0, 0, 2, 3, 255, 255, 255, 255, 0, 0}, 3); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	r := seeded()
	for n := range 70 {
		src, got, want := floats(t, r, n), bytes(t, r, n), make([]uint8, n)
		Quantize(got, src, 200)
		quantizeGo(want, src, 200)
		if !slices.Equal(got, want) {
			t.Fatalf("length %d: got %v, want %v", n, got, want)
		}
	}
}

func TestAbove(t *testing.T) {
	r := seeded()
	for n := range 150 {
		for _, threshold := range []float32{-9, 0, 2, 9} {
			src, want := floats(t, r, n), []int32{-1}
			if n > 0 {
				src[r.IntN(n)], src[r.IntN(n)] = threshold, float32(math.NaN())
			}
			for i, v := range src {
				if v > threshold {
					want = append(want, int32(i))
				}
			}
			if got := Above([]int32{-1}, src, threshold); !slices.Equal(got, want) {
				t.Fatalf("length %d above %g: got %v, want %v", n, threshold, got, want)
			}
		}
	}
}

func BenchmarkDotBytes(b *testing.B) {
	r := seeded()
	w, x := floats(b, r, 2560), bytes(b, r, 2560)
	for b.Loop() {
		DotBytes(w, x)
	}
	reportRate(b, len(w))
}

// reportRate reports billions of multiply-adds a second.
func reportRate(b *testing.B, perLoop int) {
	b.ReportMetric(float64(perLoop)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GMAC/s")
}
