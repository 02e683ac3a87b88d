package vit

import "time"

// Operation is a kind of work in the quantised pass.
type Operation int

// Attention is its two products, Quantising includes the rotations, and Norms the residual sums.
const (
	Linear Operation = iota
	Attention
	Softmax
	Quantising
	Activation
	Norms
	Embedding
	Results
	operations
)

func (o Operation) String() string {
	return [operations]string{"linear layers", "attention's products", "softmax", "rotating and quantising", "GELU", "LayerNorm and residuals", "patches", "output"}[o]
}

// Profile is the time spent on each Operation.
type Profile [operations]time.Duration

// clock shares a thread's time among the operations, if it has a profile.
type clock struct {
	profile *Profile
	last    time.Time
}

func (c *clock) begin() {
	if c.profile != nil {
		c.last = time.Now()
	}
}

// charge books the time since the last call.
func (c *clock) charge(o Operation) {
	if c.profile != nil {
		spent := time.Since(c.last)
		c.profile[o] += spent
		c.last = c.last.Add(spent)
	}
}

// Time adds the first thread's time in later runs to profile, until it is called with nil.
func (p *Pass) Time(profile *Profile) {
	if p.clock != nil {
		p.clock.profile = profile
	}
}
