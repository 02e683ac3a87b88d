package suppress

import (
	"math"
	"slices"
	"testing"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/imaging"
)

func TestDetect(t *testing.T) {
	// Classes 0 and 1 are siblings; class 2 is alone.
	model := func(overlapping ...[2]int) *classifier.Model {
		return &classifier.Model{
			Groups:      []classifier.Group{{Classes: []int{0, 1}, MaxIoU: 0.3, MaxCover: 1}, {Classes: []int{2}, MaxIoU: 0.3, MaxCover: 1}},
			Views:       candidate.Views{{Group: 0}, {Group: 1}},
			Stages:      []classifier.Stage{{Views: []classifier.ViewWeights{{Slope: 1}, {Slope: 1}}}},
			Overlapping: overlapping,
		}
	}
	here, beside := imaging.Box{W: 10, H: 10}, imaging.Box{X: 3, W: 10, H: 10}
	ln3 := float32(math.Log(3))
	first := classifier.Scored{View: 0, Box: here, Presence: math.Log(4), Siblings: []float32{ln3, 0}}
	second := classifier.Scored{View: 0, Box: beside, Presence: 0, Siblings: []float32{0, ln3}, Top: 1}
	other := classifier.Scored{View: 1, Box: here, Presence: math.Log(5)}
	for name, c := range map[string]struct {
		model  *classifier.Model
		scored []classifier.Scored
		want   []Found
	}{
		"siblings share the probability": {model(), []classifier.Scored{first}, []Found{{0, 0.6, here, nil}, {1, 0.2, here, nil}}},
		"a sibling is suppressed":        {model(), []classifier.Scored{second, first}, []Found{{0, 0.6, here, nil}, {1, 0.2, here, nil}}},
		"overlapping siblings are not":   {model([2]int{0, 1}), []classifier.Scored{second, first}, []Found{{0, 0.6, here, nil}, {1, 0.375, beside, nil}}},
		"groups compete":                 {model(), []classifier.Scored{first, other}, []Found{{2, 0.5, here, nil}, {0, 0.3, here, nil}, {1, 0.1, here, nil}}},
		"overlapping groups do not":      {model([2]int{0, 2}), []classifier.Scored{first, other}, []Found{{2, 5.0 / 6, here, nil}, {0, 0.6, here, nil}, {1, 0.2, here, nil}}},
	} {
		got := new(Suppressor).Detect(nil, c.model, c.scored, 0.01)
		if !slices.EqualFunc(got, c.want, func(a, b Found) bool {
			return a.Class == b.Class && math.Abs(a.Score-b.Score) < 1e-6 && a.Box.IoU(b.Box) > 0.999
		}) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSuppressedCandidatesSupportTheSurvivor(t *testing.T) {
	m := &classifier.Model{
		Groups: []classifier.Group{{Classes: []int{0}, MaxIoU: 0.3, MaxCover: 1}},
		Views:  candidate.Views{{}, {Reflected: true}},
		Stages: []classifier.Stage{{Trust: 2, Support: 1, Views: []classifier.ViewWeights{{Slope: 1}, {}}}},
	}
	here, there := imaging.Box{W: 10, H: 10}, imaging.Box{X: 50, W: 10, H: 10}
	// Odds of 5 alone; and of 4, raised by 1 + sqrt(1/4) to 6.
	got := new(Suppressor).Detect(nil, m, []classifier.Scored{{Box: there, Presence: math.Log(5)}, {View: 1, Box: here, Earlier: math.Log(2)}, {Box: here}}, 0.01)
	if len(got) != 2 || got[0].Box.IoU(here) < 0.999 || math.Abs(got[0].Score-6.0/7) > 1e-9 || math.Abs(got[1].Score-5.0/6) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

func TestLimitsFollowTheLabels(t *testing.T) {
	box := func(x float64) imaging.Box { return imaging.Box{X: x, W: 30, H: 10} }
	set := &photos.Set{
		Classes: []photos.Class{{Boxes: 2}, {Boxes: 1, Group: 1}, {Boxes: 1, Group: 2}},
		Photos: []photos.Photo{
			{Objects: []photos.Object{{Box: box(0)}, {Box: box(10)}}},
			{Objects: []photos.Object{{Class: 1, Box: box(0)}, {Class: 2, Box: box(1)}}},
		},
	}
	m := Limits(set)
	if m.Groups[0].MaxIoU != 0.5 || m.Groups[1].MaxIoU != Strictest().MaxIoU || !slices.Equal(m.Overlapping, [][2]int{{1, 2}}) {
		t.Errorf("got %+v", m)
	}
}

func TestAFragmentIsKeptButWeakened(t *testing.T) {
	m := &classifier.Model{
		Groups: []classifier.Group{{Classes: []int{0}, MaxIoU: 0.3, MaxCover: 0.6}}, Views: candidate.Views{{}},
		Stages: []classifier.Stage{{Layout: candidate.Layout{Soft: 3}, Soft: 1, Views: []classifier.ViewWeights{{Slope: 1}}}},
	}
	whole, part := imaging.Box{W: 10, H: 10}, imaging.Box{W: 5, H: 10}
	got := new(Suppressor).Detect(nil, m, []classifier.Scored{{Box: part, Presence: 0.25 + tuning.insideWeight}, {Box: whole, Presence: 5}}, 0.01)
	if len(got) != 2 || got[1].Box.IoU(part) < 0.999 || math.Abs(got[1].Score-0.5) > 1e-9 {
		t.Errorf("got %v, want the odds to fall to 1", got)
	}
}
