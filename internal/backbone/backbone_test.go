package backbone_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"pgregory.net/rapid"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/proptest"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

// scene is a picture of hdet's own drawing, of 7 by 10 cells.
const scene = "testdata/scene.png"

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

// scene.npy holds what transformers makes of the scene: the class token, then the cells.
// `bash .ci/network store` writes it.
func TestThePublishedNetworkMatchesItsReference(t *testing.T) {
	var want []float32
	f := toy.Must(os.Open("testdata/scene.npy"))
	defer f.Close()
	toy.Check(npyio.Read(f, &want))
	for _, exact := range []bool{true, false} {
		net := toynet.Published(t, backbone.Options{Exact: exact, NoCache: true})
		s, photo, n := net.NewScanner(0), toy.Must(backbone.ReadPhoto(scene)), net.Channels()
		_, cells, err := s.Export(t.Context(), photo, 0)
		toy.Check(err)
		got := append(toy.Must(s.Describe(t.Context(), photo, 0)), cells...)
		if len(got) != len(want) {
			t.Fatalf("%d values, want %d", len(got), len(want))
		}
		least, mean := 1.0, 0.0
		for at := 0; at < len(want); at += n {
			c := cosine(got[at:][:n], want[at:][:n])
			least, mean = min(least, c), mean+c*float64(n)/float64(len(want))
		}
		if exact && !(least >= 0.9999) || !(mean >= 0.99) {
			t.Errorf("exact %v: the least cosine is %v, and the mean %v", exact, least, mean)
		}
	}
}

func TestOneChangedBitInThePublishedWeightsIsNoticed(t *testing.T) {
	t.Setenv("HDET_CACHE", t.TempDir())
	sound, dir := toynet.Published(t, backbone.Options{}), t.TempDir()
	for _, name := range []string{"config.json", "model.safetensors"} {
		data := toy.Must(os.ReadFile(filepath.Join(sound.Folder(), name)))
		if name != "config.json" {
			data[len(data)-4] ^= 1
		}
		toy.Check(os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	if changed := toy.Must(backbone.Open(t.Context(), dir, backbone.Options{})); changed.SHA256() == sound.SHA256() {
		t.Error("the checksums are the same")
	}
}

func open(t *testing.T, dir string, options backbone.Options) *backbone.Scanner {
	return toy.Must(backbone.Open(t.Context(), dir, options)).NewScanner(1)
}

func cached(t *testing.T) (paths []string) {
	toy.Check(filepath.WalkDir(os.Getenv("HDET_CACHE"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	t.Log(len(paths), "files in the cache")
	return paths
}

var view = backbone.View{Grid: backbone.Grid{Rows: 3, Cols: 4}}

func TestAPhotoGoesThroughTheNetworkOnce(t *testing.T) {
	dir, copied := toynet.Folder(t, 0), filepath.Join(t.TempDir(), "copy.png")
	want := toy.Must(open(t, dir, backbone.Options{}).Cells(t.Context(), toy.Must(backbone.ReadPhoto(scene)), view))

	// With the weights and the file both gone, only the cache can answer.
	toy.Check(os.WriteFile(copied, toy.Must(os.ReadFile(scene)), 0o666))
	s, photo := open(t, dir, backbone.Options{}), toy.Must(backbone.ReadPhoto(copied))
	toy.Check(errors.Join(os.RemoveAll(dir), os.Remove(copied)))
	for _, p := range []*backbone.Photo{photo, backbone.PhotoOf(toy.Must(imaging.Load(scene)))} {
		if got, err := s.Cells(t.Context(), p, view); !s.Cached(p, view) || !reflect.DeepEqual(got, want) {
			t.Errorf("the cells are not those stored: %v", err)
		}
	}
}

func TestWhatChangesTheCellsChangesTheKey(t *testing.T) {
	dir, m := toynet.Folder(t, 0), toy.Must(imaging.Load(scene))
	s, photo := open(t, dir, backbone.Options{}), backbone.PhotoOf(m)
	toy.Must(s.Cells(t.Context(), photo, view))
	edited := *m
	edited.Pix = append(slices.Clone(m.Pix[1:]), 0)
	turned := *m
	turned.Width, turned.Height = m.Height, m.Width
	exact := open(t, dir, backbone.Options{Exact: true})
	other := t.TempDir()
	toy.Check(toynet.Write(other, 0, 2))
	for name, found := range map[string]bool{
		"pixels":    s.Cached(backbone.PhotoOf(&edited), view),
		"shape":     s.Cached(backbone.PhotoOf(&turned), view),
		"grid":      s.Cached(photo, backbone.View{Grid: backbone.Grid{Rows: 4, Cols: 3}}),
		"box":       s.Cached(photo, backbone.View{Grid: view.Grid, Box: imaging.Box{W: 50, H: 50}}),
		"mirror":    s.Cached(photo, backbone.View{Grid: view.Grid, Mirror: true}),
		"precision": exact.Cached(photo, view),
		"weights":   open(t, other, backbone.Options{}).Cached(photo, view),
		"NoCache":   open(t, dir, backbone.Options{NoCache: true}).Cached(photo, view),
	} {
		if found {
			t.Errorf("the cache answers despite the %s", name)
		}
	}
}

func TestADamagedEntryIsComputedAgain(t *testing.T) {
	dir := toynet.Folder(t, 0)
	cells := func() *backbone.Cells {
		return toy.Must(open(t, dir, backbone.Options{}).Cells(t.Context(), toy.Must(backbone.ReadPhoto(scene)), view))
	}
	want, paths := cells(), cached(t)
	for _, path := range paths {
		data := toy.Must(os.ReadFile(path))
		data[9] ^= 0x40
		toy.Check(os.WriteFile(path, data, 0o666))
	}
	if len(paths) != 3 || !reflect.DeepEqual(cells(), want) || !slices.Equal(cached(t), paths) {
		t.Error("the cells or the cache have changed")
	}
}

func TestACacheThatCannotBeWrittenIsOneWarning(t *testing.T) {
	dir := toynet.Folder(t, 0)
	t.Setenv("HDET_CACHE", filepath.Join(dir, "config.json"))
	var lines []string
	s := open(t, dir, backbone.Options{Notify: func(line string) { lines = append(lines, line) }})
	for range 2 {
		toy.Must(s.Cells(t.Context(), toy.Must(backbone.ReadPhoto(scene)), view))
	}
	if len(lines) != 1 {
		t.Errorf("said %q", lines)
	}
}

func TestATileAndAMirrorAreThoseOfThePixels(t *testing.T) {
	s, m := open(t, toynet.Folder(t, 4), backbone.Options{}), toy.Must(imaging.Load(scene))
	box := imaging.Box{X: 20, Y: 10, W: 4 * backbone.Patch, H: 3 * backbone.Patch}
	tile := m.Crop(box, int(box.W))
	for row := range slices.Chunk(tile.Pix, tile.Width) {
		slices.Reverse(row)
	}
	got := toy.Must(s.Cells(t.Context(), backbone.PhotoOf(m), backbone.View{Grid: view.Grid, Box: box, Mirror: true}))
	if !reflect.DeepEqual(got, toy.Must(s.Cells(t.Context(), backbone.PhotoOf(tile), view))) {
		t.Error("the cells differ")
	}
}

func TestViewsPastTheLimitsAreRefused(t *testing.T) {
	s, photo := open(t, toynet.Folder(t, 0), backbone.Options{}), toy.Must(backbone.ReadPhoto(scene))
	for _, v := range []backbone.View{
		{}, {Grid: backbone.Grid{Rows: 129, Cols: 128}}, {Grid: backbone.Grid{Rows: math.MaxInt, Cols: math.MaxInt}},
		{Grid: view.Grid, Box: imaging.Box{X: math.NaN(), W: 1, H: 1}}, {Grid: view.Grid, Box: imaging.Box{W: 1}},
	} {
		if _, err := s.Cells(t.Context(), photo, v); err == nil {
			t.Errorf("accepted %v", v)
		}
	}
}

func TestACopyInTheHubsCacheMustBeThePinnedOne(t *testing.T) {
	dir, hub := toynet.Folder(t, 0), t.TempDir()
	t.Setenv("HF_HUB_CACHE", hub)
	if _, err := backbone.Open(t.Context(), "dinov2", backbone.Options{}); err == nil || !strings.Contains(err.Error(), "no download was asked for") {
		t.Errorf("got %v", err)
	}
	repository := filepath.Join(hub, "models--facebook--dinov2-small")
	toy.Check(os.CopyFS(filepath.Join(repository, "snapshots", "ed25f3a31f01632728cabb09d1542f84ab7b0056"), os.DirFS(dir)))
	if _, err := backbone.Open(t.Context(), "dinov2", backbone.Options{}); err == nil || !strings.Contains(err.Error(), "its SHA-256 is") ||
		!strings.Contains(err.Error(), "delete "+repository+" to") {
		t.Errorf("got %v", err)
	}
}

func TestGridsKeepTheShapeAndTheBudget(t *testing.T) {
	if g := backbone.GridFor(200, 200, 576); g != (backbone.Grid{Rows: 24, Cols: 24}) {
		t.Errorf("a square gets %v", g)
	}
	proptest.Check(t, func(t *rapid.T) {
		w, h, cells := rapid.IntRange(1, 9000).Draw(t, "w"), rapid.IntRange(1, 9000).Draw(t, "h"), rapid.IntRange(1, backbone.MaxCells).Draw(t, "cells")
		g := backbone.GridFor(w, h, cells)
		if g.Rows < 1 || g.Cols < 1 || g.Rows*g.Cols > cells {
			t.Fatalf("got %v", g)
		}
		stretch := float64(g.Cols*h) / float64(g.Rows*w)
		if min(g.Rows, g.Cols) >= 10 && (math.Abs(stretch-1) > 0.1 || g.Rows*g.Cols < cells*8/10) {
			t.Fatalf("got %v, stretched by %v", g, stretch)
		}
	})
}
