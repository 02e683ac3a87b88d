package eval

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/internal/proptest"
)

func TestAUROCIsTheShareOfPairsInOrder(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		positive := append(rapid.SliceOfN(rapid.Bool(), 0, 20).Draw(t, "positive"), true, false)
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{math.Inf(-1), -1, 0, 0.5, 3}), len(positive), len(positive)).Draw(t, "scores")
		right, pairs := 0.0, 0.0
		for i, p := range scores {
			for j, n := range scores {
				if !positive[i] || positive[j] {
					continue
				}
				if pairs++; p > n {
					right++
				} else if p == n {
					right += 0.5
				}
			}
		}
		if got, err := AUROC(scores, positive); err != nil || !near(got, right/pairs) {
			t.Fatalf("got %g (%v), want %g", got, err, right/pairs)
		}
	})
}

func TestROCNeedsNumbersAndBothKinds(t *testing.T) {
	for _, scores := range [][]float64{{1}, {1, math.NaN()}} {
		if _, err := ROC(scores, []bool{true, false}); err == nil {
			t.Errorf("%v was accepted", scores)
		}
	}
	if _, err := ROC([]float64{1, 2}, []bool{true, true}); err == nil {
		t.Error("positives alone were accepted")
	}
}

func TestMeanCurve(t *testing.T) {
	perfect, chance := Curve{{0, 0}, {0, 1}, {1, 1}}, Curve{{0, 0}, {1, 1}}
	if got := fmt.Sprint(MeanCurve([]Curve{perfect, chance}, 2)); got != "[{0 0.5} {0.5 0.75} {1 1}]" {
		t.Errorf("got %s", got)
	}
}
