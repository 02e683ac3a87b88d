package report

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
)

func writeReport(t *testing.T, d *dataset.Dataset, runs ...Run) string {
	t.Helper()
	e, err := Measure(t.Context(), d, runs, Options{NoIntervals: true})
	dir := filepath.Join(t.TempDir(), "report")
	if err != nil || e.Write(t.Context(), dir) != nil {
		t.Fatal("cannot write the report", err)
	}
	return dir
}

// set returns the script that changes a control of the page.
func set(name, value string) string {
	return fmt.Sprintf(`Object.assign(document.querySelector("[name=%s]"), {value: %q}).dispatchEvent(new Event("input", {bubbles: true}))`, name, value)
}

func count(name string) string {
	return `document.querySelector("[data-count=` + name + `] b").textContent`
}

func TestTheSliderCountsAsAnalyseDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	box := func() imaging.Box { return imaging.Box{X: 60 * r.Float64(), Y: 20 * r.Float64(), W: 40, H: 30} }
	d, found := &dataset.Dataset{Classes: []string{"a", "b", "c"}, Items: make([]dataset.Item, 60)}, make([][]eval.Detection, 60)
	for i := range d.Items {
		for range r.IntN(4) {
			d.Items[i].Objects = append(d.Items[i].Objects, dataset.Object{Class: r.IntN(3), Box: box(), Ignore: r.IntN(8) == 0})
		}
		for range 20 {
			found[i] = append(found[i], eval.Detection{Class: d.Classes[r.IntN(3)], Score: float64(r.IntN(21)) / 20, Box: box()})
		}
	}
	groups := [][]string{{"a", "b"}, {"c"}}
	_, must, value := openBrowser(t)
	must(chromedp.Navigate("file://" + filepath.Join(writeReport(t, d, Run{Name: "run", Found: found, Groups: groups}), "report.html")))
	for _, class := range []string{"", "b"} {
		for _, threshold := range []float64{0, 0.35, 0.9} {
			a, err := eval.Analyse(d, found, eval.AnalysisOptions{Threshold: &threshold, Groups: groups, Classes: strings.Fields(class)})
			if err != nil {
				t.Fatal(err)
			}
			value(set("class", class) + "," + set("slider", fmt.Sprint(threshold)))
			want := map[string]string{"precision": fmt.Sprintf("%.3f", a.Used.Precision), "recall": fmt.Sprintf("%.3f", a.Used.Recall)}
			for kind, n := range a.Errors {
				want[string(kind)] = fmt.Sprint(n)
			}
			for name, figure := range want {
				if got := value(count(name)); got != figure {
					t.Errorf("class %q at %g: %s is %s, want %s", class, threshold, name, got, figure)
				}
			}
		}
	}
}

func TestTwoRunsInTheirPhoto(t *testing.T) {
	picture := filepath.Join(t.TempDir(), "a.png")
	if err := imaging.New(3200, 200, 1).Save(picture); err != nil {
		t.Fatal(err)
	}
	at := func(place int, side float64) imaging.Box {
		return imaging.Box{X: 200 * float64(place), W: side, H: side}
	}
	found := func(score float64, b imaging.Box) eval.Detection {
		return eval.Detection{Class: formula, Score: score, Box: b}
	}
	d := &dataset.Dataset{Classes: []string{formula}, Items: []dataset.Item{{
		Name: markup, Path: picture, Objects: []dataset.Object{{Box: at(0, 20)}, {Box: at(1, 50)}, {Box: at(2, 100)}},
	}}}
	// Both see an object at 5 that has no label. The second finds 1, loses 2, and drops its false alarm at 6.
	dir := writeReport(t, d,
		Run{Name: "old", Threshold: new(0.5), Found: [][]eval.Detection{{found(0.99, at(6, 50)), found(0.9, at(5, 50)), found(0.8, at(0, 20)), found(0.8, at(2, 100))}}},
		Run{Name: "new", Threshold: new(0.5), Found: [][]eval.Detection{{found(0.9, at(5, 52)), found(0.8, at(0, 20)), found(0.7, at(1, 50)), found(0.2, at(2, 100))}}})

	rows, err := csv.NewReader(strings.NewReader(read(t, filepath.Join(dir, "mistakes.csv")))).ReadAll()
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(row[1:7], " "))
	}
	if want := []string{
		"run kind class score labelled x", "old background '=1+1 0.9  1000", "old background '=1+1 0.99  1200", "old miss '=1+1   200",
		"new background '=1+1 0.9  1000", "new miss '=1+1 0.2  400",
	}; err != nil || !slices.Equal(got, want) {
		t.Errorf("mistakes.csv has %q (%v)", got, err)
	}
	if h, err := imaging.LoadHeader(filepath.Join(dir, "photos", "000001.jpg")); err != nil || h.Width != 1600 {
		t.Errorf("the photo's copy: %+v, %v", h, err)
	}

	_, must, value := openBrowser(t)
	must(chromedp.Navigate("file://" + filepath.Join(dir, "report.html")))
	const cards = `[...document.querySelectorAll("#mistake-cards .chosen rect")].map(r => r.getAttribute("x"))`
	for _, step := range []struct{ do, ask, want string }{
		{"0", "[" + count("fixed") + "," + count("broke") + "]", "2,1"},
		{set("change", "fixed"), cards, "1200,200"},
		{set("kind", "miss"), cards, "200"},
		{set("change", "broke"), cards, "400"},
		{set("threshold", "0.2"), cards, ""},
		{set("threshold", "1") + "," + set("change", "") + "," + set("size", "small"), cards, "0"},
		{
			set("threshold", "0.75") + "," + set("size", "large") + `, document.querySelector("#mistake-cards button").click()`,
			`[...document.querySelectorAll("dialog[open] g")].map(g => g.classList + ":" + g.textContent)`,
			"label:=1+1,label:=1+1,label:=1+1,alarm:=1+1 0.90,hit:=1+1 0.80,label chosen:",
		},
	} {
		if got := value("(" + step.do + "," + step.ask + ")"); got != step.want {
			t.Errorf("after %s\n got %s\nwant %s", step.do, got, step.want)
		}
	}
}
