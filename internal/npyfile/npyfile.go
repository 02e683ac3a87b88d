// Package npyfile exports matrices as NumPy arrays, in version 1.0 of the format. It does not use
// npyio, whose writer spends over a microsecond on each value of a nested slice.
package npyfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/kernel"
)

// Write stores a matrix as float32, in a file that is never left half written.
func Write(path string, m kernel.Matrix) error {
	return write(path, fmt.Sprintf("%d, %d", m.Rows, m.Cols), m.List()...)
}

// WriteRows is Write for rows of one length.
func WriteRows(path string, rows [][]float32) error {
	if len(rows) == 0 {
		return write(path, "0,")
	}
	return write(path, fmt.Sprintf("%d, %d", len(rows), len(rows[0])), rows...)
}

// WriteGrid is Write for an array of three dimensions, of which the last two are given.
func WriteGrid(path string, values []float32, cols, channels int) error {
	return write(path, fmt.Sprintf("%d, %d, %d", len(values)/(cols*channels), cols, channels), values)
}

func write(path, shape string, parts ...[]float32) error {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	header := "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }"
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
		for i := 0; i < len(parts) && err == nil; i++ {
			err = binary.Write(w, binary.LittleEndian, parts[i])
		}
		return err
	})
}
