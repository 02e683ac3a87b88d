package eval

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fixedRanker gives a probe its own coarse score, plus 1 if it is of the examples' class.
type fixedRanker struct {
	t      *testing.T
	set    FewShotSet
	fold   Fold
	scores []float32
}

func (r fixedRanker) Scores(_ context.Context, examples [][]int) (rows [][]float32, _ error) {
	for _, list := range examples {
		class := r.set.Labels[list[0]]
		if slices.ContainsFunc(r.fold.Known, func(i int) bool { return r.set.Labels[i] == class }) {
			r.t.Errorf("class %d is held out, yet known", class)
		}
		var row []float32
		for _, p := range r.fold.Probes {
			if slices.Contains(list, p) || slices.Contains(r.fold.Known, p) || !r.set.Test[p] {
				r.t.Errorf("probe %d has been seen", p)
			}
			if row = append(row, r.scores[p]); r.set.Labels[p] == class {
				row[len(row)-1]++
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (r fixedRanker) Familiarity(context.Context) (f []float32, _ error) {
	for _, p := range r.fold.Probes {
		f = append(f, r.scores[p])
	}
	return f, nil
}

func fewShotOn(t *testing.T, isTest func(item, class int) bool, opts FewShotOptions) (FewShotSet, []float32, *FewShotResult) {
	t.Helper()
	set, rng := FewShotSet{Classes: make([]string, 8)}, rand.New(rand.NewPCG(1, 1))
	var scores []float32
	for i := range 160 {
		set.Labels, set.Test, scores = append(set.Labels, i%8), append(set.Test, isTest(i, i%8)), append(scores, float32(rng.IntN(4)))
	}
	result, err := FewShot(t.Context(), set, []FewShotMethod{{"m", func(_ context.Context, f Fold) (Ranker, error) { return fixedRanker{t, set, f, scores}, nil }}}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return set, scores, result
}

func TestFewShotAgreesWithThePlainROC(t *testing.T) {
	for _, folds := range []int{0, 4} {
		set, scores, result := fewShotOn(t, func(i, _ int) bool { return i >= 80 }, FewShotOptions{Shots: []int{2}, Draws: 2, Folds: folds})
		want := 0.0
		for class := range 8 {
			var values []float64
			var positive []bool
			for i := 80; i < 160; i++ {
				if values, positive = append(values, float64(scores[i])), append(positive, set.Labels[i] == class); set.Labels[i] == class {
					values[i-80]++
				}
			}
			curve, err := ROC(values, positive)
			if err != nil {
				t.Fatal(err)
			}
			want += curve.Area() / 8
		}
		if raw, _ := result.Figure("m", 2, false, AllClasses); math.Abs(raw.AUROC-want) > 1e-9 || raw.Classes != 8 {
			t.Errorf("raw AUROC %g over %d classes, want %g", raw.AUROC, raw.Classes, want)
		}
		for _, against := range distractorKinds {
			if f, _ := result.Figure("m", 2, true, against); math.Abs(f.AUROC-1)+math.Abs(f.AP-1)+math.Abs(f.ROC[0]-1) > 1e-9 {
				t.Errorf("normalised against %s: AUROC %g, AP %g", against, f.AUROC, f.AP)
			}
		}
	}
}

func TestFewShotOnTestClassesOfTheirOwn(t *testing.T) {
	_, _, result := fewShotOn(t, func(_, class int) bool { return class >= 5 }, FewShotOptions{})
	_, againstKnown := result.Figure("m", 1, true, KnownClasses)
	if f, _ := result.Figure("m", 5, true, AllClasses); f.Classes != 3 || againstKnown {
		t.Errorf("%d classes, and known distractors: %v", f.Classes, againstKnown)
	}
}

func TestAdjustedRand(t *testing.T) {
	// Of 15 pairs, 6 and 3 are together, and 2 in both: (2 - 1.2) / (4.5 - 1.2).
	if got := AdjustedRand([]int{0, 0, 0, 1, 1, 1}, []string{"a", "a", "b", "b", "c", "c"}); math.Abs(got-0.8/3.3) > 1e-12 {
		t.Errorf("got %g", got)
	}
	if got := AdjustedRand([]int{1, 2, 3}, []int{3, 1, 2}); got != 1 {
		t.Errorf("singletons: got %g", got)
	}
}
