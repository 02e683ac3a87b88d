package dpm

import (
	"maps"
	"math"
	"testing"
)

// stiffModel has one star, whose parts stay within the moves that the cascade tries
// and whose weights lie within its basis.
func stiffModel(t *testing.T) *Model {
	m := randomModel()
	m.Mixtures = m.Mixtures[1:]
	parts := m.Mixtures[0].Components[0].Parts
	for i := range parts {
		parts[i].Across.Quadratic += 0.1
		parts[i].Down.Quadratic += 0.1
	}
	confine(open(t, m))
	return m
}

func TestOpenCascadeScoresAsTheExactScan(t *testing.T) {
	d, picture := NewPlan(stiffModel(t)).NewDetector(1), scene(3, 150, 70)
	exact, pruned := scanAll(t, d, picture, true), scanAll(t, d, picture, false)
	var sum, squares, errors float64
	for w, got := range pruned {
		want := float64(exact[w])
		sum, squares, errors = sum+want, squares+want*want, errors+math.Pow(float64(got)-want, 2)
	}
	share := math.Sqrt(errors / (squares - sum*sum/float64(len(pruned))))
	if t.Logf("the error is %.2f standard deviations", share); !(share < 0.15) || len(pruned) < len(exact)/50 || len(pruned) > len(exact)/4 {
		t.Errorf("%d peaks among %d windows have an error of %.2f standard deviations", len(pruned), len(exact), share)
	}
}

func TestSurvivorsClimbToLevelsThatAreNotScanned(t *testing.T) {
	m := stiffModel(t)
	m.LevelsPerOctave = 2 * scannedLevels
	d, picture := NewPlan(m).NewDetector(1), scene(7, 100, 80)
	for w := range scanAll(t, d, picture, false) {
		if w.level%2 != 0 {
			t.Fatalf("%+v was scanned", w)
		}
	}
	exact := scanAll(t, NewPlan(m).NewDetector(1), picture, true)
	if err := d.climbAll(t.Context()); err != nil {
		t.Fatal(err)
	}
	climbed := d.windows
	moved := 0
	for i, to := range climbed {
		from := d.origins[i]
		start, end := exact[window{0, from.star, from.level, from.x, from.y}], exact[window{0, to.star, to.level, to.x, to.y}]
		if end < start-0.02 || math.Abs(float64(to.score-end)) > 0.02 || d.rootBox(to).IoU(d.rootBox(from)) < 0.5 {
			t.Fatalf("%+v, truly %g, climbed to %+v, truly %g", from, start, to, end)
		}
		moved += int(to.level % 2)
	}
	if moved < len(climbed)/4 {
		t.Errorf("only %d of %d windows changed their level", moved, len(climbed))
	}
}

func TestLearnedCascadeKeepsTheBestAndDropsMost(t *testing.T) {
	const photos = 20
	m := stiffModel(t)
	d := NewPlan(m).NewDetector(1)
	var samples []Sample
	mean := 0.0
	for seed := range uint64(photos) {
		_, s, err := d.Survey(t.Context(), scene(seed, 64, 48))
		if err != nil {
			t.Fatal(err)
		}
		samples, mean = append(samples, s...), mean+float64(s[0].Score)/photos
	}
	learned := stiffModel(t)
	learned.Mixtures[0].Components[0].Cascade = LearnCascade(samples, mean, 2.5)
	pruning := NewPlan(learned).NewDetector(1)
	var peaks, passed, strong, kept int
	for seed := range uint64(2 * photos) {
		picture := scene(photos+seed, 64, 48)
		all, pruned := scanAll(t, d, picture, false), scanAll(t, pruning, picture, false)
		peaks, passed = peaks+len(all), passed+len(pruned)
		for w, score := range all {
			if _, ok := pruned[w]; float64(score) > mean {
				if strong++; ok {
					kept++
				}
			}
		}
	}
	if strong < 5 || kept < strong*8/10 || passed > peaks/4 {
		t.Errorf("kept %d of %d strong windows, and %d of all %d", kept, strong, passed, peaks)
	}
}

func TestFastPlanScansFewerLevelsAndLeavesTheModel(t *testing.T) {
	m, sparse := stiffModel(t), stiffModel(t)
	m.LevelsPerOctave, sparse.LevelsPerOctave = 2*scannedLevels, fastLevels
	picture := scene(7, 100, 80)
	got, want := scanAll(t, NewPlan(m).Fast().NewDetector(1), picture, false), scanAll(t, NewPlan(sparse).NewDetector(1), picture, false)
	if len(got) == 0 || !maps.Equal(got, want) || m.LevelsPerOctave != 2*scannedLevels {
		t.Errorf("%d windows in place of %d, and the model has %d levels an octave", len(got), len(want), m.LevelsPerOctave)
	}
}
