package read

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/toyset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
	"github.com/hierdet/hdet/internal/toy"
)

func TestPhotos(t *testing.T) {
	data, run := toyset.Hooks(t, 1, make([]int, 13)...), toyset.Run()
	data.Classes = append(data.Classes, "unused", "rare")
	data.Items[1].Objects = append(data.Items[1].Objects, dataset.Object{Class: 2, Box: imaging.Box{W: 9, H: 9}}, dataset.Object{Box: imaging.Box{W: 2, H: 9}})
	toy.Check(os.WriteFile(data.Items[0].Path, []byte("no picture"), 0o600))
	set := toy.Must(Photos(t.Context(), run, data, Options{Shrink: 1}))
	if len(set.Classes) != 2 || set.Classes[0].Boxes != 12 || set.Classes[1].Name != "rare" || set.Colour {
		t.Errorf("classes %+v, colour %v", set.Classes, set.Colour)
	}
	if len(set.Unreadable) != 1 || !strings.Contains(set.Unreadable[0], data.Items[0].Path) || len(run.Warnings) != 2 || !strings.Contains(run.Warnings[1], `every photo shows "hook"`) {
		t.Errorf("unreadable %q, warnings %q", set.Unreadable, run.Warnings)
	}
	held := set.Where(func(p *photos.Photo) bool { return !p.IsTraining() })
	if len(held) != 2 || set.Photos[held[0]].Item == 1 || set.Photos[held[1]].Item == 1 {
		t.Errorf("held out %v: want two photos, and not the rare class's only one", held)
	}
}

func TestLargeBoxesShrinkThePhotos(t *testing.T) {
	if large, mixed := Shrink([]float64{432, 432}), Shrink([]float64{20, 432, 432}); large != 4 || mixed != 1 {
		t.Errorf("reduced %d times, and %d times with a small box", large, mixed)
	}
}

func TestWireTypes(t *testing.T) { wiretest.Expect[decoded](t, "training-read") }

func TestPhotosShrinkOnlyAsFarAsNearlyAllAllow(t *testing.T) {
	phone, small := dataset.Item{Width: 4032, Height: 3024}, dataset.Item{Width: 1280, Height: 720}
	for _, c := range []struct{ phones, smalls, want int }{{0, 0, 1}, {10, 0, 4}, {10, 1, 1}, {200, 1, 4}} {
		data := &dataset.Dataset{Items: append(slices.Repeat([]dataset.Item{phone}, c.phones), slices.Repeat([]dataset.Item{small}, c.smalls)...)}
		if got := ShrinkTo(data, 700_000); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
