package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
)

func TestBoxJSONRoundsEdges(t *testing.T) {
	// Rounding x and w apart would put the right edge at 100.01.
	if got, want := detectjson.Box(imaging.Box{X: 0.125, Y: 2, W: 99.875, H: 3.333}), [4]float64{0.13, 2, 99.87, 3.33}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCOCOResultsAreOneList(t *testing.T) {
	d := &dataset.Dataset{Classes: []string{"car"}, ClassIDs: []dataset.ID{"7"}}
	for cars := range 3 {
		var out, warnings strings.Builder
		a := &app{report: newReporter(&warnings)}
		w := a.newCOCOWriter(&out, d, []string{"car", "cat"})
		found := []detector.Detection{{Class: "cat"}}
		for range cars {
			found = append(found, detector.Detection{Class: "car"})
		}
		for range 2 {
			if err := w.add(&dataset.Item{ID: "4"}, scanned{Found: found}); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.finish(); err != nil {
			t.Fatal(err)
		}
		var list []json.RawMessage
		if err := json.Unmarshal([]byte(out.String()), &list); err != nil || len(list) != 2*cars {
			t.Errorf("%d cars in each of 2 pictures gave %v:\n%s", cars, err, &out)
		}
		if !strings.Contains(warnings.String(), `"cat"`) {
			t.Errorf("the class without an id is not named in %q", &warnings)
		}
	}
}
