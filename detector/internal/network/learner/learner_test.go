package learner

import (
	"testing"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestSmallerBoxesGetMoreCells(t *testing.T) {
	for _, c := range []struct {
		photo, box float64
		want       int
	}{{200, 70, 255}, {500, 200, 575}, {6000, 2400, 575}, {500, 50, 1023}, {6000, 60, 4095}} {
		p := photos.Photo{Bounds: imaging.Box{W: c.photo, H: c.photo}, Objects: []photos.Object{{Box: imaging.Box{W: c.box, H: c.box}}}}
		if got := chooseCells(&photos.Set{Photos: []photos.Photo{p}}); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestWireTypes(t *testing.T) { wiretest.Expect[pooled](t, "training-pool") }
