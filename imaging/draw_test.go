package imaging

import (
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/hierdet/hdet/internal/boxgrid"
)

// painted returns the hull of the pixels that the marks change on a black picture, and their number.
func painted(t *testing.T, marks ...Mark) (hull image.Rectangle, n int) {
	m := New(120, 80, 1)
	out, err := m.Draw(marks)
	if err != nil || out.Channels != 3 || slices.Max(m.Pix) != 0 {
		t.Fatalf("no three-channel copy was made: %v", err)
	}
	for i, v := range out.Plane(0) {
		if v != 0 {
			hull, n = hull.Union(image.Rect(i%120, i/120, i%120+1, i/120+1)), n+1
		}
	}
	return hull, n
}

func TestTheLineLiesOutsideTheBoxAndTheCaptionAbove(t *testing.T) {
	mark := Mark{Box: Box{30, 40, 20, 10}, Colour: color.RGBA{R: 255, A: 255}}
	frame, n := painted(t, mark)
	if frame != image.Rect(28, 38, 52, 52) || n != 24*14-20*10 {
		t.Errorf("%d pixels in %v", n, frame)
	}
	mark.Text = "a caption"
	if hull, _ := painted(t, mark); hull.Min.X != 28 || hull.Max.Y != 52 || hull.Min.Y > 28 || hull.Max.X < 70 {
		t.Errorf("with a caption, %v is painted", hull)
	}
}

func TestBoxesThatCoverNothingAreNotDrawn(t *testing.T) {
	for _, box := range []Box{{}, {200, 0, 5, 5}, {10, 10, -5, 5}, {math.NaN(), 0, 5, 5}, {math.Inf(-1), 0, math.Inf(1), 5}} {
		if hull, n := painted(t, Mark{Box: box, Text: "text", Colour: Colour(0)}); n != 0 {
			t.Errorf("%v painted %v", box, hull)
		}
	}
}

func TestCaptionsStayInsideAndApart(t *testing.T) {
	canvas, frame := image.Rect(0, 0, 120, 80), image.Rect(100, 2, 120, 20)
	var grid boxgrid.Grid
	grid.Reset(1)
	first := placeCaption(image.Pt(50, 12), frame, canvas, nil, &grid)
	grid.Add(0, gridBox(first))
	second := placeCaption(image.Pt(50, 12), frame, canvas, []image.Rectangle{first}, &grid)
	if !first.In(canvas) || !second.In(canvas) || first.Overlaps(second) || first.Union(second).Overlaps(frame) {
		t.Errorf("placed at %v and %v", first, second)
	}
}

func TestNeighbouringColoursDiffer(t *testing.T) {
	for i := range 200 {
		a, b := Colour(i), Colour(i+1)
		if largestGap([]uint8{a.R, a.G, a.B}, []uint8{b.R, b.G, b.B}) < 128 || max(a.R, a.G, a.B) < 200 {
			t.Fatalf("colour %d is %v, and the next %v", i, a, b)
		}
	}
}
