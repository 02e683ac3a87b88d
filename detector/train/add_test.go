package train_test

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
)

// hiding returns some photos of a set, with the boxes of all but some classes ignored.
func hiding(d *dataset.Dataset, from, to int, shown ...int) *dataset.Dataset {
	out := *d
	out.Items = slices.Clone(d.Items[from:to])
	for i := range out.Items {
		objects := slices.Clone(out.Items[i].Objects)
		for k := range objects {
			objects[k].Ignore = !slices.Contains(shown, objects[k].Class)
		}
		out.Items[i].Objects = objects
	}
	return &out
}

func TestAdd(t *testing.T) {
	d := toySet(t)
	base := mustTrain(t, hiding(d, 2, 12, discAcross), train.Options{}).Model
	_, before := saved(t, base)
	add := func(t *testing.T, m *detector.Model, data *dataset.Dataset, options train.AddOptions, want train.Added) *detector.Model {
		t.Helper()
		result, err := train.Add(t.Context(), m, data, options)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(result.Added, []train.Added{want}) {
			t.Errorf("got %+v, want %+v", result.Added, want)
		}
		path, _ := saved(t, result.Model)
		if m, err = detector.Load(path); err != nil {
			t.Fatal(err)
		}
		return m
	}
	down, across := dataset.Object{Class: discDown, Box: toyBox(discDown, 40, 50, 44)}, dataset.Object{Class: discAcross, Box: toyBox(discAcross, 110, 40, 38)}

	t.Run("a sibling from one box, and then one more", func(t *testing.T) {
		m := add(t, base, hiding(d, 0, 1, discDown), train.AddOptions{}, train.Added{Class: "disc-down", Boxes: 1, New: true, Siblings: []string{"disc-across"}})
		expectFound(t, m, down, across)
		m = add(t, m, hiding(d, 1, 2, discDown), train.AddOptions{}, train.Added{Class: "disc-down", Boxes: 1, Siblings: []string{"disc-across"}})
		expectFound(t, m, down, across)
		if got := m.Counts(); !slices.Equal(got, []int{10, 2}) {
			t.Errorf("counts %v", got)
		}
	})
	t.Run("a stranger stays alone", func(t *testing.T) {
		m := add(t, base, hiding(d, 0, 3, wedge), train.AddOptions{}, train.Added{Class: "wedge", Boxes: 3, New: true, Siblings: []string{}})
		expectFound(t, m, across, dataset.Object{Class: wedge, Box: toyBox(wedge, 40, 55, 40)})
	})
	t.Run("a given tree decides", func(t *testing.T) {
		given := train.AddOptions{Tree: [][]string{{"wedge", "disc-across"}}}
		m := add(t, base, hiding(d, 0, 2, wedge), given, train.Added{Class: "wedge", Boxes: 2, New: true, Siblings: []string{"disc-across"}})
		expectFound(t, m, across, dataset.Object{Class: wedge, Box: toyBox(wedge, 40, 55, 40)})
	})
	t.Run("refusals", func(t *testing.T) {
		compact, err := detector.Load("../../testdata/detector-v1-compact-parts.hdet")
		if err != nil {
			t.Fatal(err)
		}
		for want, c := range map[string]struct {
			model   *detector.Model
			data    *dataset.Dataset
			options train.AddOptions
		}{
			"compact":                     {compact, d, train.AddOptions{}},
			"no labelled box":             {base, hiding(d, 0, 2), train.AddOptions{}},
			`no box of the class "wedge"`: {base, hiding(d, 0, 2, discDown), train.AddOptions{Classes: []string{"wedge"}}},
			`names the class "cow"`:       {base, d, train.AddOptions{Tree: [][]string{{"cow"}}}},
		} {
			if _, err := train.Add(t.Context(), c.model, c.data, c.options); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	})
	if _, after := saved(t, base); !bytes.Equal(before, after) {
		t.Error("adding changed the model that it was given")
	}
}
