// Package npyfile exports matrices as NumPy arrays.
package npyfile

import (
	"io"
	"slices"

	"codeberg.org/sbinet/npyio"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/kernel"
)

// Write stores a matrix as float32, in a file that is never left half written.
func Write(path string, m kernel.Matrix) error {
	return WriteRows(path, m.List())
}

// WriteRows is Write for rows of one length.
func WriteRows(path string, rows [][]float32) error {
	return atomicfile.Write(path, func(w io.Writer) error { return npyio.Write(w, rows) })
}

// WriteGrid is Write for an array of three dimensions, of which the last two are given.
func WriteGrid(path string, values []float32, cols, channels int) error {
	grid := slices.Collect(slices.Chunk(slices.Collect(slices.Chunk(values, channels)), cols))
	return atomicfile.Write(path, func(w io.Writer) error { return npyio.Write(w, grid) })
}
