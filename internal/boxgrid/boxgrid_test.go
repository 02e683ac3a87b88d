package boxgrid_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/boxgrid"
)

func TestTheGridFindsWhatBruteForceFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var grid boxgrid.Grid
	matches := 0
	for trial := range 40 {
		// Whole numbers put edges on the cells' borders, and IoUs exactly at the limit.
		round, spread, least := math.Ceil, 30*float64(1+trial), []float64{0, 0.1, 0.5, 0.65}[trial/2%4]
		if trial%2 == 0 {
			round = func(v float64) float64 { return v }
		}
		side := func() float64 { return round(math.Exp(rng.Float64()*8 - 2)) }
		var boxes []imaging.Box
		grid.Reset(300 / (1 + trial%3))
		for i := range 300 {
			b := imaging.Box{X: round(spread * (rng.Float64() - 0.3)), Y: round(spread * (rng.Float64() - 0.3)), W: side(), H: side()}
			if i%5 == 4 {
				b = boxes[i-2]
				b.W *= []float64{0.5, 0.8, 1, 2}[rng.IntN(4)]
			}
			var want []int
			for k, o := range boxes {
				if iou := o.IoU(b); k%2 == i%2 && iou > 0 && iou >= least {
					want = append(want, k)
				}
			}
			got := slices.DeleteFunc(grid.Near(i%2, boxgrid.Box(b), least), func(k int) bool { return boxes[k].IoU(b) < least })
			if !slices.Equal(got, want) {
				t.Fatalf("near %v at %g: got %v, want %v", b, least, got, want)
			}
			boxes, matches = append(boxes, b), matches+len(want)
			grid.Add(i%2, boxgrid.Box(b))
		}
	}
	if matches < 1000 {
		t.Errorf("only %d boxes overlapped", matches)
	}
}
