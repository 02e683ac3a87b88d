package suppress

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/imaging"
)

func TestACrowdGivesWhatItsPartsGiveAlone(t *testing.T) {
	const parts, apart = 50, 1000
	rng := rand.New(rand.NewPCG(3, 3))
	for _, soft := range []float64{0, 2} {
		m := &classifier.Model{
			Groups:      []classifier.Group{{Classes: []int{0, 1}, MaxIoU: 0.3, MaxCover: 0.8}, {Classes: []int{2}, MaxIoU: 0.5, MaxCover: 0.9}},
			Views:       candidate.Views{{Group: 0}, {Group: 1}},
			Stages:      []classifier.Stage{{Support: 1, Soft: soft, Views: []classifier.ViewWeights{{Slope: 1}, {Slope: 1}}}},
			Overlapping: [][2]int{{0, 1}},
		}
		m.Stages[0].Layout.Soft = soft
		var part, crowd []classifier.Scored
		for i := range 200 {
			side := 10 * math.Exp(2*rng.Float64())
			s := classifier.Scored{View: i % 2, Box: imaging.Box{X: 100 * rng.Float64(), Y: 100 * rng.Float64(), W: side, H: side}, Presence: rng.NormFloat64()}
			if s.View == 0 {
				s.Top, s.Siblings = i/2%2, []float32{float32(1 - i/2%2), float32(i / 2 % 2)}
			}
			part = append(part, s)
			for range parts { // each copy meets the grid's cells differently
				crowd, s.Box.X = append(crowd, s), s.Box.X+apart
			}
		}
		var d Suppressor
		want, got := d.Detect(nil, m, part, 0), d.Detect(nil, m, crowd, 0)
		if len(want) < 50 || len(got) != parts*len(want) {
			t.Fatalf("%d detections in a part, and %d in %d of them", len(want), len(got), parts)
		}
		for i, f := range got {
			if w := want[i/parts]; f.Class != w.Class || math.Abs(f.Score-w.Score) > 1e-9 || math.Abs(math.Remainder(f.Box.X-w.Box.X, apart)) > 1e-6 {
				t.Fatalf("detection %d is %v, want %v", i, f, w)
			}
		}
		done := make(chan struct{})
		close(done)
		if got := (&Suppressor{Done: done}).Detect(nil, m, crowd, 0); len(got) > 0 {
			t.Errorf("%d detections were made after the work was stopped", len(got))
		}
	}
}
