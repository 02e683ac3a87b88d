package train

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hierdet/hdet/internal/backbone"
)

// Prior says which levels of weights the classes share.
type Prior string

// The priors. Flat and None are the baselines for Tree. All three weigh the same candidates.
const (
	// Tree sums a global, a group and a class term.
	Tree Prior = "tree"
	// Flat sums a global and a class term.
	Flat Prior = "flat"
	// None shares no class weights.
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
	// Features is "hog", the default; a network, as "dinov2", "dinov2-base" or the path of a
	// folder; or "auto", which tries HOG and "dinov2" on a sample and keeps the better. A
	// published network's weights are downloaded if this machine lacks them. Mirror, Turn
	// and Parts concern HOG alone.
	Features string
	// Cells is the number that a network divides each photo into. By default it comes from the
	// sizes of the boxes.
	Cells int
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
	// Unlabelled lists photos that have no labels. A first model searches them, and a second learns
	// from its sure matches too, as uncertain examples, and from the background around those.
	Unlabelled []string
	// CrossValidate has a set of few photos trained three more times, each without a third of them, so
	// that every photo counts in [Result.HeldOut].
	CrossValidate bool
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

	// guessed counts the items at the end of the set whose labels a model gave.
	guessed int
}

const (
	defaultMemory = 4 << 30
	leastMemory   = 128 << 20
	mostParts     = 16
)

// resolve fills in the defaults.
func (o Options) resolve() (Options, error) {
	o.Prior, o.Mirror, o.Turn, o.Memory = cmp.Or(o.Prior, Tree), cmp.Or(o.Mirror, MirrorAuto), cmp.Or(o.Turn, TurnAuto), cmp.Or(o.Memory, defaultMemory)
	o.Features = cmp.Or(o.Features, hogFeatures)
	switch {
	case o.Cells < 0 || o.Cells > backbone.MaxCells:
		return o, fmt.Errorf("%d cells are outside the limits of 1 to 16,384", o.Cells)
	case o.Cells > 0 && o.Features == hogFeatures:
		return o, errors.New("a number of cells is for a network, and the features are hog")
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
