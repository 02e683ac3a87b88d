package oneshot

import (
	"context"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
)

func init() {
	for name, flat := range map[string]bool{"normal-gamma": false, "normal-gamma-flat": true} {
		recipes[name] = recipe{
			learn: func(ctx context.Context, l *lesson) (method, error) {
				if err := l.project(); err != nil {
					return nil, err
				}
				m, err := normalgamma.Fit(ctx, l.projection, l.projected, l.labels, flat, l.random())
				return metric{m}, err
			},
			restore: func(r *tensors.Reader, inputs, classes int) method {
				return metric{normalgamma.Restore(r, inputs, classes)}
			},
		}
	}
}

// metric is the Normal-Gamma method.
type metric struct{ *normalgamma.Model }

func (m metric) see(_ context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	return m.Apply(x), nil
}

func (m metric) score(classes []kernel.Matrix, rows kernel.Matrix) kernel.Matrix {
	scores := kernel.NewMatrix(len(classes), rows.Rows)
	for c, examples := range classes {
		class := m.Infer(examples)
		class.Score(scores.Row(c), rows)
	}
	return scores
}

func (m metric) familiarities(rows kernel.Matrix) []normalgamma.Familiarity {
	return m.Familiarities(rows)
}

func (m metric) tree() hierprior.Tree { return m.Tree }

func (m metric) store(w *tensors.Writer) { m.Store(w) }
