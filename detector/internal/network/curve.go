package network

import (
	"math"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/imaging"
)

// Matching tells how templates score boxes.
type Matching struct {
	// Sharpness turns cosines into the logits of a softmax over the templates. A mean of few boxes
	// is noisy, so there an added class's cosine is raised by Bonus times the usual share of
	// noise in a descriptor, over the root of their number.
	Sharpness, Bonus float64
	// Lent is how much of what the prior lends is taken. Siblings are also the likeliest to be mistaken for a class.
	Lent float64
	// Trained is for a class that has weights, and Added for one that has none.
	Trained, Added Curve
}

// Curve gives the log-odds that a box shows an object of a class.
type Curve struct {
	// The weights of the cosine between descriptor and template, of the logarithm of that template's
	// share in the softmax, and of the descriptor's product with the background's mean.
	Cosine, Share, Background float64
	// The weights of the logarithms of the head's objectness and support.
	Objectness, Support float64
	Intercept           float64
	// These are added to Cosine and to Intercept, over the number of the template's boxes.
	FewCosine, FewIntercept float64
}

func logObjectness(p boxhead.Proposal) float64 { return math.Log(max(float64(p.Objectness), 1e-4)) }

// raise adds a template's Shift to the logarithm of a box's objectness, as far as that of a known object.
func raise(objectness, shift float64) float64 {
	return max(objectness, min(objectness+shift, tuning.usualObjectness))
}

// Shortfall returns by how much the logarithm of the objectness in a box falls below that of
// nearly all objects that the head knows. It may think little of a whole new class.
func (b *Boxes) Shortfall(box imaging.Box) float64 { return Shortfall(b.Proposals(), box) }

// Shortfall is [Boxes.Shortfall] among a photo's proposals.
func Shortfall(proposals []boxhead.Proposal, box imaging.Box) float64 {
	shortfall := tuning.mostShortfall
	for _, p := range proposals {
		if p.Box.IoU(box) >= tuning.onObjectIoU {
			shortfall = min(shortfall, max(tuning.lowObjectness-logObjectness(p), 0))
		}
	}
	return shortfall
}
