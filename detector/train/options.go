package train

import (
	"cmp"
	"errors"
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

// settings are the options that the model depends on, with their defaults filled in.
type settings struct {
	Prior   Prior
	Tree    [][]string
	Only    []string
	Mirror  Mirror
	Turn    Turn
	Parts   int
	Compact bool
	Memory  int64
	Seed    uint64
}

type setting struct{ name, value string }

// list names the settings that a resumed run must share. Compact only rounds the result.
func (s settings) list() []setting {
	parts := fmt.Sprint(max(s.Parts, 0))
	if s.Parts == 0 {
		parts = "auto"
	}
	return []setting{
		{"prior", string(s.Prior)}, {"tree", fmt.Sprintf("%q", s.Tree)}, {"classes", fmt.Sprintf("%q", s.Only)},
		{"mirror", string(s.Mirror)}, {"turn", string(s.Turn)}, {"parts", parts},
		{"memory", fmt.Sprintf("%d bytes", s.Memory)}, {"seed", fmt.Sprint(s.Seed)},
	}
}

func (o Options) jobs() int { return parallel.Jobs(o.Jobs) }

func (o Options) resolve() (settings, error) {
	s := settings{
		Prior: cmp.Or(o.Prior, Tree), Tree: o.Tree, Only: o.Classes, Mirror: cmp.Or(o.Mirror, MirrorAuto), Turn: cmp.Or(o.Turn, TurnAuto),
		Parts: o.Parts, Compact: o.Compact, Memory: cmp.Or(o.Memory, defaultMemory), Seed: o.Seed,
	}
	switch {
	case s.Prior != Tree && s.Prior != Flat && s.Prior != None:
		return s, fmt.Errorf("unknown prior %q: use tree, flat or none", s.Prior)
	case s.Mirror != MirrorAuto && s.Mirror != MirrorAlways && s.Mirror != MirrorNever:
		return s, fmt.Errorf("unknown rule for mirroring %q: use auto, always or never", s.Mirror)
	case s.Turn != TurnAuto && s.Turn != TurnAlways && s.Turn != TurnNever:
		return s, fmt.Errorf("unknown rule for turning %q: use auto, always or never", s.Turn)
	case s.Tree != nil && s.Prior != Tree:
		return s, fmt.Errorf("a tree was given, but the prior %q has no groups", s.Prior)
	case s.Parts < NoParts || s.Parts > mostParts:
		return s, fmt.Errorf("a view cannot have %d parts: the most is %d", s.Parts, mostParts)
	case s.Memory < leastMemory:
		return s, fmt.Errorf("a memory budget of %d bytes is too small: give at least 128M", s.Memory)
	case o.Resume && o.Checkpoints == "":
		return s, errors.New("there is no folder of checkpoints to resume from")
	}
	return s, nil
}

// The shares of the memory budget. Negatives are gone before candidates and their
// evidence come; the rest is left to scratch space and the garbage collector.
const (
	photoShare     = 0.25
	negativeShare  = 0.30
	candidateShare = 0.05
	evidenceShare  = 0.36
)

func (s settings) share(fraction float64) int { return int(float64(s.Memory) * fraction) }
