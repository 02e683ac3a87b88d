package detector

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/modelfile"
)

const (
	storedModel  = "../testdata/detector-v1.hdet"
	compactModel = "../testdata/detector-v1-compact-parts.hdet"
	toyScene     = "../testdata/toy-scene.png"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestVersion1StillFindsItsObjects(t *testing.T) {
	t.Run("roots", func(t *testing.T) { expectToys(t, must(Load(storedModel)), 0) })
	t.Run("compact with parts", func(t *testing.T) { expectToys(t, must(Load(compactModel)), 3) })
}

func expectToys(t *testing.T, m *Model, parts int) {
	t.Helper()
	want := map[string]imaging.Box{
		"disc-down": imaging.Centred(40, 50, 44, 44), "disc-across": imaging.Centred(100, 36, 34, 34), "wedge": imaging.Centred(150, 62, 28, 56),
	}
	scene := must(imaging.Load(toyScene))
	if got := m.Groups(); !reflect.DeepEqual(got, [][]string{{"disc-across", "disc-down"}, {"wedge"}}) {
		t.Errorf("groups %v", got)
	}
	for _, options := range []Options{{Jobs: 1}, {Jobs: 3}, {Exact: true}} {
		found := must(m.NewScanner(options).Detect(t.Context(), scene))
		if len(found) != len(want) {
			t.Fatalf("%+v: found %v", options, found)
		}
		for _, d := range found {
			if d.Box.IoU(want[d.Class]) < 0.75 || len(d.Parts) != parts {
				t.Errorf("%+v: %v is not at %v", options, d, want[d.Class])
			}
			for _, part := range d.Parts {
				if part.Intersect(d.Box).Area() < part.Area()/3 {
					t.Errorf("the part %v lies off %v", part, d.Box)
				}
			}
		}
	}
}

func TestSavingKeepsEverything(t *testing.T) {
	for _, file := range []string{storedModel, compactModel} {
		m, path := must(Load(file)), filepath.Join(t.TempDir(), "copy.hdet")
		if err := m.Save(path); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(must(Load(path)).content, m.content) {
			t.Errorf("the copy of %s differs", file)
		}
	}
}

func TestOddPictures(t *testing.T) {
	scanner := must(Load(storedModel)).NewScanner(Options{})
	for _, picture := range []*imaging.Image{imaging.New(0, 0, 1), imaging.New(1, 1, 3), imaging.New(3, 900, 1), imaging.New(90, 60, 1)} {
		if found, err := scanner.Detect(t.Context(), picture); err != nil || len(found) > 0 {
			t.Errorf("%dx%d: found %v, error %v", picture.Width, picture.Height, found, err)
		}
	}
	if _, err := scanner.Detect(t.Context(), &imaging.Image{Width: 9, Height: 9, Channels: 3}); err == nil {
		t.Error("an image without pixels was accepted")
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*modelfile.File){
		`of kind "index"`:    func(f *modelfile.File) { f.Kind = "index" },
		"newer hdet":         func(f *modelfile.File) { f.Version = 99 },
		"holds no templates": func(f *modelfile.File) { f.Settings = json.RawMessage("{}") },
		"view 0":             func(f *modelfile.File) { delete(f.Floats, "view.0.template.bias") },
	} {
		f, path := must(modelfile.Read(storedModel)), filepath.Join(t.TempDir(), "bad.hdet")
		spoil(f)
		if err := modelfile.Write(path, f); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
	content, path := must(os.ReadFile(storedModel)), filepath.Join(t.TempDir(), "cut.hdet")
	if err := os.WriteFile(path, content[:len(content)/2], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v for half a file", err)
	}
}

// Whatever settings pass validation must also be safe to run.
func FuzzSettings(f *testing.F) {
	file, picture := must(modelfile.Read(compactModel)), imaging.Resize(must(imaging.Load(toyScene)), 66, 39)
	f.Add([]byte(file.Settings))
	f.Add(bytes.ReplaceAll(file.Settings, []byte(`"Group":1`), []byte(`"Group":0`)))
	f.Fuzz(func(t *testing.T, settings []byte) {
		changed := *file
		changed.Settings = settings
		m, err := fromFile("fuzzed", &changed)
		if err != nil {
			return
		}
		for _, d := range must(m.NewScanner(Options{Jobs: 1}).Detect(t.Context(), picture)) {
			if !(d.Score >= 0 && d.Score <= 1) {
				t.Errorf("score %g", d.Score)
			}
		}
	})
}
