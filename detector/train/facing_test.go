package train_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/toy"
)

func inMirror(m *imaging.Image) *imaging.Image {
	out := *m
	out.Pix = slices.Clone(m.Pix)
	for row := range slices.Chunk(out.Pix, m.Width) {
		slices.Reverse(row)
	}
	return &out
}

func mirrorBox(b imaging.Box, width int) imaging.Box {
	b.X = float64(width) - b.X - b.W
	return b
}

// wedgeSet has 36 wedges that point right, and a disc in its first photo.
func wedgeSet(t *testing.T) *dataset.Dataset {
	t.Helper()
	rng, dir := rand.New(rand.NewPCG(3, 3)), t.TempDir()
	d := &dataset.Dataset{Name: "wedges", Classes: toyClasses}
	for i := range 13 {
		item := dataset.Item{Name: strconv.Itoa(i), Path: filepath.Join(dir, strconv.Itoa(i)+".png"), Width: 176, Height: 104}
		for k := range 3 {
			item.Objects = append(item.Objects, dataset.Object{Class: wedge, Box: toyBox(wedge, 30+55*float64(k), 40+24*rng.Float64(), 32+16*rng.Float64())})
		}
		if i == 0 {
			item.Objects = []dataset.Object{{Class: discDown, Box: toyBox(discDown, 60, 50, 40)}}
		}
		toy.Check(toyScene(rng, item.Objects...).Save(item.Path))
		d.Items = append(d.Items, item)
	}
	return d
}

func TestReflectedViews(t *testing.T) {
	d := wedgeSet(t)
	model := mustTrain(t, hiding(d, 1, 13, wedge), train.Options{Mirror: train.MirrorAlways, Parts: 2}).Model
	if views := model.Content(inside.Pass{}).Classifier.Views; len(views) != 2 || !views[1].Reflected {
		t.Fatalf("got %d views, want one and its reflection", len(views))
	}
	box := toyBox(wedge, 50, 50, 42)
	scene := toyScene(rand.New(rand.NewPCG(5, 5)), dataset.Object{Class: wedge, Box: box}, dataset.Object{Class: discDown, Box: toyBox(discDown, 120, 50, 44)})
	detect := func(m *detector.Model, picture *imaging.Image) []detector.Detection {
		return toy.Must(m.NewScanner(detector.Options{Threshold: 0.01}).Detect(t.Context(), picture))
	}

	t.Run("a mirror gives the mirror image of a detection", func(t *testing.T) {
		path, _ := saved(t, model)
		a, b := detect(model, scene)[0], detect(toy.Must(detector.Load(path)), inMirror(scene))[0]
		if a.Box.IoU(box) < 0.8 || mirrorBox(b.Box, scene.Width).IoU(a.Box) < 0.85 || math.Abs(a.Score-b.Score) > 0.1 {
			t.Errorf("%v and %v", a, b)
		}
		for k, part := range b.Parts {
			if mirrorBox(part, scene.Width).IoU(a.Parts[k]) < 0.5 {
				t.Errorf("part %d lies at %v and at %v", k, a.Parts[k], part)
			}
		}
	})
	t.Run("variants find what each model does", func(t *testing.T) {
		models, variants := []*detector.Model{model}, model.Content(inside.Pass{}).Variants()
		for _, tree := range [][][]string{{{"disc-down"}}, {{"disc-down", "wedge"}}} {
			added := toy.Must(train.Add(t.Context(), model, hiding(d, 0, 1, discDown), train.AddOptions{Tree: tree})).Model
			models = append(models, added)
			variants.Add(added.Content(inside.Pass{}).Model)
		}
		for i, got := range toy.Must(variants.Detect(t.Context(), scene, 0.01)) {
			want := detect(models[i], scene)
			if len(got) != len(want) || len(want) < min(i+1, 2) {
				t.Fatalf("model %d: got %v, want %v", i, got, want)
			}
			for k, f := range got {
				if toyName := models[i].Classes()[f.Class]; toyName != want[k].Class || f.Score != want[k].Score || f.Box != want[k].Box {
					t.Errorf("model %d: got %v, want %v", i, f, want[k])
				}
			}
		}
	})
}
