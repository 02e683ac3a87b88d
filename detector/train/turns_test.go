package train

import (
	"math/rand/v2"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/toyset"
)

func expectHook(t *testing.T, d *dataset.Dataset, options Options, degrees, zoom int) {
	t.Helper()
	result, err := Train(t.Context(), d, options)
	if err != nil {
		t.Fatal(err)
	}
	m, box := toyset.Hook(rand.New(rand.NewPCG(6, 6)), degrees, zoom)
	found, err := result.Model.NewScanner(detector.Options{}).Detect(t.Context(), m)
	if err != nil || len(found) == 0 || found[0].Box.IoU(box) < 0.7 {
		t.Errorf("found %v, error %v, want %v", found, err, box)
	}
}

func TestTurnedCopiesTeachAnAngleNeverSeen(t *testing.T) {
	expectHook(t, toyset.Hooks(t, 1, 0, 0, 0, 0), Options{Turn: TurnAlways}, 90, 1)
}

func TestLargePhotosAreReducedAndFoundAtFullSize(t *testing.T) {
	expectHook(t, toyset.Hooks(t, 12, 0, 0, 0, 0), Options{}, 0, 12)
}
