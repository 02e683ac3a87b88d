package eval

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

func analyse(t *testing.T, d *dataset.Dataset, found [][]Detection, opts AnalysisOptions) *Analysis {
	t.Helper()
	a, err := Analyse(d, found, opts)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestOneMistakeOfEachKind(t *testing.T) {
	d := onePicture(dataset.Object{Box: slot(0)}, dataset.Object{Box: slot(1)}, dataset.Object{Class: 1, Box: slot(2)}, dataset.Object{Class: 2, Box: slot(3)})
	d.Classes = []string{"a", "b", "c"}
	var found []Detection
	for i, box := range []imaging.Box{slot(0), slot(0), {X: 110, W: 20, H: 10}, slot(2), slot(3), slot(9), slot(1)} {
		found = append(found, Detection{Class: "a", Score: float64(7 - i), Box: box})
	}
	a := analyse(t, d, [][]Detection{found}, AnalysisOptions{Threshold: new(2.0), Groups: [][]string{{"a", "b"}, {"c"}}})
	var got []string
	for _, m := range a.Mistakes {
		got = append(got, fmt.Sprint(m.Kind, " ", m.Detection.Score))
	}
	if want := "duplicate 6, wrong_place 5, wrong_sibling 4, wrong_class 3, background 2, miss 1, miss 4, miss 3"; strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
	if got := fmt.Sprint(a.Confusion); got != "[{ a 3} {a  1} {a a 1} {b a 1} {c a 1}]" {
		t.Errorf("the confusion is %s", got)
	}
	if a.Errors[Miss] != 3 || a.Classes[0].Errors[Miss] != 1 || a.Used != (OperatingPoint{2, 1.0 / 6, 0.25, 0.2}) || a.Classes[1].Best != nil {
		t.Errorf("got %+v", a)
	}
}

func TestCurvesAndTheBestThreshold(t *testing.T) {
	d, found := ranking(4, "+--++-")
	d.Items, found = append(d.Items, dataset.Item{}), append(found, nil)
	a := analyse(t, d, found, AnalysisOptions{})
	c := a.Classes[0]
	if want := (OperatingPoint{-4, 0.6, 0.75, 6.0 / 9}); *c.Best != want || a.Used != want {
		t.Errorf("got %+v and %+v, want %+v", c.Best, a.Used, want)
	}
	if ap := score(t, d, found, Options{}).MAP; !near(c.Precision.Area(), ap) || *c.AUROC != 1 {
		t.Errorf("%v has not the area %g, or the AUROC %g is not 1", c.Precision, ap, *c.AUROC)
	}
	if got := fmt.Sprint(a.Recall); got != "[{0 0} {0 0.25} {1 0.25} {1 0.75} {1.5 0.75}]" {
		t.Errorf("recall against false alarms is %s", got)
	}
}
