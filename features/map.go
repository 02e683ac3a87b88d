package features

import "slices"

// ByteScale is the byte that stands for a feature value of 1.
const ByteScale = 255

// Map is a grid of cells: channel c of cell (x, y) is Data[(y*Cols+x)*Channels+c].
type Map struct {
	Cols, Rows, Channels int
	Data                 []float32
}

// ByteMap is a [Map] whose values are multiplied by [ByteScale] and rounded.
type ByteMap struct {
	Cols, Rows, Channels int
	Data                 []uint8
}

// resize returns n elements with any contents, in s's memory if they fit.
func resize[T uint8 | float32](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
