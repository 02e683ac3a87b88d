package hog

import (
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// Surround describes what lies around a box, on a coarse square grid: a cow stands on
// grass, and a wheel is no bicycle if a car goes on above it. The zero value sees nothing.
type Surround struct {
	Spec features.Spec
	// Side counts the cells across, which cover Zoom times the box's width and height.
	Side int
	Zoom float64
}

// Len returns the number of features.
func (s Surround) Len() int { return s.Side * s.Side * s.Spec.Channels() }

// surrounder is the scratch space for computing surrounds.
type surrounder struct {
	extractor *features.Extractor
	cells     features.ByteMap
}

func (w *surrounder) append(dst []uint8, s Surround, picture *imaging.Mipmap, box imaging.Box, mirrored bool) []uint8 {
	if w.extractor == nil {
		w.extractor = features.NewExtractor(s.Spec)
	}
	x, y := box.Centre()
	w.extractor.Region(&w.cells, picture, imaging.Centred(x, y, box.W*s.Zoom, box.H*s.Zoom), s.Side, s.Side)
	if mirrored {
		s.Spec.Mirror(w.cells.Data, w.cells.Data, s.Side, s.Side)
	}
	return append(dst, w.cells.Data...)
}
