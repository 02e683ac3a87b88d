package features

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/whiten"
)

// Whitener decorrelates windows of one size. It is immutable, so goroutines may share it.
type Whitener struct {
	mean   []float32       // the background's mean window
	factor whiten.Cholesky // L, with L L' = Sigma + ridge*I
}

// Whitener returns the whitener for windows of cols x rows cells. The ridge, in
// squared feature units, is added to every variance; 0.01 suits HOG. The first call
// after [Background.Add] also estimates the covariances.
func (b *Background) Whitener(cols, rows int, ridge float64) (*Whitener, error) {
	if min(cols, rows) < 1 || max(cols, rows) > b.reach+1 {
		return nil, fmt.Errorf("cannot whiten windows of %dx%d cells: the background serves 1 to %d cells a side", cols, rows, b.reach+1)
	}
	c := b.estimate()
	if c == nil {
		return nil, errors.New("cannot whiten windows: the background has seen no cells")
	}
	factor, err := whiten.NewCholesky(c.window(cols, rows), float32(ridge))
	if err != nil {
		return nil, fmt.Errorf("cannot whiten windows of %dx%d cells with a ridge of only %g: %w", cols, rows, ridge, err)
	}
	return &Whitener{mean: slices.Repeat(c.mean, cols*rows), factor: factor}, nil
}

// window assembles the lower triangle of the covariance of a window.
func (c *covariances) window(cols, rows int) kernel.Matrix {
	channels := len(c.mean)
	sigma := kernel.NewMatrix(cols*rows*channels, cols*rows*channels)
	for p := range cols * rows {
		for q := range p + 1 {
			block := c.at(p%cols-q%cols, p/cols-q/cols)
			for i := range channels {
				copy(sigma.Row(p*channels + i)[q*channels:], block[i*channels:][:channels])
			}
		}
	}
	return sigma
}

// Whiten replaces each window x, in feature units, by L^-1 (x - mean). rows holds
// any number of windows, one after another; many at once are much faster.
func (w *Whitener) Whiten(rows []float32) {
	n := len(w.mean)
	if len(rows)%n != 0 {
		panic("features: Whiten needs a whole number of windows")
	}
	const batch = 480
	for part := range slices.Chunk(rows, batch*n) {
		x := dense(len(part)/n, n, part)
		for i := range x.Rows {
			kernel.Axpy(x.Row(i), -1, w.mean)
		}
		w.factor.Rows(x)
	}
}

// Template returns (Sigma + ridge*I)^-1 (mean - the background's mean): the linear
// discriminant between the background and windows with the given mean.
func (w *Whitener) Template(mean []float32) []float32 {
	if len(mean) != len(w.mean) {
		panic("features: Template needs exactly one window")
	}
	template := slices.Clone(mean)
	w.Whiten(template)
	w.factor.Weights(dense(1, len(template), template))
	return template
}
