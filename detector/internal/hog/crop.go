package hog

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// Crop describes a box, whatever its shape, on a square grid with one cell of
// context all round. The cells are followed by the box's size and aspect, which
// the warp would lose.
type Crop struct {
	Spec features.Spec
	// Side counts the cells across, context included.
	Side int
	// Unit is the size, in pixels, at which the features for the size begin.
	Unit float64
}

// Cells returns the number of features that come from the grid.
func (c Crop) Cells() int { return c.Side * c.Side * c.Spec.Channels() }

// Len returns the number of features.
func (c Crop) Len() int { return c.Cells() + 2*candidate.RampSteps }

// Mirror returns the features of the same box in the mirrored picture.
func (c Crop) Mirror(x []uint8) []uint8 {
	out := make([]uint8, len(x))
	c.Spec.Mirror(out[:c.Cells()], x[:c.Cells()], c.Side, c.Side)
	copy(out[c.Cells():], x[c.Cells():])
	return out
}

// PreferSizes adds to a crop's weights a function of the logarithm of its size, less a constant.
func (c Crop) PreferSizes(weights []float32, f func(logSize float64) float64) {
	at := func(step int) float64 { return f(math.Log(c.Unit) + float64(step)*math.Ln2/2) }
	for i := range candidate.RampSteps {
		weights[c.Cells()+i] += float32((at(i+1) - at(i)) / 255)
	}
}

// Cropper is the scratch space for computing crops.
type Cropper struct {
	crop      Crop
	extractor *features.Extractor
	cells     features.ByteMap
}

// NewCropper returns a Cropper for one goroutine.
func NewCropper(c Crop) *Cropper {
	return &Cropper{crop: c, extractor: features.NewExtractor(c.Spec)}
}

// Append appends the features of a box to dst.
func (c *Cropper) Append(dst []uint8, picture *imaging.Mipmap, box imaging.Box) []uint8 {
	side := c.crop.Side
	grow := float64(side) / float64(side-2)
	x, y := box.Centre()
	c.extractor.Region(&c.cells, picture, imaging.Centred(x, y, box.W*grow, box.H*grow), side, side)
	dst = append(dst, c.cells.Data[:c.crop.Cells()]...)
	dst = candidate.AppendRamps(dst, 2*math.Log2(candidate.Size(box)/c.crop.Unit))
	return candidate.AppendRamps(dst, 3*math.Log2(box.W/box.H)+candidate.RampSteps/2)
}

// New returns the features of a box in memory of their own.
func (c *Cropper) New(picture *imaging.Mipmap, box imaging.Box) []uint8 {
	return c.Append(make([]uint8, 0, c.crop.Len()), picture, box)
}
