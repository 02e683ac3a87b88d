package eval

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/proptest"
)

// finding scores a detector that finds the one box in the first hits of n pictures.
func finding(t *testing.T, hits, n int, opts Options) *Result {
	d := onePicture(dataset.Object{Box: slot(0)})
	d.Items = slices.Repeat(d.Items, n)
	found := make([][]Detection, n)
	for i := range hits {
		found[i] = []Detection{{Class: "a", Score: 1, Box: slot(0)}}
	}
	return score(t, d, found, opts)
}

func TestTheIntervalIsBinomialWhereAPIsRecall(t *testing.T) {
	a, b := finding(t, 300, 400, Options{}), finding(t, 220, 400, Options{})
	got, err := Compare(a, b, CompareOptions{Seed: 1})
	// The two differ on a fifth of the pictures. Unpaired, the interval would be 0.065 each way.
	half := 1.96 * math.Sqrt(0.2*0.8/400)
	if err != nil || !near(got.Gain, 0.2) || math.Abs(got.Low-(0.2-half)) > 0.006 || math.Abs(got.High-(0.2+half)) > 0.006 {
		t.Errorf("got %+v, %v; want 0.2 give or take %.3f", got, err, half)
	}
	if back, _ := Compare(b, a, CompareOptions{Seed: 1}); back != (Difference{-got.Gain, -got.High, -got.Low}) {
		t.Errorf("%+v is not the opposite of %+v", back, got)
	}
	if same, err := Compare(a, a, CompareOptions{Samples: 20}); err != nil || same != (Difference{}) {
		t.Errorf("a result differs from itself by %+v (%v)", same, err)
	}
}

func TestCountingAPictureTwiceIsRepeatingIt(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		d, repeated := &dataset.Dataset{Classes: []string{"a"}}, &dataset.Dataset{Classes: []string{"a"}}
		var found, foundRepeated [][]Detection
		copies := append(rapid.SliceOfN(rapid.Int32Range(0, 3), 0, 5).Draw(t, "copies"), 1)
		scores := rapid.SliceOfNDistinct(rapid.Int32(), 3*len(copies), 3*len(copies), rapid.ID).Draw(t, "scores")
		for i, n := range copies {
			item := dataset.Item{Objects: []dataset.Object{{Box: slot(0)}, {Box: slot(1)}}}
			var list []Detection
			for _, s := range scores[3*i : 3*i+3] {
				list = append(list, Detection{Class: "a", Score: float64(s), Box: slot(rapid.IntRange(0, 2).Draw(t, "slot"))})
			}
			d.Items, found = append(d.Items, item), append(found, list)
			for range n {
				repeated.Items, foundRepeated = append(repeated.Items, item), append(foundRepeated, list)
			}
		}
		var c curve
		for _, protocol := range []Protocol{VOC12, VOC07, COCO} {
			got, _, _ := c.measure(&score(t, d, found, Options{Protocol: protocol}).tallies[0], copies, protocol)
			if want := score(t, repeated, foundRepeated, Options{Protocol: protocol}).MAP; !near(got, want) {
				t.Fatalf("%s: got %g, want %g", protocol, got, want)
			}
		}
	})
}

func TestCompareRefusesWhatIsNotPaired(t *testing.T) {
	a := finding(t, 1, 3, Options{})
	for _, c := range []struct {
		b    *Result
		opts CompareOptions
		want string
	}{
		{finding(t, 1, 4, Options{}), CompareOptions{}, "same set"},
		{finding(t, 1, 3, Options{Protocol: VOC07}), CompareOptions{}, "same options"},
		{a, CompareOptions{Classes: []string{"b"}}, "none of the classes"},
		{a, CompareOptions{Samples: -1}, "-1 samples"},
	} {
		if _, err := Compare(a, c.b, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestEachClassAndTheMeanGetAnInterval(t *testing.T) {
	a, b := finding(t, 200, 400, Options{}), finding(t, 280, 400, Options{})
	s, err := Resample(t.Context(), CompareOptions{}, a, b)
	if err != nil {
		t.Fatal(err)
	}
	s.Annotate()
	half := 1.96 * math.Sqrt(0.5*0.5/400)
	if i := a.Classes[0].Interval; math.Abs(i.Low-(0.5-half)) > 0.006 || math.Abs(i.High-(0.5+half)) > 0.006 || *i != *a.Interval {
		t.Errorf("got %v, want 0.5 give or take %.3f", i, half)
	}
	if a.Gain != nil || !near(b.Classes[0].Gain.Gain, 0.2) || s.Of(1, "absent") != (Uncertainty{}) {
		t.Errorf("the gains are %v and %v", a.Gain, b.Classes[0].Gain)
	}
}

func TestTheIntervalOfManyRareClassesHoldsTheirMean(t *testing.T) {
	// Each class has one box, behind one false alarm in another picture: AP 1/2. A draw that
	// lacks the false alarm gives 1, so the draws' mean is far above 1/2.
	d, found := &dataset.Dataset{}, [][]Detection{}
	for c := range 200 {
		name := strconv.Itoa(c)
		d.Classes, d.Items = append(d.Classes, name), append(d.Items, dataset.Item{Objects: []dataset.Object{{Class: c, Box: slot(0)}}}, dataset.Item{})
		found = append(found, []Detection{{Class: name, Score: 1, Box: slot(0)}}, []Detection{{Class: name, Score: 2, Box: slot(0)}})
	}
	s, err := Resample(t.Context(), CompareOptions{Samples: 200}, score(t, d, found, Options{}))
	if err != nil {
		t.Fatal(err)
	}
	if i := s.Of(0).Interval; i.Low > 0.48 || i.High < 0.52 {
		t.Errorf("got %v around 0.5", i)
	}
}
