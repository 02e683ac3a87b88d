package importer

import (
	"bytes"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	mat "github.com/hierdet/hdet/internal/matfile/mattest"
)

const storedModel = "../../testdata/detector-v1-imported.hdet"

var update = flag.Bool("update", false, "write the stored model again")

func TestBothFormatsGiveTheMixture(t *testing.T) {
	result := must(Import(t.Context(), []string{write(t, "a.mat", flagMAT(1)), write(t, "banner.xml", flagXML())}, Options{}))
	if got := result.Model.Classes(); !slices.Equal(got, []string{"flag", "banner"}) || result.Levels != 10 || result.Photos != 0 {
		t.Errorf("classes %v, result %+v", got, result)
	}
	for i, got := range result.Model.Content(inside.Pass{}).DPM.Mixtures {
		if !reflect.DeepEqual(got, flagMixture()) {
			t.Errorf("file %d gives another mixture", i)
		}
	}
}

// expectFlags checks that the best detection in new scenes is the flag, with each part on its side.
func expectFlags(t *testing.T, m *detector.Model, exact bool) {
	t.Helper()
	scanner := m.NewScanner(detector.Options{Exact: exact})
	for seed := uint64(100); seed < 104; seed++ {
		box, mirrored := flagPlace(seed)
		found := must(scanner.Detect(t.Context(), scene(seed, box, mirrored)))
		if len(found) == 0 || found[0].Box.IoU(box) < 0.7 || len(found[0].Parts) != 2 || found[0].Parts[0].X < found[0].Parts[1].X != mirrored {
			t.Errorf("exact %v: found %v, want %v, mirrored %v", exact, found, box, mirrored)
		}
	}
}

func TestCascadeFindsWhatTheExactScanDoes(t *testing.T) {
	data, path := flagSet(t, leastPhotos+1), write(t, "a.mat", flagMAT(1))
	data.Items[3].Path += ".missing"
	result := must(Import(t.Context(), []string{path}, Options{Dataset: data, Jobs: 1}))
	if result.Photos != leastPhotos || len(result.Unreadable) != 1 {
		t.Errorf("result %+v", result)
	}
	expectFlags(t, result.Model, true)
	expectFlags(t, result.Model, false)
	if again := must(Import(t.Context(), []string{path}, Options{Dataset: data, Jobs: 3})); !reflect.DeepEqual(again.Model.Content(inside.Pass{}), result.Model.Content(inside.Pass{})) {
		t.Error("the model depends on the number of jobs")
	}
	copied := filepath.Join(t.TempDir(), "m.hdet")
	if *update {
		copied = storedModel
	}
	if err := result.Model.Save(copied); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(must(detector.Load(copied)).Content(inside.Pass{}), result.Model.Content(inside.Pass{})) {
		t.Error("saving changes the model")
	}
}

func TestVersion1StillFindsItsFlags(t *testing.T) {
	m := must(detector.Load(storedModel))
	if m.Content(inside.Pass{}).DPM.Basis == nil || len(m.Templates(0)) != 2 {
		t.Error("it has lost its cascade or a component")
	}
	expectFlags(t, m, true)
	expectFlags(t, m, false)
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	xml := func(old, replacement string) []byte {
		return bytes.Replace(flagXML(), []byte(old), []byte(replacement), 1)
	}
	for want, content := range map[string][]byte{
		"neither a voc-release5":           []byte("weights"),
		"7.3":                              []byte("MATLAB 7.3 MAT-file" + strings.Repeat(" ", 105) + "\x00\x02IM"),
		"no struct named model":            mat.File(mat.Record{}.With("x", number(1)), true),
		"earlier releases":                 flagMAT(1, mat.Field{Name: "blocks", Value: mat.Numbers()}),
		"only mixtures of star models":     flagMAT(0),
		"cells of 6 pixels":                flagMAT(1, mat.Field{Name: "sbin", Value: number(6)}),
		"a reference to symbols is 99":     flagMAT(1, mat.Field{Name: "start", Value: number(99)}),
		"not a model of its dpm module":    []byte("<opencv_storage><cascade/></opencv_storage>"),
		"NumParts counts 3 of its 4 parts": xml("2 2<", "2 1<"),
		`"x" in the element at line`:       xml("<Bias>-2", "<Bias>x"),
		"a filter has 960 numbers":         xml("<rows>6", "<rows>7"),
		"bias is out of range":             xml("<Bias>-2", "<Bias>NaN"),
	} {
		path := write(t, "model", content)
		if _, err := Import(t.Context(), []string{path}, Options{}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
	path := write(t, "a.mat", flagMAT(1))
	if _, err := Import(t.Context(), []string{path, path}, Options{}); err == nil || !strings.Contains(err.Error(), `"flag" is also in`) {
		t.Errorf("got %v for a class that comes twice", err)
	}
	if _, err := Import(t.Context(), []string{path}, Options{Dataset: flagSet(t, 2)}); err == nil || !strings.Contains(err.Error(), "2 readable photos") {
		t.Errorf("got %v for too few photos", err)
	}
}

func TestFitCurveRecoversACurve(t *testing.T) {
	r, trials := rand.New(rand.NewPCG(1, 1)), make([]trial, 20000)
	for i := range trials {
		trials[i].score = r.NormFloat64()
		if r.Float64() < 1/(1+math.Exp(-3*trials[i].score+1)) {
			trials[i].right = 1
		}
	}
	if slope, intercept := fitCurve(trials); math.Abs(slope-3) > 0.15 || math.Abs(intercept+1) > 0.1 {
		t.Errorf("got %g and %g, want 3 and -1", slope, intercept)
	}
}

func TestPublishedModels(t *testing.T) {
	dir := filepath.Join(os.Getenv("HDET_DATA"), "dpm-models")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("HDET_DATA does not hold dpm-models")
	}
	car := must(read(filepath.Join(dir, "car_final.mat")))
	if c := car.mixture.Components; car.name != "car" || len(c) != 6 || len(c[5].Parts) != 8 || len(c[5].Regression) != 4 || !reflect.DeepEqual(c[0].Root.Mirrored(), c[1].Root) {
		t.Errorf("%s has %d components, or they are not mirrored stars", car.name, len(c))
	}
	if c := must(read(filepath.Join(dir, "inriaperson.xml"))).mixture.Components; len(c) != 2 || c[0].Root.Cols != 5 || c[0].Root.Rows != 15 || len(c[1].Parts) != 8 {
		t.Error("inriaperson.xml is not two stars of 5x15 cells")
	}
	if _, err := read(filepath.Join(dir, "person_grammar_final.mat")); err == nil || !strings.Contains(err.Error(), "only mixtures of star models") {
		t.Errorf("got %v for the person grammar", err)
	}
}

// Whatever is imported must also be safe to run.
func FuzzImport(f *testing.F) {
	f.Add(flagMAT(1))
	f.Add(flagXML())
	picture := imaging.Resize(scene(0, imaging.Box{X: 9, Y: 9, W: 90, H: 90}, false), 48, 42)
	f.Fuzz(func(t *testing.T, content []byte) {
		result, err := Import(t.Context(), []string{write(t, "model", content)}, Options{Levels: 1})
		if err != nil {
			return
		}
		for _, d := range must(result.Model.NewScanner(detector.Options{Jobs: 1}).Detect(t.Context(), picture)) {
			if !(d.Score >= 0 && d.Score <= 1) {
				t.Errorf("score %g", d.Score)
			}
		}
	})
}
