package describe

import (
	"slices"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// Describer computes a descriptor. It holds scratch space, so each goroutine needs its own.
type Describer struct {
	descriptor *Descriptor
	picture    imaging.Mipmap
	resampler  imaging.Resampler
	small      imaging.Image
	extractor  *features.Extractor
	cells      features.ByteMap
	// Each block uses these as it likes.
	planes, windows, responses []float32
}

// NewDescriber returns a Describer for d.
func (d *Descriptor) NewDescriber() *Describer {
	return &Describer{descriptor: d, extractor: features.NewExtractor(features.Spec{Cell: 8})}
}

// Describe appends a picture's vector to dst.
func (s *Describer) Describe(dst []float32, m *imaging.Image) []float32 {
	s.picture.Reset(m)
	for b, name := range s.descriptor.recipe.Blocks {
		start := len(dst)
		dst = blocks[name](s, dst)
		for i := start; i < len(dst); i++ {
			dst[i] *= s.descriptor.recipe.Weights[b]
		}
	}
	return dst
}

// canvas is a square picture with values in [0, 1], plane after plane.
type canvas struct {
	side, channels int
	pix            []float32
}

func (c canvas) plane(i int) []float32 { return c.pix[i*c.side*c.side : (i+1)*c.side*c.side] }

func (d *Descriptor) channels() int {
	if d.recipe.Grey {
		return 1
	}
	return 3
}

// paint stretches a box of the picture over a canvas, which is valid until the next call.
func (s *Describer) paint(box imaging.Box, side, channels int) canvas {
	s.resampler.Sample(&s.small, &s.picture, box, side, side)
	c := canvas{side, channels, blank(&s.planes, channels*side*side)}
	for p := range max(channels, s.small.Channels) {
		weight := float32(1) / 255 / float32(max(s.small.Channels/channels, 1))
		kernel.AxpyBytes(c.plane(p%channels), weight, s.small.Plane(p%s.small.Channels))
	}
	return c
}

func (s *Describer) whole(side, channels int) canvas {
	return s.paint(s.picture.Image().Bounds(), side, channels)
}

// cut copies into rows each size x size window that lies wholly on a canvas, stride
// apart. It also returns how many lie across.
func (s *Describer) cut(c canvas, size, stride int) (rows kernel.Matrix, across int) {
	across = (c.side-size)/stride + 1
	rows = matrix(&s.windows, across*across, c.channels*size*size)
	at := 0
	for i := range rows.Rows {
		corner := i/across*stride*c.side + i%across*stride
		for p := range c.channels {
			from := c.plane(p)[corner:]
			for y := range size {
				at += copy(rows.Data[at:at+size], from[y*c.side:])
			}
		}
	}
	return rows, across
}

// respond returns each window's product with each filter.
func (s *Describer) respond(windows, filters kernel.Matrix) kernel.Matrix {
	out := matrix(&s.responses, windows.Rows, filters.Rows)
	kernel.Gemm(false, true, 1, windows, filters, 0, out)
	return out
}

func matrix(memory *[]float32, rows, cols int) kernel.Matrix {
	*memory = slices.Grow((*memory)[:0], rows*cols)[:rows*cols]
	return kernel.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: *memory}
}

func blank(memory *[]float32, n int) []float32 {
	data := matrix(memory, 1, n).Data
	clear(data)
	return data
}

// extend appends n zeros to dst, and returns them too.
func extend(dst []float32, n int) (all, added []float32) {
	dst = append(dst, make([]float32, n)...)
	return dst, dst[len(dst)-n:]
}

// pool appends the square roots of the means of a map over grid x grid overlapping
// regions. The map has a row for each of across x across places, and each place is
// shared bilinearly among the nearest regions.
func pool(dst []float32, values kernel.Matrix, across, grid int) []float32 {
	dst, sums := extend(dst, grid*grid*values.Cols)
	scale := float32(grid*grid) / float32(across*across)
	for i := range values.Rows {
		y, down := share((float32(i/across)+0.5)/float32(across), grid)
		x, right := share((float32(i%across)+0.5)/float32(across), grid)
		for k, w := range [4]float32{(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right} {
			if w > 0 {
				kernel.Axpy(sums[((y+k/2)*grid+x+k%2)*values.Cols:][:values.Cols], w*scale, values.Row(i))
			}
		}
	}
	root(sums)
	return dst
}

// share places a value in [0, 1] between two of n bins. It returns the lower bin, and
// the part that goes to the next.
func share(value float32, n int) (bin int, next float32) {
	at := min(max(value*float32(n)-0.5, 0), float32(n-1))
	return int(at), at - float32(int(at))
}

func root(x []float32) {
	for i, v := range x {
		x[i] = sqrt(v)
	}
}
