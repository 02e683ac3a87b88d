package imaging

import (
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

// Resampler holds the scratch space for resampling. The zero value is ready for
// use, by one goroutine at a time.
type Resampler struct {
	// Area makes each pixel the mean of the area under it, drawn from a halving that is
	// twice as fine where there is one. That is sharper, and aliases more.
	Area bool

	across, down axisFilter
	columns      kernel.Columns
	rows         []int16
}

// Resize returns m at another size, anti-aliased as by [Resampler.Sample].
func Resize(m *Image, width, height int) *Image {
	src := &Mipmap{image: m}
	if m.Width+1 >= 2*width && m.Height+1 >= 2*height {
		src.Reset(m)
	}
	var r Resampler
	dst := new(Image)
	r.Sample(dst, src, m.Bounds(), width, height)
	return dst
}

// Sample makes dst a picture of box, width by height pixels, reusing dst's memory.
// The box may be fractional, and where it leaves the image the edge pixels are
// repeated. Pixels are drawn from the smallest halving that is at least as fine as
// dst, through a triangle filter that reaches one pixel of the coarser of the two
// each way: bilinear interpolation when enlarging. An empty image gives black.
func (r *Resampler) Sample(dst *Image, src *Mipmap, box Box, width, height int) {
	full := src.image
	dst.reshape(max(width, 0), max(height, 0), full.Channels)
	if len(dst.Pix) == 0 || len(full.Pix) == 0 {
		clear(dst.Pix)
		return
	}
	stepX, stepY, shape := box.W/float64(width), box.H/float64(height), triangleFilter
	if r.Area && min(stepX, stepY) > 1 {
		stepX, stepY, shape = stepX/2, stepY/2, areaFilter
	}
	m := src.octave(stepX, stepY)
	r.filter(dst, m, box.Scale(float64(m.Width)/float64(full.Width), float64(m.Height)/float64(full.Height)), shape)
}

// filter fills dst with box of src, a few rows at a time so that the
// intermediate rows stay in the cache.
func (r *Resampler) filter(dst, src *Image, box Box, shape filterShape) {
	if r.across.plan(axis{shape, box.X, box.W, src.Width, dst.Width, kernel.ColumnUnit}) {
		r.columns.Reset(r.across.taps)
	}
	r.down.plan(axis{shape, box.Y, box.H, src.Height, dst.Height, kernel.RowUnit})

	const cachedValues = 8192
	span, taps := r.across.span, r.down.taps
	batch := min(dst.Height, max(8, cachedValues/span))
	size := batch*span + kernel.RowPadding
	r.rows = slices.Grow(r.rows[:0], size)[:size]
	for c := range src.Channels {
		in, out := src.Plane(c)[r.down.first*src.Width+r.across.first:], dst.Plane(c)
		for y := 0; y < dst.Height; y += batch {
			end := min(y+batch, dst.Height)
			part := kernel.Taps{Count: taps.Count, Starts: taps.Starts[y:end], Weights: taps.Weights[y*taps.Count:]}
			kernel.BlendRows(r.rows, span, in, src.Width, span, part)
			kernel.BlendColumns(out[y*dst.Width:], dst.Width, r.rows, span, end-y, &r.columns)
		}
	}
}
