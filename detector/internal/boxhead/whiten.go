package boxhead

import (
	"context"

	"github.com/hierdet/hdet/internal/kernel"
)

const (
	whitenRidge = 1
	whitenGain  = 3
)

// whitener returns a matrix that whitens the stem's inputs, up to a ridge, on a sample of the photos.
func (h *Head) whitener(ctx context.Context, photos Photos) (kernel.Matrix, error) {
	n, p, picks := h.stem.In, pass{Head: h}, sample(photos.Len)
	moments, m := kernel.NewMatrix(n, n), kernel.NewMatrix(n, n)
	for _, i := range picks {
		photo, err := photos.Get(ctx, 0, i)
		if err != nil {
			return m, err
		}
		p.Reset(nil, nil)
		x := p.input(photo.Cells, window{Grid: photo.Cells.Grid}).V
		every := (x.Rows + 255) / 256
		x.Rows, x.Stride = x.Rows/every, x.Stride*every
		kernel.Gemm(true, false, 1/float32(x.Rows*len(picks)), x, x, 1, moments)
	}
	for i := range n {
		moments.Row(i)[i] += whitenRidge
		m.Row(i)[i] = whitenGain
	}
	if err := kernel.Cholesky(moments); err != nil {
		return m, err
	}
	kernel.SolveLower(moments, m)
	return m, nil
}
