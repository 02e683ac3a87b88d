package cli

import "runtime/debug"

// The default and the least value of --memory.
const (
	defaultMemory = 4 << 30
	leastMemory   = 128 << 20
)

// limitHeap makes the garbage collector keep the process within a budget, until
// restore is called. The trainer bounds only its live data, and left alone the heap
// grows to twice that. A lower limit from GOMEMLIMIT stays in force.
func limitHeap(budget int64) (restore func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, budget/10*9))
	return func() { debug.SetMemoryLimit(before) }
}
