package train_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
)

// The toy classes: two red discs that differ in their bar, and a tall blue wedge
// that only ever points right.
const (
	discAcross = iota
	discDown
	wedge
)

var toyClasses = []string{"disc-across", "disc-down", "wedge"}

// toyColour returns the colour of a class at (u, v) in [-1, 1] x [-1, 1].
func toyColour(class int, u, v float64) (colour [3]uint8, inside bool) {
	switch {
	case class == wedge:
		return [3]uint8{20, 40, 220}, math.Abs(v) < (1-u)/2
	case class == discAcross && math.Abs(v) < 0.15 && math.Abs(u) < 0.55, class == discDown && math.Abs(u) < 0.15 && math.Abs(v) < 0.55:
		return [3]uint8{0, 0, 0}, true
	case u*u+v*v < 0.5:
		return [3]uint8{250, 250, 250}, true
	}
	return [3]uint8{220, 20, 20}, u*u+v*v < 1
}

func toyBox(class int, x, y, size float64) imaging.Box {
	if class == wedge {
		return imaging.Centred(x, y, size*0.7, size*1.4)
	}
	return imaging.Centred(x, y, size, size)
}

func toyScene(rng *rand.Rand, objects ...dataset.Object) *imaging.Image {
	blotches := imaging.New(16, 10, 3)
	for i := range blotches.Pix {
		blotches.Pix[i] = uint8(70 + rng.IntN(110))
	}
	m := imaging.Resize(blotches, 176, 104)
	for _, o := range objects {
		cx, cy := o.Box.Centre()
		for i := range m.Width * m.Height {
			u, v := 2*(float64(i%m.Width)+0.5-cx)/o.Box.W, 2*(float64(i/m.Width)+0.5-cy)/o.Box.H
			if colour, inside := toyColour(o.Class, u, v); inside && max(math.Abs(u), math.Abs(v)) < 1 {
				for c := range colour {
					m.Plane(c)[i] = colour[c]
				}
			}
		}
	}
	return m
}

// toySet has 18 photos, and only two boxes of disc-down.
func toySet(t *testing.T) *dataset.Dataset {
	t.Helper()
	rng, dir := rand.New(rand.NewPCG(7, 7)), t.TempDir()
	d := &dataset.Dataset{Name: "toy", Classes: toyClasses}
	for i := range 18 {
		disc := discAcross
		if i < 2 {
			disc = discDown
		}
		item := dataset.Item{Name: strconv.Itoa(i), Path: filepath.Join(dir, strconv.Itoa(i)+".png"), Width: 176, Height: 104}
		for k, class := range []int{disc, wedge} {
			x := 35 + 85*float64((k+i)%2) + 20*rng.Float64()
			item.Objects = append(item.Objects, dataset.Object{Class: class, Box: toyBox(class, x, 40+24*rng.Float64(), 32+16*rng.Float64())})
		}
		if err := toyScene(rng, item.Objects...).Save(item.Path); err != nil {
			t.Fatal(err)
		}
		d.Items = append(d.Items, item)
	}
	return d
}

func mustTrain(t *testing.T, d *dataset.Dataset, options train.Options) *train.Result {
	t.Helper()
	result, err := train.Train(t.Context(), d, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func saved(t *testing.T, m *detector.Model) (path string, content []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "model.hdet")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, content
}

// expectFound checks that a new scene's best detections are its objects.
func expectFound(t *testing.T, m *detector.Model, objects ...dataset.Object) {
	t.Helper()
	scene := toyScene(rand.New(rand.NewPCG(99, 1)), objects...)
	found, err := m.NewScanner(detector.Options{Threshold: 0.02}).Detect(t.Context(), scene)
	if err != nil || len(found) < len(objects) {
		t.Fatalf("found %v, error %v", found, err)
	}
	for _, o := range objects {
		if !slices.ContainsFunc(found[:len(objects)], func(d detector.Detection) bool {
			return d.Class == toyClasses[o.Class] && d.Box.IoU(o.Box.Intersect(scene.Bounds())) > 0.7 && d.Score <= 1
		}) {
			t.Errorf("%s at %v is not among the best of %v", toyClasses[o.Class], o.Box, found)
		}
	}
}

func TestTrain(t *testing.T) {
	d := toySet(t)
	var fractions []float64
	result := mustTrain(t, d, train.Options{Jobs: 2, Progress: func(p train.Progress) { fractions = append(fractions, p.Fraction) }})
	path, content := saved(t, result.Model)
	model, err := detector.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("learns the tree", func(t *testing.T) {
		if got, want := model.Groups(), [][]string{toyClasses[:2], toyClasses[2:]}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	t.Run("finds a rare class beside its frequent sibling", func(t *testing.T) {
		expectFound(t, model, dataset.Object{Class: discDown, Box: toyBox(discDown, 40, 50, 44)},
			dataset.Object{Class: discAcross, Box: toyBox(discAcross, 100, 36, 34)}, dataset.Object{Class: wedge, Box: toyBox(wedge, 150, 62, 40)})
	})
	t.Run("finds an object cut by the edge", func(t *testing.T) {
		expectFound(t, model, dataset.Object{Class: discAcross, Box: toyBox(discAcross, 14, 50, 44)})
	})
	t.Run("reports on held-out photos", func(t *testing.T) {
		if result.HeldOutImages != 3 || result.HeldOut.MAP < 0.9 {
			t.Errorf("AP %.2f on %d photos", result.HeldOut.MAP, result.HeldOutImages)
		}
	})
	t.Run("progress rises to the end", func(t *testing.T) {
		if !slices.IsSorted(fractions) || math.Abs(fractions[len(fractions)-1]-1) > 1e-6 {
			t.Errorf("sorted: %v, last: %g", slices.IsSorted(fractions), fractions[len(fractions)-1])
		}
	})
	t.Run("knows its training photos", func(t *testing.T) {
		photo, err := d.Items[5].Load()
		if err != nil || !model.TrainedOn(photo, "") || model.TrainedOn(toyScene(rand.New(rand.NewPCG(1, 1))), "") {
			t.Errorf("it does not (error %v)", err)
		}
	})
	t.Run("is the same with one job", func(t *testing.T) {
		if _, other := saved(t, mustTrain(t, d, train.Options{Jobs: 1}).Model); !bytes.Equal(content, other) {
			t.Error("the files differ")
		}
	})
}

func TestBaselinesHaveNoGroups(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[:8]
	for _, prior := range []train.Prior{train.Flat, train.None} {
		model := mustTrain(t, d, train.Options{Prior: prior}).Model
		if len(model.Groups()) != 3 {
			t.Errorf("%s: groups %v", prior, model.Groups())
		}
		expectFound(t, model, dataset.Object{Class: wedge, Box: toyBox(wedge, 90, 50, 40)})
	}
}

func TestGivenTreeAndClassesWithAnUnreadablePhoto(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[2:8]
	if err := os.WriteFile(d.Items[0].Path, []byte("not a picture"), 0o600); err != nil {
		t.Fatal(err)
	}
	result := mustTrain(t, d, train.Options{Tree: [][]string{toyClasses}, Classes: []string{"wedge", "disc-across"}})
	if got, want := result.Model.Groups(), [][]string{{"disc-across", "wedge"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(result.Unreadable) != 1 || !strings.Contains(result.Unreadable[0].Error(), d.Items[0].Path) {
		t.Errorf("unreadable: %v", result.Unreadable)
	}
}

func TestOnePhotoIsEnough(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[3:4]
	result := mustTrain(t, d, train.Options{})
	if result.HeldOut != nil || len(result.Warnings) != 2 {
		t.Errorf("held out: %v, warnings: %q", result.HeldOut, result.Warnings)
	}
	expectFound(t, result.Model, dataset.Object{Class: discAcross, Box: toyBox(discAcross, 90, 50, d.Items[0].Objects[0].Box.W)})
}

// Were the ignored discs mined, they would be exact copies of the positives among
// the negatives, and four times as many.
func TestLargePhotosAreLearnedSmall(t *testing.T) {
	const zoom = 6
	d := toySet(t)
	d.Items = d.Items[2:5]
	for i := range d.Items {
		it := &d.Items[i]
		large := imaging.Resize(toy.Must(it.Load()), zoom*it.Width, zoom*it.Height)
		it.Path, it.Width, it.Height = it.Path+".jpg", large.Width, large.Height
		toy.Check(large.Save(it.Path))
		for k := range it.Objects {
			it.Objects[k].Box = it.Objects[k].Box.Scale(zoom, zoom)
		}
	}
	model, first := mustTrain(t, d, train.Options{Classes: []string{"wedge"}}).Model, &d.Items[0]
	photo := toy.Must(first.Load())
	found := toy.Must(model.NewScanner(detector.Options{}).Detect(t.Context(), photo))
	if len(found) != 1 || found[0].Box.IoU(first.Objects[1].Box) < 0.8 || !model.TrainedOn(photo, first.Path) {
		t.Errorf("found %v; photo known: %v", found, model.TrainedOn(photo, first.Path))
	}
}

func TestIgnoredObjectsAreNotBackground(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[2:]
	for i := range d.Items[3:] {
		d.Items[3+i].Objects[0].Ignore = true
	}
	model := mustTrain(t, d, train.Options{Classes: []string{"disc-across"}}).Model
	photo, _ := d.Items[10].Load()
	found, err := model.NewScanner(detector.Options{Threshold: 0.5}).Detect(t.Context(), photo)
	if err != nil || len(found) != 1 || found[0].Box.IoU(d.Items[10].Objects[0].Box) < 0.7 {
		t.Errorf("found %v, error %v", found, err)
	}
}

func TestRefusals(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[:2]
	empty := &dataset.Dataset{Name: "toy", Items: []dataset.Item{{Path: d.Items[0].Path}}}
	for want, c := range map[string]struct {
		data    *dataset.Dataset
		options train.Options
	}{
		"no labelled box":      {empty, train.Options{}},
		`no class "cow"`:       {d, train.Options{Classes: []string{"cow"}}},
		`unknown prior "deep"`: {d, train.Options{Prior: "deep"}},
		"has no groups":        {d, train.Options{Prior: train.None, Tree: [][]string{{"wedge"}}}},
		`the class "cow"`:      {d, train.Options{Tree: [][]string{{"cow"}}}},
		`"wedge" twice`:        {d, train.Options{Tree: [][]string{{"wedge"}, {"wedge"}}}},
		"at least 128M":        {d, train.Options{Memory: 1000}},
	} {
		if _, err := train.Train(t.Context(), c.data, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := train.Train(ctx, d, train.Options{Progress: func(train.Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
