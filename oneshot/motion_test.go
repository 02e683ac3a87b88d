package oneshot_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/dbm/compound"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/items/toywalk"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/mocap"
	"github.com/hierdet/hdet/oneshot"
)

func walkModel(t *testing.T) string {
	return toy.Stored("oneshot-v1-motion.hdet", func(path string) error {
		options := oneshot.Options{Deep: compound.Options{Hidden: []int{24}, Features: 16, Words: 10, Epochs: 30, Sweeps: 20}}
		return toy.Must(oneshot.Train(t.Context(), toy.Open(toywalk.Write(t.TempDir(), 0, 4, 4)), "hdp-dbm", options)).Save(path)
	})
}

func TestWalksAreToldApartWhenSplitInTime(t *testing.T) {
	set := toy.Open(toywalk.Write(t.TempDir(), 0, 4, 4))
	result := toy.Must(oneshot.Evaluate(t.Context(), set, nil, []string{"nearest"}, eval.FewShotOptions{Shots: []int{3}}, oneshot.Options{}))
	if figure, _ := result.Figure("nearest", 3, true, eval.AllClasses); figure.AUROC < 0.9 {
		t.Error(result)
	}
}

// strides returns the furthest that a joint goes in one frame, and the length of the root's path.
func strides(c *mocap.Clip) (jump, path float64) {
	for frame := 1; frame < c.Frames(); frame++ {
		before, now := c.Positions(frame-1), c.Positions(frame)
		path += math.Hypot(now[0].X-before[0].X, now[0].Z-before[0].Z)
		for j := range now {
			jump = max(jump, r3.Norm(r3.Sub(now[j], before[j])))
		}
	}
	return jump, path
}

func TestContinueKeepsAnUnknownStyle(t *testing.T) {
	m := toy.Must(oneshot.Load(walkModel(t)))
	example := toy.Must(toy.Must(mocap.Load(filepath.Join(toywalk.Write(t.TempDir(), 5, 6, 3), "style5", "walk.bvh"), mocap.Options{})).Resample(60))
	draw := func(seed uint64) *mocap.Clip {
		made, _, err := m.Continue(t.Context(), example, 6, oneshot.Options{Seed: seed})
		return toy.Must(made, err)
	}
	made := draw(1)
	jump, path := strides(made)
	if limit, _ := strides(example); made.Frames() != 360 || jump > limit || path < 20 {
		t.Errorf("%d frames go %v, with a jump of %v against the example's %v", made.Frames(), path, jump, limit)
	}
	if gap := r3.Norm(r3.Sub(made.Positions(0)[0], example.Positions(example.Frames() - 1)[0])); gap > 0.5 {
		t.Errorf("the walk starts %v from where the example ends", gap)
	}
	for frame, p := range made.Postures() {
		back := r3.Sub(p[len(p)-1], p[len(p)-2])
		if lean := math.Atan2(back.Z, back.Y) * 180 / math.Pi; math.Abs(lean-40) > 6 {
			t.Fatalf("frame %d leans by %v degrees, and the style by 40", frame, lean)
		}
	}
	if !slices.Equal(made.Positions(300), draw(1).Positions(300)) || slices.Equal(made.Positions(300), draw(2).Positions(300)) {
		t.Error("the seed, and nothing else, must decide the walk")
	}
	if _, _, err := m.Continue(t.Context(), toy.Must(example.Cut(0, 0.5)), 1, oneshot.Options{}); err == nil || !strings.Contains(err.Error(), "at least 1 s") {
		t.Error(err)
	}
}

func TestDamageToAModelOfMotionIsNoticed(t *testing.T) {
	toy.ExpectDamageNoticed(t, walkModel(t), func(path string) error {
		_, err := oneshot.Load(path)
		return err
	})
}
