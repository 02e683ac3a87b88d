package compound

import (
	"cmp"
	"context"
	"errors"

	"github.com/hierdet/hdet/dbm/internal/machine"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Continuer completes items of one class from their beginnings, such as a window of frames
// from its first few. It is for one goroutine.
type Continuer struct {
	// Class is what the model has inferred from the examples.
	Class Class
	model *Model
	dice  *machine.Dice
}

// NewContinuer infers a class from some examples.
func (m *Model) NewContinuer(ctx context.Context, examples [][]float32, seed uint64) (*Continuer, error) {
	if len(examples) == 0 {
		return nil, errors.New("give at least one example")
	}
	tables, err := m.Tables(ctx, examples)
	if err != nil {
		return nil, err
	}
	return &Continuer{m.NewClass(tables), m, machine.NewDice(seed, 0)}, nil
}

// Complete draws an item that begins with some numbers, near an example that begins much alike.
//
// One chain of the machine is held at that beginning, under words drawn from the class. A
// machine reproduces a class that it never met only roughly, so more chains are held at the
// example's own beginning, and what they miss of the example is added to the first one's mean.
func (c *Continuer) Complete(ctx context.Context, beginning, example []float32) ([]float32, error) {
	const references, steps = 7, 3
	m := c.model
	if len(example) != m.scaler.Len || len(beginning) > len(example) {
		return nil, errors.New("the example differs in length from the rows that the machine takes")
	}
	x, top := kernel.NewMatrix(1+references, len(example)), m.machine.Top()
	for _, row := range x.List() {
		copy(row, example)
	}
	chains := m.machine.NewChains(m.machine.RandomState(x.Rows, c.dice), c.dice)
	chains.Clamped[0], chains.Clamped[top] = true, true
	for _, words := range chains.State[top].List() {
		m.drawWords(words, c.Class.posterior.Mean, c.dice)
	}
	for range steps {
		copy(x.Row(0), beginning)
		for _, row := range x.List()[1:] {
			copy(row, example[:len(beginning)])
		}
		var err error
		if chains.State[0], err = m.scaler.Apply(x); cmp.Or(err, ctx.Err()) != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		chains.Step(nil, true)
		chains.Release(0)
		x = m.scaler.Invert(chains.Means[0], false)
		usual := linear.MeanRow(x.Slice(1, x.Rows, 0, x.Cols))
		for _, row := range x.List() {
			kernel.Axpy(row, -1, usual)
			kernel.Axpy(row, 1, example)
		}
	}
	copy(x.Row(0), beginning)
	return x.Row(0), nil
}
