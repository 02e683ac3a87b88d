package photos

import (
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

func TestTurningMovesBoxesWithTheirPixels(t *testing.T) {
	m := imaging.New(40, 24, 1)
	m.Pix[6*40+27] = 255
	for _, degrees := range []int{15, -15, 90, 180, 270} {
		turned := TurnImage(m, degrees)
		at := slices.Index(turned.Pix, slices.Max(turned.Pix))
		x, y := NewRotation(m.Bounds(), degrees).Box(imaging.Box{X: 27, Y: 6, W: 1, H: 1}).Centre()
		if int(x) != at%turned.Width || int(y) != at/turned.Width {
			t.Errorf("%d degrees: the box is at (%.1f, %.1f), its pixel at (%d, %d)", degrees, x, y, at%turned.Width, at/turned.Width)
		}
	}
}

func TestInstancesLeaveOutSmallBoxesUnlessAClassHasNoOther(t *testing.T) {
	small, large := imaging.Box{W: 4, H: 4}, imaging.Box{W: 40, H: 40}
	set := &Set{Classes: make([]Class, 2), Photos: []Photo{
		{Fold: 1, Objects: []Object{{0, small}, {0, large}, {1, small}}},
		{Fold: HeldOut, Objects: []Object{{0, large}}},
	}}
	got := set.WithInstances(10, 100)
	if want := [][]int{{0}, {1}}; !slices.EqualFunc(got.TrainingInstances(), want, slices.Equal) || len(got.Instances) != 3 || got.Instances[0].Box != large {
		t.Errorf("got %+v", got.Instances)
	}
	if set.Instances != nil || set.Photos[0].HasInstances() {
		t.Error("the original set was changed")
	}
}
