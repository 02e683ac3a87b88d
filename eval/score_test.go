package eval

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/proptest"
)

// slot returns the i-th of a row of boxes that do not touch.
func slot(i int) imaging.Box {
	return imaging.Box{X: 100 * float64(i), W: 20, H: 10}
}

func onePicture(objects ...dataset.Object) *dataset.Dataset {
	return &dataset.Dataset{Classes: []string{"a", "b"}, Items: []dataset.Item{{Name: "p.jpg", Objects: objects}}}
}

// ranking returns a picture with some boxes, and detections that are hits (+) and
// false alarms (-) in the given order.
func ranking(boxes int, outcomes string) (*dataset.Dataset, [][]Detection) {
	d, found, hits := onePicture(), make([][]Detection, 1), 0
	for i := range boxes {
		d.Items[0].Objects = append(d.Items[0].Objects, dataset.Object{Box: slot(i)})
	}
	for i, outcome := range outcomes {
		box := slot(-1)
		if outcome == '+' {
			box = slot(hits)
			hits++
		}
		found[0] = append(found[0], Detection{Class: "a", Score: float64(-i), Box: box})
	}
	return d, found
}

func score(t rapid.TB, d *dataset.Dataset, found [][]Detection, opts Options) *Result {
	t.Helper()
	r, err := Score(d, found, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

func TestAPWorkedByHand(t *testing.T) {
	for _, c := range []struct {
		boxes                int
		outcomes             string
		voc12, voc07, recall float64
	}{
		{2, "", 0, 0, 0},
		{2, "--", 0, 0, 0},
		{2, "++--", 1, 1, 1},
		{1, "-+", 0.5, 0.5, 1},
		{2, "+-+", (1 + 2.0/3) / 2, (6 + 5*2.0/3) / 11, 1},
		{3, "-++", 2 * (2.0 / 3) / 3, 7 * (2.0 / 3) / 11, 2.0 / 3}, // 1/2 is lifted to the later 2/3
		{4, "+--++", (1 + 0.6 + 0.6) / 4, (3 + 5*0.6) / 11, 0.75},
		{10, "+++", 0.3, 4.0 / 11, 0.3}, // recall 0.3 is reached exactly
	} {
		d, found := ranking(c.boxes, c.outcomes)
		for protocol, want := range map[Protocol]float64{"": c.voc12, VOC07: c.voc07} {
			if r := score(t, d, found, Options{Protocol: protocol}); !near(r.MAP, want) || !near(r.Classes[0].Recall, c.recall) {
				t.Errorf("%q on %d boxes under %s: %+v, want AP %g", c.outcomes, c.boxes, r.Protocol, r.Classes, want)
			}
		}
	}
}

func TestMatching(t *testing.T) {
	wide := func(x, w float64) imaging.Box { return imaging.Box{X: x, W: w, H: 10} }
	crowd := dataset.Object{Box: wide(0, 200), Ignore: true, Crowd: true}
	// Each case is followed by one sure hit, whose precision shows what came before.
	for name, c := range map[string]struct {
		objects []dataset.Object
		found   []imaging.Box
		want    float64
	}{
		"half is enough":           {[]dataset.Object{{Box: slot(0)}}, []imaging.Box{wide(0, 10)}, 1},
		"less is not":              {[]dataset.Object{{Box: slot(0)}}, []imaging.Box{wide(0, 9.9)}, 0.25},
		"a box is found once":      {[]dataset.Object{{Box: slot(0)}}, []imaging.Box{slot(0), slot(0)}, (1 + 2.0/3) / 2},
		"no second choice":         {[]dataset.Object{{Box: slot(0)}, {Box: wide(2, 20)}}, []imaging.Box{slot(0), slot(0)}, (1 + 2.0/3) / 3},
		"ignored, found twice":     {[]dataset.Object{{Box: slot(0), Ignore: true}}, []imaging.Box{slot(0), slot(0)}, 1},
		"another class's box":      {[]dataset.Object{{Class: 1, Box: slot(0), Ignore: true}}, []imaging.Box{slot(0)}, 0.5},
		"half inside a crowd":      {[]dataset.Object{crowd}, []imaging.Box{slot(0), wide(190, 20)}, 1},
		"mostly outside a crowd":   {[]dataset.Object{crowd}, []imaging.Box{wide(191, 20)}, 0.5},
		"a box within a crowd":     {[]dataset.Object{crowd, {Box: slot(0)}}, []imaging.Box{slot(0), slot(0)}, 1},
		"a detection with no area": {[]dataset.Object{crowd}, []imaging.Box{wide(5, 0)}, 0.5},
	} {
		var found []Detection
		for i, box := range append(c.found, slot(9)) {
			found = append(found, Detection{Class: "a", Score: float64(-i), Box: box})
		}
		d := onePicture(append(c.objects, dataset.Object{Box: slot(9)})...)
		if got := score(t, d, [][]Detection{found}, Options{}).MAP; !near(got, c.want) {
			t.Errorf("%s: AP is %g, want %g", name, got, c.want)
		}
	}
}

func TestTiesGoByPictureAndUnlabelledPicturesAreLeftOut(t *testing.T) {
	full, alarm := dataset.Item{Objects: []dataset.Object{{Box: slot(0)}}}, []Detection{{Class: "a", Score: 1, Box: slot(0)}}
	for _, c := range []struct {
		items  []dataset.Item
		want   float64
		images int
	}{{[]dataset.Item{full, {}}, 1, 2}, {[]dataset.Item{{}, full}, 0.5, 2}, {[]dataset.Item{{Unlabelled: true}, full}, 1, 1}} {
		r := score(t, &dataset.Dataset{Classes: []string{"a"}, Items: c.items}, [][]Detection{alarm, alarm}, Options{})
		if r.MAP != c.want || r.Images != c.images {
			t.Errorf("%+v: AP %g in %d images", c.items, r.MAP, r.Images)
		}
	}
}

func TestOnlyChosenClassesWithBoxesAreAveraged(t *testing.T) {
	d := onePicture(dataset.Object{Box: slot(0)}, dataset.Object{Class: 1, Box: slot(1)})
	d.Classes = append(d.Classes, "empty")
	found := [][]Detection{{{Class: "unknown", Score: 9, Box: slot(0)}, {Class: "empty", Score: 9, Box: slot(0)}, {Class: "b", Score: 1, Box: slot(1)}}}
	if r := score(t, d, found, Options{}); r.MAP != 0.5 || !slices.Equal(r.names(), []string{"a", "b"}) {
		t.Errorf("got %+v", r)
	}
	if r := score(t, d, found, Options{Classes: []string{"b", "empty"}}); r.MAP != 1 || len(r.Classes) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestAPEqualsItsDefinitionInAnyOrderOfDetections(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		outcomes := rapid.StringOfN(rapid.RuneFrom([]rune("+-")), 0, 30, -1).Draw(t, "outcomes")
		boxes := max(strings.Count(outcomes, "+")+rapid.IntRange(0, 5).Draw(t, "missed"), 1)
		best := func(part, whole int) (p float64) { // at a recall of part/whole or more
			for n := 1; n <= len(outcomes); n++ {
				if hits := strings.Count(outcomes[:n], "+"); hits*whole >= part*boxes {
					p = max(p, float64(hits)/float64(n))
				}
			}
			return p
		}
		want := map[Protocol]float64{}
		for k := range boxes {
			want[VOC12] += best(k+1, boxes) / float64(boxes)
		}
		for k := range 11 {
			want[VOC07] += best(k, 10) / 11
		}
		d, found := ranking(boxes, outcomes)
		found[0] = rapid.Permutation(found[0]).Draw(t, "order")
		for _, protocol := range []Protocol{VOC12, VOC07} {
			if got := score(t, d, found, Options{Protocol: protocol}).MAP; !near(got, want[protocol]) {
				t.Fatalf("%s: got %g, want %g", protocol, got, want[protocol])
			}
		}
	})
}

func TestScoreRefusesBadInput(t *testing.T) {
	failure := func(_ *Result, err error) error { return err }
	none := make([][]Detection, 1)
	for want, err := range map[string]error{
		"unknown protocol":       failure(Score(onePicture(), none, Options{Protocol: "voc"})),
		"0 lists":                failure(Score(onePicture(), nil, Options{})),
		"p.jpg: a detection":     failure(Score(onePicture(), [][]Detection{{{Class: "a", Score: math.NaN(), Box: slot(0)}}}, Options{})),
		"p.jpg: an object is of": failure(Score(onePicture(dataset.Object{Class: 2}), none, Options{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTableWithoutTrainingCountsKeepsANameOnItsLine(t *testing.T) {
	d, found := ranking(1, "+")
	d.Classes[0], found[0][0].Class = "a\nb", "a\nb"
	var out strings.Builder
	if err := score(t, d, found, Options{Protocol: VOC07}).WriteTable(&out, nil, nil); err != nil {
		t.Fatal(err)
	}
	want := "  AP voc07  recall   boxes  class\n     1.000   1.000       1  a\\nb\n\nmean AP (voc07, IoU 0.5): 1.000 over 1 class in 1 image\n"
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}
