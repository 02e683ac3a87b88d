package cli

import (
	"path/filepath"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

func TestALargeJPEGOnANetworkGivesTheBoxesOfItsWholePixels(t *testing.T) {
	toynet.Published(t, backbone.Options{})
	t.Setenv("HDET_CACHE", t.TempDir())
	const zoom = 13
	scene := filepath.Join(checkout, "testdata", "toy-scene.png")
	example := dataset.Item{Path: scene, Objects: []dataset.Object{{Box: imaging.Box{X: 18, Y: 28, W: 44, H: 44}}}}
	taught := &dataset.Dataset{Classes: []string{"mug"}, Items: []dataset.Item{example}}
	model := toy.Must(train.Add(t.Context(), toy.Must(pretrained.Everyday()), taught, train.AddOptions{OnlyNew: true})).Model

	large, drawing := dataset.Item{Path: filepath.Join(t.TempDir(), "large.jpg")}, filepath.Join(t.TempDir(), "drawn.jpg")
	toy.Check(imaging.Resize(toy.Must(imaging.Load(scene)), 176*zoom+1, 104*zoom+1).Save(large.Path))
	scanner := model.NewScanner(detector.Options{Fast: true})
	want := toy.Must(scanner.Detect(t.Context(), toy.Must(large.Load())))[0]
	for _, file := range []string{"", drawing} {
		got := toy.Must((&batch{model: model}).scanItem(t.Context(), scanner, &large, file))
		if got.Width != 176*zoom+1 || len(got.Found) == 0 || got.Found[0].Box.IoU(want.Box) < 0.85 || got.Found[0].Box == want.Box {
			t.Errorf("got %+v from the reduced photo, and %+v from the whole", got, want)
		}
	}
	if header := toy.Must(imaging.LoadHeader(drawing)); header.Width != 176*zoom+1 {
		t.Errorf("the drawing is %d pixels wide", header.Width)
	}
}
