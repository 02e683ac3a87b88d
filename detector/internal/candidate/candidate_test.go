package candidate

import (
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

func TestCorrectionMovesOneBoxOntoAnother(t *testing.T) {
	from, to := imaging.Box{X: 10, Y: 20, W: 40, H: 30}, imaging.Box{X: 14, Y: 17, W: 35, H: 36}
	for _, mirrored := range []bool{false, true} {
		m := linear.Map{Weights: make([]float32, 4), Bias: Correction(mirrored, from, to)}
		if got := Correct(from, m, []uint8{0}, mirrored, imaging.Box{W: 99, H: 99}); got.IoU(to) < 0.9999 {
			t.Errorf("mirrored %v: got %v, want %v", mirrored, got, to)
		}
	}
}

func TestReflectionIsItsOwnInverse(t *testing.T) {
	views := Views{{}, {Reflected: true}, {Group: 1}}
	for v, want := range []int{1, 0, 2} {
		if got := views.Reflection(v); got != want || views.Original(got) != views.Original(v) {
			t.Errorf("view %d: got %d, want %d", v, got, want)
		}
	}
}
