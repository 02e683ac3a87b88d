package machine

import "github.com/hierdet/hdet/internal/linear"

// Chains is a batch of Gibbs chains, as package temper takes them. Clones share their dice.
type Chains struct {
	machine *Machine
	State   State
	// Means holds each layer's conditional mean at its last update.
	Means State
	// Clamped layers are never updated.
	Clamped []bool
	fields  State
	dice    *Dice
	// density is f of each chain, if version is the machine's.
	density []float64
	version int
}

// NewChains starts chains at some states, which they keep.
func (m *Machine) NewChains(start State, dice *Dice) *Chains {
	n := start.Len()
	return &Chains{machine: m, State: start, Means: start.Clone(), Clamped: make([]bool, len(start)), fields: m.NewState(n), dice: dice, density: make([]float64, n), version: -1}
}

// RandomState draws n states in which all units are independent, with their usual means.
func (m *Machine) RandomState(n int, dice *Dice) State {
	s := m.NewState(n)
	for l := range s {
		m.Layers[l].draws(s[l], repeated(m.Layers[l].Usual, n), dice)
	}
	return s
}

// Len returns the number of chains.
func (c *Chains) Len() int { return len(c.density) }

// Step updates the first layer's side and then the other, or the reverse. A nil beta is 1.
func (c *Chains) Step(beta []float64, reverse bool) {
	m, sides := c.machine, [2]int{0, 1}
	if reverse {
		sides = [2]int{1, 0}
	}
	c.version = m.version
	for _, side := range sides {
		for l := range m.Layers {
			if m.side(l) != side {
				continue
			}
			if c.Clamped[l] {
				c.version = -1
				continue
			}
			c.update(l, beta)
		}
	}
	m.logDensityFrom(c.density, c.State, c.fields, sides[1])
}

func (c *Chains) update(l int, beta []float64) {
	m := c.machine
	m.field(c.fields[l], l, c.State)
	for i := range c.Len() {
		mean := c.Means[l].Row(i)
		if copy(mean, c.fields[l].Row(i)); beta != nil && beta[i] != 1 {
			linear.Scale(mean, float32(beta[i]))
		}
		m.Layers[l].Mean(mean)
		m.Layers[l].Draw(c.State[l].Row(i), mean, c.dice)
	}
}

// Release updates one layer, though it may be clamped.
func (c *Chains) Release(l int) {
	c.update(l, nil)
	c.version = -1
}

// LogDensity sets dst to f of each chain.
func (c *Chains) LogDensity(dst []float64) {
	if c.version != c.machine.version {
		c.machine.logDensity(c.density, c.State, c.fields)
		c.version = c.machine.version
	}
	copy(dst, c.density)
}

// Clone returns chains with copies of the states.
func (c *Chains) Clone() *Chains {
	clone := c.machine.NewChains(c.State.Clone(), c.dice)
	clone.Clamped = c.Clamped
	return clone
}

// Set copies into chain i the state of another batch's chain j.
func (c *Chains) Set(i int, from *Chains, j int) {
	for l, x := range from.State {
		copy(c.State[l].Row(i), x.Row(j))
	}
	if c.density[i] = from.density[j]; from.version != c.version {
		c.version = -1
	}
}

// smoothed returns the state after a forward step, with the side that was drawn last at
// its mean. That has the same statistics with less noise.
func (c *Chains) smoothed() State {
	s := append(State{}, c.State...)
	for l := range s {
		if c.machine.side(l) == 1 {
			s[l] = c.Means[l]
		}
	}
	return s
}
