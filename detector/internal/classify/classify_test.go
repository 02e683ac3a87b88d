package classify

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/toyset"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

const background = -1

// vector has feature 0 raised for any object, and feature 1 + class for its class.
func vector(class int, rng *rand.Rand) []uint8 {
	x := make([]uint8, 8)
	for i := range x {
		if x[i] = uint8(rng.IntN(40)); class != background && (i == 0 || i == 1+class) {
			x[i] += 200
		}
	}
	return x
}

func TestARareClassIsFoundAndToldFromItsSibling(t *testing.T) {
	for name, prior := range map[string]*tree.Prior{
		"tree": {Groups: hierprior.Tree{0, 0}, Global: 0.2, Shared: []float64{0.75}},
		"flat": {Groups: hierprior.Tree{0, 1}, Global: 0.2, Shared: []float64{0, 0}},
		"none": {Groups: hierprior.Tree{0, 1}, Shared: []float64{0, 0}},
	} {
		t.Run(name, func(t *testing.T) { expectTold(t, prior) })
	}
}

// siblingProblem has so many photos, of which the last shows a rare class, and the others its sibling.
func siblingProblem(n int, prior *tree.Prior, rng *rand.Rand) Problem {
	layout := candidate.Layout{Len: 8, Common: 8, Blocks: 8, BlockLen: 1, Cost: 1}
	p := Problem{
		Set:   &photos.Set{Classes: []photos.Class{{Training: n - 1}, {Training: 1}}, Photos: make([]photos.Photo, n)},
		Model: (&classifier.Model{Groups: []classifier.Group{{Classes: []int{0, 1}}}, Views: candidate.Views{{}}}).WithStage(layout),
		Prior: prior, LeftOut: []int{NoFold, 1},
	}
	for i := range p.Set.Photos {
		p.Set.Photos[i].Fold = 1 + i%2
		class := i / (n - 1)
		p.Samples = append(p.Samples,
			propose.Sample{Photo: i, Features: vector(class, rng), Found: true, Positive: true, Class: class, Correction: make([]float32, 4)},
			propose.Sample{Photo: i, Features: vector(background, rng), Found: true, Weight: 1})
	}
	return p
}

func TestALargeProblemHasTheSameWeightsWhetherItsJobsWorkOrFail(t *testing.T) {
	p := siblingProblem(tuning.queuedPositives, &tree.Prior{Groups: hierprior.Tree{0, 0}, Shared: []float64{0.75}}, rand.New(rand.NewPCG(1, 1)))
	want, _, err := Fit(t.Context(), toyset.Run(), p)
	if err != nil {
		t.Fatal(err)
	}
	for _, fail := range []bool{false, true} {
		run, handed := toyset.Run(), 0
		run.KeepSteps(t.TempDir(), 1)
		got, _, err := Fit(task.WithRunner(t.Context(), func(ctx context.Context, tasks []task.Task, _ func(int)) error {
			if handed += len(tasks); fail {
				return errors.New("out of memory")
			}
			return task.Execute(ctx, tasks...)
		}), run, p)
		if err != nil || handed != 1+len(p.LeftOut) || !reflect.DeepEqual(got, want) {
			t.Errorf("failing %v: %d tasks, error %v, or the weights differ", fail, handed, err)
		}
		if told := strings.Contains(strings.Join(run.Warnings, ""), "out of memory"); told != fail {
			t.Errorf("failing %v: warnings %q", fail, run.Warnings)
		}
	}
}

func expectTold(t *testing.T, prior *tree.Prior) {
	rng := rand.New(rand.NewPCG(1, 1))
	p := siblingProblem(40, prior, rng)
	fits, statistics, err := Fit(t.Context(), toyset.Run(), p)
	if err != nil || len(fits) != 2 || fits[0].Validate(2) != nil || !statistics.Fit(fits[0], 2) {
		t.Fatalf("%d fits, error %v", len(fits), err)
	}
	for _, class := range []int{background, 0, 1} {
		var s classifier.Scored
		fits[0].Score(&s, candidate.Request{Box: imaging.Box{W: 9, H: 9}}, candidate.Description{Features: vector(class, rng)}, imaging.Box{W: 9, H: 9})
		if s.Presence > 0 != (class != background) || class != background && s.Top != class {
			t.Errorf("class %d: %+v", class, s)
		}
	}
}

// Each photo adds much noise to the features, so that a mean of one lies far from its own class.
func TestAClassSeenOnceIsGivenBackWhatItsNoiseCosts(t *testing.T) {
	const dim, frequent, trials = 400, 60, 200
	rng, layout := rand.New(rand.NewPCG(1, 2)), grid{Len: dim, Blocks: 1, BlockLen: dim}
	draw := func(class int) (x []uint8) {
		for i := range dim {
			x = append(x, uint8(rng.IntN(100)))
			if i%3 == class {
				x[i] += 22
			}
		}
		return x
	}
	var positives []*propose.Sample
	for i := range 2*frequent + 1 {
		positives = append(positives, &propose.Sample{Photo: i, Class: i / frequent, Features: draw(i / frequent)})
	}
	of := measureScatter([]int{0, 1, 2}, positives, dim)
	with, err := of.share(layout, rng)
	if err != nil {
		t.Fatal(err)
	}
	d, err := with.discriminant(of)
	if err != nil {
		t.Fatal(err)
	}
	named := func(class int) (right int) {
		g := classifier.GroupWeights{Siblings: d.temper(0.5)}
		for range trials {
			if _, top := g.Compare(nil, draw(class)); top == class {
				right++
			}
		}
		return right
	}
	rare, sibling := named(2), named(0)
	d.noise = 0
	if before := named(2); rare < before+trials/10 || sibling < trials*9/10 {
		t.Errorf("of %d, the rare class has %d with the allowance and %d without, and its sibling %d", trials, rare, before, sibling)
	}
}

func TestTrustedProposersAreCalibratedOnHeldOutPhotosAlone(t *testing.T) {
	set, c := &photos.Set{Classes: []photos.Class{{Boxes: photos.Folds}}}, propose.Candidates{}
	for fold := range photos.Folds {
		set.Photos, c.Scanned = append(set.Photos, photos.Photo{Fold: fold, Objects: make([]photos.Object, 1)}), append(c.Scanned, true)
	}
	for trust, want := range map[float64]int{0: photos.Folds, 0.6: 1} {
		p := Problem{Set: set, Model: new(classifier.Model).WithStage(candidate.Layout{Trust: trust})}
		if folds := p.TrialFolds(c); len(folds) != want || folds[0] != photos.HeldOut {
			t.Errorf("with a trust of %g, the folds are %v", trust, folds)
		}
	}
}

func TestWireTypes(t *testing.T) {
	wiretest.Expect[groupFit](t, "training-groups")
	wiretest.Expect[presence](t, "training-presence")
}
