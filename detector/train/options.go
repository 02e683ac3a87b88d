package train

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hierdet/hdet/detector/internal/checkpoint"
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

// Turn says whether an object is still of its class when it is turned.
type Turn string

// The rules for turning.
const (
	// TurnAuto decides for each group, and each angle, from its boxes.
	TurnAuto   Turn = "auto"
	TurnAlways Turn = "always"
	TurnNever  Turn = "never"
)

// NoParts is the value of Options.Parts for rigid templates alone.
const NoParts = -1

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
	// Turn says whether to learn from turned and tilted copies of the photos too. It
	// defaults to TurnAuto.
	Turn Turn
	// Parts is the number of deformable parts for each view, or NoParts. By default
	// eight are tried on objects large enough, and kept if they raise the held-out AP.
	Parts int
	// Compact rounds the weights to 8 bits and leaves out what [Add] needs, for a
	// file several times smaller.
	Compact bool
	// Checkpoints, if set, is a folder in which finished steps are kept. With Resume,
	// training goes on from them to the model that an unbroken run would have given,
	// and fails if the data or the settings have changed. Without, they are deleted.
	Checkpoints string
	Resume      bool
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
	mostParts     = 16
)

// settings returns the options that a resumed run must share. Compact only rounds the result.
func (o Options) settings() checkpoint.Settings {
	return checkpoint.Settings{
		Prior: string(o.Prior), Tree: o.Tree, Classes: o.Classes, Mirror: string(o.Mirror), Turn: string(o.Turn),
		Parts: o.Parts, Memory: o.Memory, Seed: o.Seed,
	}
}

// resolve fills in the defaults.
func (o Options) resolve() (Options, error) {
	o.Prior, o.Mirror, o.Turn, o.Memory = cmp.Or(o.Prior, Tree), cmp.Or(o.Mirror, MirrorAuto), cmp.Or(o.Turn, TurnAuto), cmp.Or(o.Memory, defaultMemory)
	switch {
	case o.Prior != Tree && o.Prior != Flat && o.Prior != None:
		return o, fmt.Errorf("unknown prior %q: use tree, flat or none", o.Prior)
	case o.Mirror != MirrorAuto && o.Mirror != MirrorAlways && o.Mirror != MirrorNever:
		return o, fmt.Errorf("unknown rule for mirroring %q: use auto, always or never", o.Mirror)
	case o.Turn != TurnAuto && o.Turn != TurnAlways && o.Turn != TurnNever:
		return o, fmt.Errorf("unknown rule for turning %q: use auto, always or never", o.Turn)
	case o.Tree != nil && o.Prior != Tree:
		return o, fmt.Errorf("a tree was given, but the prior %q has no groups", o.Prior)
	case o.Parts < NoParts || o.Parts > mostParts:
		return o, fmt.Errorf("a view cannot have %d parts: the most is %d", o.Parts, mostParts)
	case o.Memory < leastMemory:
		return o, fmt.Errorf("a memory budget of %d bytes is too small: give at least 128M", o.Memory)
	case o.Resume && o.Checkpoints == "":
		return o, errors.New("there is no folder of checkpoints to resume from")
	}
	return o, nil
}
