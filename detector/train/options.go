package train

import (
	"cmp"
	"fmt"

	"github.com/hierdet/hdet/internal/parallel"
)

// Prior says which levels of weights the classes share.
type Prior string

// The priors. Flat and None are the baselines for Tree.
const (
	// Tree sums a global, a group and a class term, and scans only groups.
	Tree Prior = "tree"
	// Flat sums a global and a class term.
	Flat Prior = "flat"
	// None shares no weights.
	None Prior = "none"
)

// Mirror says whether an object seen in a mirror is still of its class.
type Mirror string

// The rules for mirroring.
const (
	// MirrorAuto decides for each class from its boxes.
	MirrorAuto   Mirror = "auto"
	MirrorAlways Mirror = "always"
	MirrorNever  Mirror = "never"
)

// Options are the settings of [Train]. The zero value works.
type Options struct {
	// Prior defaults to Tree.
	Prior Prior
	// Tree, if set, lists groups of class names to use in place of learned ones.
	// A class that it does not name stands alone.
	Tree [][]string
	// Classes, if set, names the classes to learn. The others become background.
	Classes []string
	// Mirror defaults to MirrorAuto.
	Mirror Mirror
	// Memory is the budget in bytes, 4 GiB by default. A smaller one keeps fewer
	// photos and negatives in memory.
	Memory int64
	Seed   uint64
	// Jobs is the number of goroutines, by default one for each core.
	Jobs int
	// Progress, if set, is called as the work advances, never concurrently.
	Progress func(Progress)
}

const (
	defaultMemory = 4 << 30
	leastMemory   = 128 << 20
)

func (o Options) resolve() (Options, error) {
	o.Prior, o.Mirror = cmp.Or(o.Prior, Tree), cmp.Or(o.Mirror, MirrorAuto)
	o.Memory, o.Jobs = cmp.Or(o.Memory, defaultMemory), parallel.Jobs(o.Jobs)
	switch {
	case o.Prior != Tree && o.Prior != Flat && o.Prior != None:
		return o, fmt.Errorf("unknown prior %q: use tree, flat or none", o.Prior)
	case o.Mirror != MirrorAuto && o.Mirror != MirrorAlways && o.Mirror != MirrorNever:
		return o, fmt.Errorf("unknown rule for mirroring %q: use auto, always or never", o.Mirror)
	case o.Tree != nil && o.Prior != Tree:
		return o, fmt.Errorf("a tree was given, but the prior %q has no groups", o.Prior)
	case o.Memory < leastMemory:
		return o, fmt.Errorf("a memory budget of %d bytes is too small: give at least 128M", o.Memory)
	}
	return o, nil
}

// The shares of the memory budget. Negatives are gone before crops come; the rest
// is left to scratch space and the garbage collector.
const (
	photoShare    = 0.25
	negativeShare = 0.30
	cropShare     = 0.40
)

func (o Options) share(fraction float64) int { return int(float64(o.Memory) * fraction) }
