package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomTaps returns a filter whose starts are about step apart, and how many inputs it needs.
func randomTaps(r *rand.Rand, outputs, count int, step float64, unit int) (Taps, int) {
	t := Taps{Count: count}
	for i := range outputs {
		t.Starts = append(t.Starts, int32(float64(i)*step))
		left := unit
		for range count - 1 {
			w := r.IntN(left + 1)
			t.Weights, left = append(t.Weights, int16(w)), left-w
		}
		t.Weights = append(t.Weights, int16(left))
	}
	return t, int(t.Starts[outputs-1]) + count
}

func TestBlendRowsAgainstItsTwin(t *testing.T) {
	r := seeded()
	for width := 1; width < 52; width++ {
		for count := 1; count < 7; count++ {
			taps, inputs := randomTaps(r, 3, count, 1.6, RowUnit)
			src := bytes(t, r, (inputs-1)*(width+3)+width)
			got := guarded(t, 2*(width+1)+width, -1, func() int16 { return 7 })
			want := slices.Clone(got)
			BlendRows(got, width+1, src, width+3, width, taps)
			blendRowsGo(want, width+1, src, width+3, width, taps)
			if !slices.Equal(got, want) {
				t.Fatalf("width %d, %d taps: got %v, want %v", width, count, got, want)
			}
		}
	}
}

func TestBlendColumnsAgainstItsTwin(t *testing.T) {
	r := seeded()
	var c Columns
	for width := 1; width < 52; width++ {
		for count := 1; count < 7; count++ {
			for _, step := range []float64{0.3, 1.5, 2, 2.2, 5} {
				taps, inputs := randomTaps(r, width, count, step, ColumnUnit)
				c.Reset(taps)
				src := guarded(t, 3*inputs+RowPadding, -1, func() int16 { return int16(r.IntN(255*128 + 1)) })
				got := bytes(t, r, 2*(width+1)+width)
				want := slices.Clone(got)
				BlendColumns(got, width+1, src, inputs, 3, &c)
				blendColumnsGo(want, width+1, src, inputs, 3, &c)
				if !slices.Equal(got, want) {
					t.Fatalf("width %d, %d taps, step %g: got %v, want %v", width, count, step, got, want)
				}
			}
		}
	}
}
