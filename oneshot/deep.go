package oneshot

import (
	"cmp"
	"context"
	"math"

	"github.com/hierdet/hdet/dbm/compound"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/tensors"
)

func init() {
	for name, flat := range map[string]bool{"hdp-dbm": false, "flat-hdp-dbm": true} {
		recipes[name] = recipe{
			deep: true,
			learn: func(ctx context.Context, l *lesson) (method, error) {
				machine, err := l.trainMachine(ctx)
				if err != nil {
					return nil, err
				}
				m, err := machine.Fit(ctx, l.x.List(), l.labels, flat, l.forMachine())
				if err != nil {
					return nil, err
				}
				return newTopical(ctx, m, l)
			},
			restore: func(r *tensors.Reader, inputs, classes int) method {
				return restoreTopical(r, inputs, classes)
			},
		}
	}
	recipes["dbm"] = recipe{
		deep: true,
		learn: func(ctx context.Context, l *lesson) (method, error) {
			machine, err := l.trainMachine(ctx)
			if err != nil {
				return nil, err
			}
			m := wordy{machine: machine}
			words, err := m.see(ctx, l.x)
			if err == nil {
				m.nearest = newNearest(nil, words, l.labels)
			}
			return m, err
		},
		restore: func(r *tensors.Reader, inputs, classes int) method {
			m := wordy{machine: compound.RestoreMachine(r, inputs)}
			if r.Err() == nil {
				m.nearest = restoreNearest(r, m.machine.Len(), classes)
			}
			return m
		},
	}
}

func (p *pool) forMachine() compound.Options {
	o, deep := p.options, p.options.Deep
	// A clip's windows overlap, so a machine of the usual size and training would learn them by heart.
	if p.encoder.Clips != nil {
		if len(deep.Hidden) == 0 {
			deep.Hidden = []int{200}
		}
		deep.Words, deep.Epochs = cmp.Or(deep.Words, 50), cmp.Or(deep.Epochs, 30)
		deep.Sweeps, deep.Tuning = cmp.Or(deep.Sweeps, 50), cmp.Or(deep.Tuning, -1)
	}
	// The network's descriptors say more than the usual number of units can keep.
	if p.encoder.Network != nil && len(deep.Hidden) == 0 {
		deep.Hidden = []int{1200}
	}
	deep.Seed, deep.Jobs, deep.Progress = o.Seed, o.Jobs, o.Progress
	return deep
}

// trainMachine trains once, on the training rows and the unlabelled items, for all folds and methods.
func (p *pool) trainMachine(ctx context.Context) (_ *compound.Machine, err error) {
	if p.machine != nil {
		return p.machine, nil
	}
	more, err := p.encoder.Encode(ctx, p.options.Unlabelled, p.options.forItems(""))
	if err != nil {
		return nil, err
	}
	rows := more.List()
	for _, row := range p.training {
		rows = append(rows, p.rows.Row(row))
	}
	p.machine, err = compound.TrainMachine(ctx, rows, p.forMachine())
	return p.machine, err
}

// wordy is the machine without topics: the Hellinger distance between items' words.
type wordy struct {
	*nearest
	machine *compound.Machine
}

func (m wordy) see(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	return rootWords(ctx, m.machine, x)
}

// rootWords returns the square roots of each item's expected words.
func rootWords(ctx context.Context, machine *compound.Machine, x kernel.Matrix) (kernel.Matrix, error) {
	words, err := machine.Words(ctx, x.List())
	roots := linear.FromList(words, machine.Len())
	for i, n := range roots.Data {
		roots.Data[i] = float32(math.Sqrt(float64(n)))
	}
	return roots, err
}

func (m wordy) store(w *tensors.Writer) {
	m.machine.Store(w)
	m.nearest.store(w)
}
