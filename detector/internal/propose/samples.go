package propose

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/imaging"
)

// Sample is a labelled feature vector. It is a wire type.
type Sample struct {
	Photo    int     `json:"photo"`
	View     int     `json:"view"`
	Features []uint8 `json:"features"`
	// Found is true for a candidate, false for a jittered labelled box.
	Found    bool `json:"found,omitempty"`
	Positive bool `json:"positive,omitempty"`
	// Weight is the number of negatives that one stands for.
	Weight float32 `json:"weight,omitempty"`
	// Class and Correction are those of the object that a positive shows.
	Class      int       `json:"class,omitempty"`
	Correction []float32 `json:"correction,omitempty"`
}

// Round is one turn of taking samples. Its number decides which negatives are drawn.
type Round struct {
	Number int
	Label  string
	Share  float64 // of the stage's time
}

// Samples returns what the last stage of a model is fitted to, within the budget: the
// positives, and as many of the negatives as there is room for.
func Samples(ctx context.Context, run *job.Run, set *photos.Set, m cascade.Model, c Candidates, r Round) ([]Sample, error) {
	room := run.Budget(job.Features) / (m.Classifier.Stages[m.Classifier.Last()].Layout.Len + tuning.sampleBytes)
	positives := 0
	for _, in := range set.Instances {
		positives += copies(set.Classes[in.Class])
	}
	var margins []float32
	for i, p := range set.Photos {
		if c.Scanned[i] {
			positives += len(p.Objects) * tuning.foundPerObject / 2
		}
		for _, record := range c.Records[i] {
			margins = append(margins, record.Margin)
		}
	}
	in := sampling{Model: stored.Cascade(m), Candidates: c, Seed: run.Seed, Round: r.Number}
	in.Thin = max(0, 1-tuning.positiveShare*float64(room)/float64(positives))
	in.Lottery = newLottery(margins, min(room-int(float64(positives)*(1-in.Thin)), tuning.mostNegatives))
	list := c.where(set, func(p *photos.Photo, scanned bool) bool { return scanned || p.HasInstances() })
	byPhoto, err := gathering.Run(ctx, run, job.Order{Set: set, Photos: list, Label: r.Label, Share: r.Share}, in)
	return slices.Concat(byPhoto...), err
}

type sampling struct {
	Model      stored.Cascade `json:"model"`
	Candidates Candidates     `json:"candidates"`
	Seed       uint64         `json:"seed"`
	Round      int            `json:"round"`
	// Thin is the share of positives to drop.
	Thin    float64 `json:"thin"`
	Lottery lottery `json:"lottery"`
}

var gathering = job.NewPass("gather", func(set *photos.Set, in sampling) func() job.Visitor[[]Sample] {
	plan := in.Model.Proposer.Prepare(in.Model.Classifier.Presence)
	return func() job.Visitor[[]Sample] {
		s := sampler{sampling: in, set: set, views: in.Model.Classifier.Views, scanner: plan.NewScanner(1)}
		return job.Seeing(func(ctx context.Context, p job.Photo) ([]Sample, error) {
			if err := s.scanner.Open(ctx, p.Picture, candidate.Mode{}); err != nil {
				return nil, err
			}
			return slices.Concat(s.jittered(p), s.found(p)), nil
		})
	}
})

// sampler is the scratch space for taking samples from one photo at a time.
type sampler struct {
	sampling
	set     *photos.Set
	views   candidate.Views
	scanner candidate.Scanner
}

// take describes a box of the photo, or of its mirror image, as a view finds it there. It
// also tells whether the features are those of a mirror image.
func (s *sampler) take(p job.Photo, view int, box imaging.Box, mirrored bool) (_ Sample, seenMirrored bool) {
	r := candidate.Request{Stage: s.Model.Classifier.Last(), View: view, Box: box, Mirrored: mirrored != s.views[view].Reflected}
	return Sample{Photo: p.Index, View: view, Features: slices.Clone(s.scanner.Describe(0, r).Features)}, r.Mirrored
}

// copies is the number of jittered samples of a box. Rare classes get more.
func copies(c photos.Class) int {
	least := 1
	if c.Mirrored {
		least = 2
	}
	return stats.Clamp(tuning.jitteredPerClass/c.Training, least, tuning.mostCopies)
}

// thinned decides whether to drop a positive for lack of room.
func (s *sampler) thinned(class int, rng *rand.Rand) bool {
	return rng.Float64() < s.Thin*min(1, float64(s.set.Classes[class].Training)/tuning.rareBoxes)
}

// jittered takes the photo's instances, each a little off its box, as the proposer would find it.
func (s *sampler) jittered(p job.Photo) (samples []Sample) {
	rng := job.Random(s.Seed, job.Jitter, p.Index)
	for _, in := range s.set.InstancesOf(p.Photo) {
		for k := range copies(s.set.Classes[in.Class]) {
			side := 0
			if in.Views[1] != candidate.NoView {
				side = (k + p.Index) % 2
			}
			box := candidate.Jitter(in.Box, rng).Intersect(p.Bounds)
			if in.Views[side] == candidate.NoView || box.Area() == 0 || s.thinned(in.Class, rng) {
				continue
			}
			sample, mirrored := s.take(p, in.Views[side], box, side == 1)
			sample.Positive, sample.Class, sample.Correction = true, in.Class, candidate.Correction(mirrored, box, in.Box)
			samples = append(samples, sample)
		}
	}
	return samples
}

// found takes the strongest candidates on each object, and draws from the background.
func (s *sampler) found(p job.Photo) (samples []Sample) {
	const streamsPerPhoto = 16 // more than there are rounds
	rng, onObject := job.Random(s.Seed, job.Sampling, p.Index*streamsPerPhoto+s.Round), map[photos.Object]int{}
	strongerFirst := func(a, b Record) int { return cmp.Compare(b.Margin, a.Margin) }
	for _, c := range slices.SortedStableFunc(slices.Values(s.Candidates.Records[p.Index]), strongerFirst) {
		o, iou := s.set.Closest(p.Photo, s.views[c.View].Group, c.box())
		positive, chance := iou >= tuning.positiveIoU, s.Lottery.chance(c.Margin)
		if positive {
			if onObject[o]++; onObject[o] > tuning.foundPerObject || s.thinned(o.Class, rng) {
				continue
			}
		} else if iou >= tuning.negativeIoU || p.Ignores(c.box()) || !s.set.GivesNegatives(p.Photo, s.views[c.View].Group) || rng.Float64() >= chance {
			continue
		}
		sample, mirrored := s.take(p, int(c.View), c.box(), false)
		if sample.Found, sample.Positive, sample.Weight = true, positive, float32(1/chance); positive {
			sample.Class, sample.Correction = o.Class, candidate.Correction(mirrored, c.box(), o.Box)
		}
		samples = append(samples, sample)
	}
	return samples
}
