package hog

import (
	"fmt"
	"slices"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Whitener returns the background's for windows of cols x rows cells. With it, a mean window
// gives a template by linear discriminant analysis, as in Hariharan, Malik and Ramanan (2012).
func (m *Model) Whitener(cols, rows int) (*features.Whitener, error) {
	const ridge = 0.01 // in squared feature units
	w, err := m.Background.Whitener(cols, rows, ridge)
	if err != nil {
		return nil, fmt.Errorf("whitening the boxes: %w", err)
	}
	return w, nil
}

// FillIn sets dst to a window in feature units, with the background's usual cell in place of
// those outside the picture. The background has none of them, so whitening would
// make being cut by the edge the most striking thing about an object.
func FillIn(dst []float32, window []uint8, usual []float32) {
	clear(dst)
	kernel.AxpyBytes(dst, linear.Unit, window[:len(dst)])
	for cell := range slices.Chunk(dst, len(usual)) {
		if cell[kernel.HOGChannels] > 0 {
			copy(cell, usual)
		}
	}
}

// MeanWindow averages the first n features of some windows, each filled in.
func (m *Model) MeanWindow(windows [][]uint8, n int) []float32 {
	mean, x, usual := make([]float32, n), make([]float32, n), m.Background.Mean()
	for _, w := range windows {
		FillIn(x, w, usual)
		kernel.Axpy(mean, 1/float32(len(windows)), x)
	}
	return mean
}
