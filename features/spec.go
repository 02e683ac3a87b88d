package features

import (
	"fmt"

	"github.com/hierdet/hdet/internal/kernel"
)

// The first channel of each kind.
const (
	unsignedChannel = kernel.Orientations
	energyChannel   = unsignedChannel + kernel.Orientations/2
	outsideChannel  = kernel.HOGChannels
	colourChannel   = outsideChannel + 1
	maxChannels     = colourChannel + kernel.ColourChannels
)

// Spec chooses the features.
type Spec struct {
	Cell   int  // the side of a cell in resampled pixels: 4 or 8
	Colour bool // whether colour channels follow the HOG
	// Area reduces pictures as voc-release5 does; see [imaging.Resampler].
	Area bool `json:",omitempty"`
}

// Validate returns an error unless features can be computed for s.
func (s Spec) Validate() error {
	if s.Cell != 4 && s.Cell != 8 {
		return fmt.Errorf("a cell must be 4 or 8 pixels wide, not %d", s.Cell)
	}
	return nil
}

// Channels returns the length of a cell's vector.
func (s Spec) Channels() int {
	if s.Colour {
		return maxChannels
	}
	return colourChannel
}

// Limits returns the largest byte that each channel of a [ByteMap] can hold.
func (s Spec) Limits() []uint8 {
	limits := make([]uint8, s.Channels())
	for c := range limits {
		switch {
		case c == outsideChannel:
			limits[c] = ByteScale
		case c >= energyChannel && c < outsideChannel:
			// Nine normalised bins of length at most 1 sum to at most 3.
			limits[c] = 181
		default:
			limits[c] = 0.4 * ByteScale
		}
	}
	return limits
}

// mirrored[c] is the channel that c becomes when the picture is mirrored.
var mirrored = func() (to [maxChannels]uint8) {
	const signed, unsigned = kernel.Orientations, kernel.Orientations / 2
	for c := range to {
		switch {
		case c < unsignedChannel:
			to[c] = uint8((signed + unsigned - c) % signed)
		case c < energyChannel:
			to[c] = uint8(unsignedChannel + (energyChannel-c)%unsigned)
		case c < outsideChannel:
			to[c] = uint8(energyChannel + (c-energyChannel+2)%4)
		default:
			to[c] = uint8(c)
		}
	}
	return to
}()

// MirrorChannels returns the permutation p, its own inverse, such that channel c
// of a cell is channel p[c] of that cell in the picture mirrored left to right.
func (s Spec) MirrorChannels() []int {
	p := make([]int, s.Channels())
	for c := range p {
		p[c] = int(mirrored[c])
	}
	return p
}

// Mirror sets dst to the features of the mirrored picture, given the features src
// of cols x rows cells. dst may be src.
func (s Spec) Mirror(dst, src []uint8, cols, rows int) {
	mirror(dst, src, cols, rows, s.Channels())
}

// MirrorFloats is [Spec.Mirror] for a template, or a window in feature units.
func (s Spec) MirrorFloats(dst, src []float32, cols, rows int) {
	mirror(dst, src, cols, rows, s.Channels())
}

func mirror[T uint8 | float32](dst, src []T, cols, rows, channels int) {
	for y := range rows {
		for x := range (cols + 1) / 2 {
			left, right := (y*cols+x)*channels, (y*cols+cols-1-x)*channels
			var a, b [maxChannels]T
			copy(a[:], src[left:left+channels])
			copy(b[:], src[right:right+channels])
			toLeft, toRight := dst[left:left+channels], dst[right:right+channels]
			for c, from := range mirrored[:channels] {
				toLeft[c], toRight[c] = b[from], a[from]
			}
		}
	}
}
