package machine

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/internal/kernel"
)

// annealer moves from independent units with their usual means, at beta = 0, to the machine.
// Every field is base + beta (field - base). One side is summed out of the weights.
type annealer struct {
	*Machine
	base           [][]float32
	state, fields  State
	blended, drift []float32
	summed         int
	dice           *Dice
}

// schedule spends most steps near 1, where the modes form.
func schedule(t float64) float64 { return 1 - (1-t)*(1-t)*(0.7-0.3*t) - 0.3*(1-t) }

// ExactLogZ sums over every state of the hidden units, if the machine is an RBM with few of them.
func (m *Machine) ExactLogZ() (logZ float64, ok bool) {
	const mostUnits, batch = 16, 256
	top := &m.Layers[m.Top()]
	if len(m.Layers) > 2 || top.Unit != Binary || top.Size > mostUnits {
		return 0, false
	}
	s, logs := m.NewState(min(batch, 1<<top.Size)), make([]float64, 0, 1<<top.Size)
	for len(logs) < 1<<top.Size {
		for i, hidden := range s[1].List() {
			for j := range hidden {
				hidden[j] = float32((len(logs) + i) >> j & 1)
			}
		}
		m.field(s[0], 0, s)
		for i, field := range s[0].List() {
			logs = append(logs, m.Layers[0].logSum(field)+float64(kernel.Dot(s[1].Row(i), top.Bias)))
		}
	}
	return floats.LogSumExp(logs), true
}

// LogZ estimates the log partition function by annealed importance sampling, with its
// standard error. Like any such estimate it is more often too low than too high.
func (m *Machine) LogZ(ctx context.Context, runs, steps int, dice *Dice, progress func(done int)) (logZ, stderr float64, _ error) {
	a := &annealer{Machine: m, state: m.NewState(runs), fields: m.NewState(runs), dice: dice}
	var units [2]int
	for l := range m.Layers {
		layer := &m.Layers[l]
		a.base = append(a.base, layer.baseField())
		logZ += layer.logSum(a.base[l])
		units[m.side(l)] += layer.Size
	}
	if units[1] > units[0] {
		a.summed = 1
	}
	a.draw(1-a.summed, 0)
	logWeights := make([]float64, runs)
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return 0, 0, err
		}
		from, to := schedule(float64(step)/float64(steps)), schedule(float64(step+1)/float64(steps))
		a.listen(a.summed)
		a.weigh(logWeights, float32(from), float32(to))
		a.draw(a.summed, float32(to))
		a.listen(1 - a.summed)
		a.draw(1-a.summed, float32(to))
		progress(step + 1)
	}
	mean := floats.LogSumExp(logWeights) - math.Log(float64(runs))
	for i, w := range logWeights {
		logWeights[i] = math.Exp(w - mean)
	}
	return logZ + mean, stat.StdDev(logWeights, nil) / math.Sqrt(float64(runs)), nil
}

// listen sets one side's fields, less their base.
func (a *annealer) listen(side int) {
	for l, f := range a.fields {
		if a.side(l) == side {
			a.sum(f, repeated(a.excess(l), f.Rows), a.terms(l, a.state, everyLayer))
		}
	}
}

// excess returns a layer's bias less its base, valid until the next call.
func (a *annealer) excess(l int) []float32 {
	a.drift = append(a.drift[:0], a.Layers[l].Bias...)
	kernel.Axpy(a.drift, -1, a.base[l])
	return a.drift
}

func (a *annealer) blend(l, i int, beta float32) []float32 {
	a.blended = append(a.blended[:0], a.base[l]...)
	kernel.Axpy(a.blended, beta, a.fields[l].Row(i))
	return a.blended
}

func (a *annealer) weigh(logWeights []float64, from, to float32) {
	for l := range a.Layers {
		layer, excess := &a.Layers[l], a.excess(l)
		for i := range logWeights {
			if a.side(l) == a.summed {
				logWeights[i] += layer.logSum(a.blend(l, i, to)) - layer.logSum(a.blend(l, i, from))
			} else {
				logWeights[i] += float64((to - from) * kernel.Dot(a.state[l].Row(i), excess))
			}
		}
	}
}

func (a *annealer) draw(side int, beta float32) {
	for l, x := range a.state {
		for i := 0; i < x.Rows && a.side(l) == side; i++ {
			mean := a.blend(l, i, beta)
			a.Layers[l].Mean(mean)
			a.Layers[l].Draw(x.Row(i), mean, a.dice)
		}
	}
}
