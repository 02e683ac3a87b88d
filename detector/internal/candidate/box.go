package candidate

import (
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

// Size returns the square root of a box's area.
func Size(b imaging.Box) float64 { return math.Sqrt(b.Area()) }

// LogAspect returns the logarithm of a box's width over its height. No box counts as
// more than six times as long as it is wide.
func LogAspect(b imaging.Box) float64 {
	const longest = 6.0
	return stats.Clamp(math.Log(b.W/b.H), -math.Log(longest), math.Log(longest))
}

// RampSteps is the number of features that [AppendRamps] appends.
const RampSteps = 16

// AppendRamps appends a number from 0 to RampSteps as ramps, of which each rises over one
// unit. A linear map can then learn any smooth function of it.
func AppendRamps(dst []uint8, steps float64) []uint8 {
	for i := range RampSteps {
		dst = append(dst, uint8(255*stats.Clamp(steps-float64(i), 0, 1)))
	}
	return dst
}

// Jitter moves and stretches a box by a few hundredths of its sides, as a proposer would find it.
func Jitter(b imaging.Box, rng *rand.Rand) imaging.Box {
	const spread = 0.03
	draw := func() float64 { return spread * stats.Clamp(rng.NormFloat64(), -2, 2) }
	x, y := b.Centre()
	zoom := draw()
	return imaging.Centred(x+draw()*b.W, y+draw()*b.H, b.W*math.Exp(zoom+draw()), b.H*math.Exp(zoom+draw()))
}

// Correction returns the four numbers that move one box onto another: the shift of the
// centre, in widths and heights, and the logarithms of the two stretches. They are as
// they look in the picture, or in a mirror.
func Correction(mirrored bool, from, to imaging.Box) []float32 {
	fx, fy := from.Centre()
	tx, ty := to.Centre()
	c := []float32{
		float32((tx - fx) / from.W), float32((ty - fy) / from.H),
		float32(math.Log(to.W / from.W)), float32(math.Log(to.H / from.H)),
	}
	if mirrored {
		c[0] = -c[0]
	}
	return c
}

// Correct moves a box by the Correction that m predicts from x, and clips it to
// the picture. A map without outputs leaves the box where it is.
func Correct(box imaging.Box, m linear.Map, x []uint8, mirrored bool, picture imaging.Box) imaging.Box {
	if len(m.Bias) == 0 {
		return box
	}
	const mostShift, mostStretch = 0.3, 0.5
	at := func(i int, bound float64) float64 { return stats.Clamp(float64(m.At(i, x)), -bound, bound) }
	cx, cy := box.Centre()
	across := at(0, mostShift)
	if mirrored {
		across = -across
	}
	moved := imaging.Centred(cx+across*box.W, cy+at(1, mostShift)*box.H, box.W*math.Exp(at(2, mostStretch)), box.H*math.Exp(at(3, mostStretch)))
	return moved.Intersect(picture)
}
