package peers

import "context"

// Core measures what one core can do at best.
type Core struct{ *session }

// NewCore compiles and starts the driver. Close stops and removes it.
func NewCore(ctx context.Context) (*Core, error) {
	s, err := open(ctx, "peak", library{packages: "g++"})
	if err != nil {
		return nil, err
	}
	return &Core{s}, nil
}

// Peak returns the most float32 multiply-adds a second over a few short bursts, which
// use the widest vectors and touch no memory.
func (c *Core) Peak() (float64, error) { return c.ask("peak", nil) }

// BytePeak is Peak for bytes, by the fewest instructions that multiply and add them.
func (c *Core) BytePeak() (float64, error) { return c.ask("bytes", nil) }
