package propose

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestLotteryFillsItsRoomAndFavoursStrongNegatives(t *testing.T) {
	rng, margins := rand.New(rand.NewPCG(1, 1)), make([]float32, 5000)
	for i := range margins {
		margins[i] = float32(rng.ExpFloat64())
	}
	l, drawn := newLottery(margins, 500), 0.0
	for _, m := range margins {
		drawn += l.chance(m)
	}
	if math.Abs(drawn-500) > 1 || l.chance(3) < 5*l.chance(0) || l.chance(0) <= 0 {
		t.Errorf("%.0f drawn, with chances from %g to %g", drawn, l.chance(0), l.chance(3))
	}
	if got := newLottery(margins, 5000).chance(0); got != 1 {
		t.Errorf("with room for all, the chance is %g", got)
	}
}

func TestHeldOutPhotosAreScannedEarly(t *testing.T) {
	set := &photos.Set{Photos: []photos.Photo{{Fold: 1}, {Fold: 2}, {Fold: 3}, {Fold: 4}, {Fold: photos.HeldOut}}}
	if got := scanOrder(set); !slices.Equal(got, []int{0, 1, 4, 2, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestWireTypes(t *testing.T) {
	wiretest.Expect[Sample](t, "training-gather")
	wiretest.Expect[wireScored](t, "training-score")
}
