// Package npyfile exports matrices as NumPy arrays.
package npyfile

import (
	"io"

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
