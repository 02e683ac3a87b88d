// Package job is what the stages of training have in common apart from their data: the
// seed, the budget, progress, and steps whose results outlive the process.
//
// A [Pass] computes something from each of a list of photos, in this process or as tasks in
// others. Work is cut into pieces by the data alone, each with its own random stream, and
// merged in a fixed order, so that neither the jobs nor a restart changes a result.
package job

import (
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/imaging"
)

// Run is one run of training.
type Run struct {
	Meter
	Jobs int
	Seed uint64
	// Memory is the budget in bytes.
	Memory   int64
	Warnings []string
	Cache    *photos.Cache

	// dir is "" if no steps are kept. Their files are numbered by stage, and by step within it.
	dir          string
	stage, steps int
}

// New returns a run that keeps no steps. It calls report, unless that is nil, as work advances.
func New(jobs int, seed uint64, memory int64, report func(Progress)) *Run {
	r := &Run{Meter: Meter{report: report}, Jobs: jobs, Seed: seed, Memory: memory}
	r.Cache = &photos.Cache{Room: r.Budget(Pictures)}
	return r
}

// Warn tells the user something that the result should repeat, once.
func (r *Run) Warn(message string) {
	if !slices.Contains(r.Warnings, message) {
		r.Warnings = append(r.Warnings, message)
		r.say(Progress{Warning: message})
	}
}

// Picture returns a photo of a set as training sees it.
func (r *Run) Picture(set *photos.Set, p *photos.Photo) (*imaging.Image, error) {
	return r.Cache.Picture(p, set.Shrink)
}

// Share is a part of the memory budget.
type Share float64

// Negatives are gone before candidates and their features come; the rest of the budget is
// left to scratch space and the garbage collector.
const (
	Pictures   Share = 0.25
	Negatives  Share = 0.30
	Candidates Share = 0.05
	Features   Share = 0.36
	Boxes      Share = 0.03 // of a network's head
)

// Budget returns a share in bytes.
func (r *Run) Budget(s Share) int { return int(float64(r.Memory) * float64(s)) }

// Stream names a use of random numbers.
type Stream uint64

// The streams. Their numbers are part of what a seed means.
const (
	Folds Stream = iota + 1
	Background
	Views
	Jitter
	Sketch
	Sampling
	Placement // and the following, one for each round
)

// Random returns the generator for one use and one item, so that what is drawn
// does not depend on the order in which the work is done.
func Random(seed uint64, use Stream, item int) *rand.Rand {
	const spread = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG((seed+1)*spread+uint64(use), (uint64(item)+1)*spread))
}
