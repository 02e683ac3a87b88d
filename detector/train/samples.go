package train

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/imaging"
)

// sample is a box that a judge learns from.
type sample struct {
	Photo, View int
	Evidence    []uint8
	// Found is true for a candidate, false for a jittered labelled box.
	Found    bool
	Positive bool
	// Class and Correction are those of the object that a positive shows.
	Class      int
	Correction []float32
}

const (
	// foundPerObject is the most candidates on one object that become positives.
	foundPerObject = 4
	// A judge learns that a near miss is a miss; a template could not tell.
	judgedNegativeIoU, judgedPositiveIoU = 0.45, 0.6
)

// gatherSamples returns the evidence that the last judge is fitted to, within the
// budget: the positives, and each photo's hardest negatives. In round 0 the judge has
// no weights yet, and the stage before says which are hardest. complete reports that
// there was room for all.
func (t *trainer) gatherSamples(ctx context.Context, round int, label string, share float64) (samples []sample, complete bool, err error) {
	const overhead, mostNegatives = 160, 200_000
	room := t.share(evidenceShare) / (t.Model.EvidenceLen(t.lastJudge()) + overhead)
	positives, scanned, candidates := 0, 0, 0
	for _, in := range t.Instances {
		positives += t.copies(in.Class)
	}
	for _, p := range t.Photos {
		if p.Scanned {
			scanned, candidates = scanned+1, candidates+len(p.Candidates)
			positives += len(p.Objects) * foundPerObject / 2
		}
	}
	o := order{Photos: t.photosWhere(func(p *photo) bool { return p.Scanned || hasInstances(p) }), Round: round, Keep: math.MaxInt32}
	o.Thin = max(0, 1-0.4*float64(room)/float64(positives))
	room = min(room-int(float64(positives)*(1-o.Thin)), mostNegatives)
	if complete = candidates <= room; !complete {
		o.Keep = max(room/scanned, 1)
	}
	byPhoto, err := gathering.run(ctx, t, o, label, share)
	return slices.Concat(byPhoto...), complete, err
}

func (t *trainer) lastJudge() int { return len(t.Model.Judges) - 1 }

var gathering = newPass("gather", func(t *trainer, o order) func() visitor[[]sample] {
	bench := roots.NewBench(t.Model)
	return func() visitor[[]sample] {
		g := gatherer{trainer: t, order: o, hearing: bench.NewHearing()}
		return seeing(func(_ context.Context, i int, picture *imaging.Mipmap) ([]sample, error) {
			g.photo, g.picture = i, picture
			return slices.Concat(g.jittered(), g.candidates()), nil
		})
	}
})

// gatherer is the scratch space for taking samples from one photo at a time.
type gatherer struct {
	*trainer
	order
	hearing *roots.Hearing
	verdict roots.Verdict
	photo   int
	picture *imaging.Mipmap
}

func (g *gatherer) take(view int, box imaging.Box, mirrored bool) sample {
	return sample{Photo: g.photo, View: view, Evidence: slices.Clone(g.hearing.Evidence(g.lastJudge(), g.picture, view, box, mirrored))}
}

// copies is the number of jittered samples of a box. Rare classes get more.
func (t *trainer) copies(class int) int {
	c, least := &t.Classes[class], 1
	if c.Mirrored {
		least = 2
	}
	return clamp(200/c.Taught, least, 12)
}

// thinned decides whether to drop a positive for lack of room. Rare classes keep theirs.
func (g *gatherer) thinned(class int, rng *rand.Rand) bool {
	return rng.Float64() < g.Thin*min(1, float64(g.Classes[class].Taught)/100)
}

// jittered takes the photo's instances, each a little off its box, as the scan would find it.
func (g *gatherer) jittered() (samples []sample) {
	p, rng := &g.trainer.Photos[g.photo], g.random(streamJitter, g.photo)
	for _, in := range g.Instances[p.First:p.End] {
		for k := range g.copies(in.Class) {
			side := 0
			if in.Views[1] != noView {
				side = (k + g.photo) % 2
			}
			box := shake(in.Box, rng).Intersect(p.Bounds)
			if in.Views[side] == noView || box.Area() == 0 || g.thinned(in.Class, rng) {
				continue
			}
			s := g.take(in.Views[side], box, side == 1)
			s.Positive, s.Class, s.Correction = true, in.Class, roots.Correction(box, in.Box)
			if side == 1 {
				s.Correction[0] = -s.Correction[0]
			}
			samples = append(samples, s)
		}
	}
	return samples
}

func shake(b imaging.Box, rng *rand.Rand) imaging.Box {
	const spread = 0.03
	draw := func() float64 { return spread * clamp(rng.NormFloat64(), -2, 2) }
	x, y := b.Centre()
	zoom := draw()
	return imaging.Centred(x+draw()*b.W, y+draw()*b.H, b.W*math.Exp(zoom+draw()), b.H*math.Exp(zoom+draw()))
}

// candidates takes the strongest candidates on each object, and the hardest of the background.
func (g *gatherer) candidates() (samples []sample) {
	// Noise lets in some negatives that are easy only because the last fit saw them.
	const noise, easy = 0.15, -1.2
	type ranked struct {
		candidate
		object   object
		positive bool
		score    float64
	}
	p, rng := &g.trainer.Photos[g.photo], g.random(streamMining, g.photo*16+g.Round)
	var all []ranked
	for _, c := range p.Candidates {
		o, iou := g.closest(p, g.Model.Views[c.View].Group, c.box())
		r := ranked{candidate: c, object: o, positive: iou >= judgedPositiveIoU, score: float64(c.Margin)}
		if !r.positive && (iou >= judgedNegativeIoU || isIgnored(p, c.box())) {
			continue
		}
		if g.Round > 0 {
			g.hearing.Hear(&g.verdict, g.lastJudge(), g.picture, int(c.View), c.box())
			r.score = g.verdict.Presence
		}
		if r.score += noise * rng.NormFloat64(); r.positive || g.Round == 0 || r.score > easy {
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	negatives, onObject := 0, map[object]int{}
	for _, r := range all {
		if r.positive {
			if onObject[r.object]++; onObject[r.object] > foundPerObject || g.thinned(r.object.Class, rng) {
				continue
			}
		} else if negatives++; negatives > g.Keep {
			continue
		}
		s := g.take(int(r.View), r.box(), false)
		if s.Found, s.Positive = true, r.positive; r.positive {
			s.Class, s.Correction = r.object.Class, roots.Correction(r.box(), r.object.Box)
		}
		samples = append(samples, s)
	}
	return samples
}
