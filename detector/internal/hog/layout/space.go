package layout

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Space whitens warps against the background.
type Space struct {
	crop     hog.Crop
	usual    []float32 // the background's mean cell
	whitener *features.Whitener
}

// NewSpace returns that of a model's background.
func NewSpace(m *hog.Model) (Space, error) {
	whitener, err := m.Whitener(hog.WarpSide, hog.WarpSide)
	return Space{crop: m.Warp(), usual: m.Background.Mean(), whitener: whitener}, err
}

// whiten returns the warps, one a row.
func (s Space) whiten(warps [][]uint8) kernel.Matrix {
	x := kernel.NewMatrix(len(warps), s.crop.Cells())
	for i, w := range warps {
		hog.FillIn(x.Row(i), w, s.usual)
	}
	s.whitener.Whiten(x.Data)
	return x
}

// Asymmetries returns each whitened warp less its mirror image, at unit length. That
// keeps only what tells left from right.
func (s Space) Asymmetries(warps [][]uint8) kernel.Matrix {
	x := s.whiten(warps)
	kernel.Axpy(x.Data, -1, s.whiten(wire.Each(warps, s.crop.Mirror)).Data)
	for i := range x.Rows {
		linear.Normalise(x.Row(i))
	}
	return x
}

// Summarise sums up some boxes of a class.
func (s Space) Summarise(warps [][]uint8, boxes []imaging.Box) tree.Summary {
	summary, n := tree.Summarise(s.whiten(warps), boxes), min(len(warps), tuning.handedBoxes)
	if n < 2 {
		return summary
	}
	// If mirror images were as common as originals, the differences between each
	// warp and its mirror image would point every way, and cancel.
	differences, sum, units := s.Asymmetries(warps[:n]), make([]float32, s.crop.Cells()), 0.0
	for i := range n {
		kernel.Axpy(sum, 1, differences.Row(i))
		units += linear.SquaredLength(differences.Row(i))
	}
	pairs := float64(n * (n - 1))
	summary.Handed = (linear.SquaredLength(sum)-units)/pairs > tuning.handedCosine+tuning.handedNoise/math.Sqrt(pairs)
	return summary
}
