package add

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// class is what the boxes of one class show.
type class struct {
	name         string
	study        Study
	fingerprints []uint64 // of the photos that could be read
	failures     []error
	examples     []Example
	summary      tree.Summary
	// boxes counts the labelled examples, and matches the others. photos is what all are worth together.
	boxes, matches int
	photos         float64
	// byGroup holds the mean log-odds that each group gives to the boxes.
	byGroup []float64
}

func usableBoxes(item *dataset.Item, class int) (boxes []imaging.Box) {
	for _, o := range item.Objects {
		if o.Class == class && !o.Ignore && min(o.Box.W, o.Box.H) >= photos.SmallestSide {
			boxes = append(boxes, o.Box)
		}
	}
	return boxes
}

// study looks at the boxes of one of a data set's classes.
func (a *adder) study(ctx context.Context, run *job.Run, data *dataset.Dataset, number int, unlabelled []guess) (*class, error) {
	var items []*dataset.Item
	var aspects []float64
	for i := range data.Items {
		if boxes := usableBoxes(&data.Items[i], number); boxes != nil {
			items, aspects = append(items, &data.Items[i]), append(aspects, candidate.LogAspect(boxes[0]))
		}
	}
	c := &class{name: data.Classes[number]}
	if items = stats.AtMost(items, tuning.mostPhotos); len(items) == 0 {
		return nil, fmt.Errorf("every box of %q is under %d pixels on a side", c.name, photos.SmallestSide)
	}
	plan, copies := cascade.NewPlan(a.Model), stats.Clamp(tuning.wantedCopies/len(items), 1, tuning.mostCopies)
	weights := slices.Repeat([]float64{1}, len(items))
	for _, g := range unlabelled {
		items, weights = append(items, g.item(number)), append(weights, g.weight())
	}
	c.study = a.extender.Study(items, number, stats.Median(aspects))
	byPhoto, failures, prints := make([][]Example, len(items)), make([]error, len(items)), make([]uint64, len(items))
	scorers := make([]*cascade.Scorer, run.Jobs)
	err := parallel.For(ctx, run.Jobs, len(items), func(w, i int) error {
		image, failure := items[i].Load()
		if failures[i] = failure; image == nil {
			return nil
		}
		if scorers[w] == nil {
			scorers[w] = plan.NewScorer(max(run.Jobs/len(items), 1))
		}
		picture := imaging.NewMipmap(image)
		if err := scorers[w].Open(ctx, picture, candidate.Mode{Thorough: true}); err != nil {
			return err
		}
		prints[i] = stored.Fingerprint(image)
		byPhoto[i] = a.describe(scorers[w], usableBoxes(items[i], number), weights[i], copies, rand.New(rand.NewPCG(run.Seed, uint64(i))))
		if err := c.study.Look(ctx, i, Seen{picture, scorers[w].Scanner}, byPhoto[i]); err != nil {
			return err
		}
		a.score(scorers[w], byPhoto[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, failure := range failures {
		switch {
		case failure != nil:
			c.failures = append(c.failures, failure)
			continue
		case items[i].Unlabelled:
			c.matches += len(byPhoto[i])
		default:
			c.fingerprints, c.boxes = append(c.fingerprints, prints[i]), c.boxes+len(byPhoto[i])
		}
		c.examples, c.photos = append(c.examples, byPhoto[i]...), c.photos+weights[i]
	}
	if c.boxes == 0 {
		return nil, fmt.Errorf("no photo of %q can be read; the first: %w", c.name, c.failures[0])
	}
	c.byGroup = meanLogOdds(a.Classifier, c.examples[:c.boxes])
	c.summary, err = c.study.Summary()
	return c, err
}

func (a *adder) describe(s candidate.Scanner, boxes []imaging.Box, weight float64, copies int, rng *rand.Rand) (examples []Example) {
	for _, box := range boxes {
		e := Example{Box: box, Weight: weight, Opinions: make([]Opinion, len(a.Classifier.Views))}
		for k := range int(math.Ceil(weight * float64(copies))) {
			e.Jittered = append(e.Jittered, candidate.Jitter(box, rng))
			for side := range e.Features {
				d := s.Describe(0, candidate.Request{Box: e.Jittered[k], Mirrored: side == 1})
				e.Features[side] = append(e.Features[side], slices.Clone(d.Features))
			}
		}
		examples = append(examples, e)
	}
	return examples
}

// score takes each example for a candidate of every view.
func (a *adder) score(s *cascade.Scorer, examples []Example) {
	var scored classifier.Scored
	for i := range examples {
		e := &examples[i]
		e.logOdds = slices.Repeat([]float64{tuning.lowestLogOdds}, len(e.Opinions))
		for v, opinion := range e.Opinions {
			if opinion.Unsuited {
				continue
			}
			s.Score(0, &scored, 0, candidate.Candidate{View: v, Box: e.Box, LogOdds: opinion.LogOdds})
			if e.logOdds[v] = max(a.Classifier.LogOdds(&scored), tuning.lowestLogOdds); opinion.Untrained {
				e.logOdds[v] -= tuning.untrainedDiscount
			}
		}
	}
}

func meanLogOdds(m *classifier.Model, examples []Example) []float64 {
	means := make([]float64, len(m.Groups))
	for _, e := range examples {
		for g := range means {
			logOdds := tuning.lowestLogOdds
			if v := bestView(m.Views, g, e.logOdds); v != candidate.NoView {
				logOdds = e.logOdds[v]
			}
			means[g] += logOdds / float64(len(examples))
		}
	}
	return means
}

// bestView returns the view of a group with the highest log-odds, or NoView if the group is new.
func bestView(views candidate.Views, group int, logOdds []float64) int {
	best := candidate.NoView
	for v := range logOdds {
		if views[v].Group == group && (best == candidate.NoView || logOdds[v] > logOdds[best]) {
			best = v
		}
	}
	return best
}

// meanFeatures returns the mean of the examples as a group's views would see them.
func (c *class) meanFeatures(views candidate.Views, group int, mirrored bool) []float32 {
	var features [][]uint8
	for _, e := range c.examples {
		sides := [2]int{0, 0}
		switch v := bestView(views, group, e.logOdds); {
		case v != candidate.NoView && views[v].Reflected:
			sides = [2]int{1, 1}
		case mirrored && (v == candidate.NoView || views.Reflection(v) == v):
			sides = [2]int{0, 1}
		}
		features = append(append(features, e.Features[sides[0]]...), e.Features[sides[1]]...)
	}
	return linear.Mean(features)
}

// lender returns the view of a group that scores the examples best, each from the given side.
func (c *class) lender(views candidate.Views, group int, sides []int) int {
	return bestView(views, group, c.viewSums(views, sides))
}

// viewSums returns the sum of each view's log-odds for the examples, each from the given side.
func (c *class) viewSums(views candidate.Views, sides []int) []float64 {
	sums := make([]float64, len(views))
	for i, e := range c.examples {
		for v := range sums {
			sums[v] += e.logOdds[[]int{v, views.Reflection(v)}[sides[i]]]
		}
	}
	return sums
}
