package imaging

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/internal/proptest"
)

func TestOverlapEqualsCountingPixels(t *testing.T) {
	boxes := rapid.Custom(func(t *rapid.T) Box {
		v := rapid.SliceOfN(rapid.IntRange(0, 6), 4, 4).Draw(t, "box")
		return Box{float64(v[0] - 3), float64(v[1] - 3), float64(v[2]), float64(v[3])}
	})
	covers := func(b Box, x, y float64) bool { return b.X <= x && x < b.X+b.W && b.Y <= y && y < b.Y+b.H }
	proptest.Check(t, func(t *rapid.T) {
		a, b := boxes.Draw(t, "a"), boxes.Draw(t, "b")
		both, either := 0.0, 0.0
		for y := -3.0; y < 10; y++ {
			for x := -3.0; x < 10; x++ {
				inBoth := covers(a, x, y) && covers(b, x, y)
				if inBoth != covers(a.Intersect(b), x, y) {
					t.Fatalf("%v is wrong at (%g, %g)", a.Intersect(b), x, y)
				}
				if inBoth {
					both++
				}
				if covers(a, x, y) || covers(b, x, y) {
					either++
				}
			}
		}
		if want := both / max(either, 1); a.IoU(b) != want || b.IoU(a) != want || a.Scale(2, 0.5).IoU(b.Scale(2, 0.5)) != want {
			t.Fatalf("IoU is %g, want %g", a.IoU(b), want)
		}
		if x, y := a.Centre(); Centred(x, y, a.W, a.H) != a {
			t.Fatalf("the centre is (%g, %g)", x, y)
		}
	})
}

func TestRoundingNeverPutsIoUAboveOne(t *testing.T) {
	if b := (Box{0.1, 0.1, 0.2, 0.2}); b.IoU(b) != 1 {
		t.Errorf("got %v", b.IoU(b))
	}
}
