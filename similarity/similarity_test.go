package similarity

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/items/toywalk"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/toy"
)

// hits counts the top n matches that are of a class.
func hits(t *testing.T, x *Index, query []dataset.Example, class, n int, method Method) (count int) {
	t.Helper()
	found := toy.Must(x.Retrieve(t.Context(), query, RetrieveOptions{Top: n, Method: method}))
	if len(found.Matches) != n || !slices.IsSortedFunc(found.Matches, func(a, b Match) int { return int(1e6 * (b.Score - a.Score)) }) {
		t.Errorf("matches %v", found.Matches)
	}
	for _, m := range found.Matches {
		if strings.Contains(m.Path, toy.Name(class)) {
			count++
		}
	}
	return count
}

func TestIndexOfVersion1StillRetrieves(t *testing.T) {
	t.Chdir(t.TempDir())
	background, query := toy.Open(toy.WriteVectors("known", 0, 12, 15, 0)), toy.Open(toy.WriteVectors("query", 22, 23, 1, 9)).Items
	fresh := toy.Must(Build(t.Context(), toy.WriteVectors("gallery", 20, 26, 10, 0), background, Options{}))
	toy.Check(fresh.Save("index"))
	if got, want := toy.Must(toy.Must(Load("index")).Retrieve(t.Context(), query, RetrieveOptions{})), toy.Must(fresh.Retrieve(t.Context(), query, RetrieveOptions{})); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v after storage, want %v", got, want)
	}
	t.Chdir(packageDir)
	fresh.catalogue.Absolute = "/gallery"
	stored := toy.Stored("index-v1.hdet", fresh.Save)
	for _, x := range []*Index{fresh, toy.Must(Load(stored))} {
		if ours, plain := hits(t, x, query, 22, 10, NormalGamma), hits(t, x, query, 22, 10, Nearest); ours < 10 || plain > 6 {
			t.Errorf("%d hits, and %d by plain distance", ours, plain)
		}
	}
	toy.ExpectDamageNoticed(t, stored, func(path string) error { _, err := Load(path); return err })
}

var packageDir = toy.Must(os.Getwd())

func TestUpdateReadsOnlyWhatChanged(t *testing.T) {
	dir := toy.WriteGlyphs(t.TempDir(), 0, 4, 5, 0)
	first := toy.Must(Build(t.Context(), dir, nil, Options{Descriptor: "strokes"}))
	toy.WriteGlyphs(dir, 4, 5, 5, 0)
	toy.Check(os.Remove(filepath.Join(dir, "c00", "0.png")))
	toy.Check(toy.Glyph(1, 77).Save(filepath.Join(dir, "c01", "0.png")))
	toy.Check(os.WriteFile(filepath.Join(dir, "c02", "broken.png"), []byte("no picture"), 0o666))
	furthest := map[string]int{}
	var unreadable []error
	x, changes, err := first.Update(t.Context(), dir, nil, Options{Unreadable: func(err error) { unreadable = append(unreadable, err) }, Progress: func(stage string, done, _ int) { furthest[stage] = done }})
	toy.Check(err)
	if furthest["learning the metrics"] < 2 || furthest["rating the items"] != x.Len() {
		t.Errorf("progress reached %v", furthest)
	}
	if read := furthest["describing items"]; changes != (Changes{Added: 5, Changed: 1, Removed: 1, Kept: 18}) || read != 7 || len(unreadable) != 1 || first.Len() != 20 {
		t.Errorf("%+v, having read %d, with the failures %v", changes, read, unreadable)
	}
	if got := hits(t, x, toy.Open(toy.WriteGlyphs(t.TempDir(), 4, 5, 1, 5)).Items, 4, 5, NormalGamma); got != 5 || x.Source() != Folders {
		t.Errorf("%d hits, with metrics from the %s", got, x.Source())
	}
}

// A gallery that outgrows its long vectors keeps the metrics of its background.
func TestLargeGalleryIsReduced(t *testing.T) {
	mixing, rng := kernel.NewMatrix(12, 410), rand.New(rand.NewPCG(1, 1))
	for i := range mixing.Data {
		mixing.Data[i] = float32(rng.NormFloat64())
	}
	write := func(dir string, first, end, n int, seed uint64) string {
		for c := first; c < end; c++ {
			long := kernel.NewMatrix(n, mixing.Cols)
			kernel.Gemm(false, false, 1, toy.Vectors(c, n, seed), mixing, 0, long)
			toy.Check(npyfile.Write(filepath.Join(dir, toy.Name(c)+".npy"), long))
		}
		return dir
	}
	dir := write(t.TempDir(), 20, 22, 10, 0)
	x := toy.Must(Build(t.Context(), dir, toy.Open(write(t.TempDir(), 0, 10, 8, 0)), Options{}))
	x, _, err := x.Update(t.Context(), write(dir, 22, 32, 200, 0), nil, Options{})
	toy.Check(err)
	if got := hits(t, x, toy.Open(write(t.TempDir(), 25, 26, 3, 4)).Items, 25, 50, NormalGamma); got < 40 || x.vectors.Cols != 400 || x.Source() != Background {
		t.Errorf("%d hits, in %d dimensions, with metrics from the %s", got, x.vectors.Cols, x.Source())
	}
}

func TestLoosePicturesAreClustered(t *testing.T) {
	for _, n := range []int{2, 24} {
		dir := t.TempDir()
		for i := range n {
			toy.Check(toy.Glyph(i%4, uint64(i)).Save(filepath.Join(dir, toy.Name(i%4)+strings.Repeat("x", i)+".png")))
		}
		x := toy.Must(Build(t.Context(), dir, nil, Options{Descriptor: "strokes"}))
		if want := (n + 3) / 4; hits(t, x, toy.Open(toy.WriteGlyphs(t.TempDir(), 1, 2, 1, 5)).Items, 1, want, NormalGamma) != want || x.Source() != Clusters {
			t.Errorf("of %d pictures, with metrics from the %s, some were missed", n, x.Source())
		}
	}
}

func TestDiscoveryInfersTheNewClasses(t *testing.T) {
	d := toy.Must(NewDiscoverer(t.Context(), toy.Open(toy.WriteVectors(t.TempDir(), 0, 16, 16, 0)), Options{}))
	for _, each := range []int{4, 75} { // the latter are more than the sampler takes
		set := toy.Open(toy.WriteVectors(t.TempDir(), 13, 19, each, 1))
		var truth []int
		var found []string
		wrong := 0
		for i, a := range toy.Must(d.Discover(t.Context(), set.Items, Options{})) {
			class := 13 + set.Items[i].Class
			if truth, found = append(truth, class), append(found, a.Category); a.Novel != (class >= 16) || !a.Novel && a.Category != toy.Name(class) {
				wrong++
			}
		}
		if index := eval.AdjustedRand(truth, found); index < 0.9 || wrong > len(truth)/20 {
			t.Errorf("Rand index %.2f, and %d of %d wrong", index, wrong, len(truth))
		}
	}
}

func FuzzEntryList(f *testing.F) {
	f.Add(toy.Must(entryList{{"a/b.png", 3, 4}}.MarshalBinary()))
	f.Fuzz(func(t *testing.T, data []byte) {
		var l entryList
		if l.UnmarshalBinary(data) == nil && !slices.Equal(toy.Must(l.MarshalBinary()), data) {
			t.Error("the list changed")
		}
	})
}

func TestDiscoveryTellsWalksApart(t *testing.T) {
	known := toy.Open(toywalk.Write(t.TempDir(), 0, 5, 6))
	known.Items = slices.DeleteFunc(known.Items, func(e dataset.Example) bool { return e.Class == 1 })
	d := toy.Must(NewDiscoverer(t.Context(), known, Options{}))
	var clips []dataset.Example
	for _, style := range []int{0, 2, 1} {
		walk := toy.Open(toywalk.Write(t.TempDir(), style, style+1, 4)).Items[0]
		clips = append(clips, items.Part(walk, 0, 50), items.Part(walk, 50, 100))
	}
	var got []string
	for _, a := range toy.Must(d.Discover(t.Context(), clips, Options{})) {
		got = append(got, a.Category)
	}
	if want := []string{"style0", "style0", "style2", "style2", "new 1", "new 1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
