package imaging

import (
	"slices"
	"testing"
)

func TestCropKeepsThePlaceAndTheShape(t *testing.T) {
	m := &Image{Width: 4, Height: 2, Channels: 1, Pix: []uint8{0, 1, 2, 3, 4, 5, 6, 7}}
	if got := m.Crop(Box{X: 1, Y: 1, W: 2, H: 1}, 2); !slices.Equal(got.Pix, []uint8{5, 6}) {
		t.Errorf("got %+v", got)
	}
	if got := m.Crop(m.Bounds(), 10); got.Width != 10 || got.Height != 5 {
		t.Errorf("got %d x %d", got.Width, got.Height)
	}
}
