package oneshot

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/toy"
)

var metricMethods = []string{"normal-gamma", "normal-gamma-flat", "nearest-whitened", "nearest"}

// accuracy is the share of labels that the item's path bears out.
func accuracy(labels []Label) (share float64) {
	for _, l := range labels {
		if strings.Contains(l.Path, string(filepath.Separator)+l.Class) {
			share += 1 / float64(len(labels))
		}
	}
	return share
}

func TestKnownClassesTeachWhatToIgnore(t *testing.T) {
	set := toy.Open(toy.WriteVectors(t.TempDir(), 0, 12, 20, 0))
	result := toy.Must(Evaluate(t.Context(), set, nil, metricMethods, eval.FewShotOptions{Shots: []int{1}, Folds: 3}, Options{}))
	for _, method := range metricMethods {
		if f, _ := result.Figure(method, 1, true, eval.AllClasses); (f.AUROC > 0.98) != (method != "nearest") {
			t.Errorf("%s has an AUROC of %.3f", method, f.AUROC)
		}
	}
}

func TestModelsOfVersion1StillClassify(t *testing.T) {
	known := toy.Open(toy.WriteVectors(t.TempDir(), 0, 12, 20, 0))
	examples, items := toy.Open(toy.WriteVectors(t.TempDir(), 20, 24, 1, 0)), toy.Open(toy.WriteVectors(t.TempDir(), 20, 24, 10, 1)).Items
	for _, method := range []string{"normal-gamma", "nearest-whitened"} {
		fresh, path := toy.Must(Train(t.Context(), known, method, Options{})), filepath.Join(t.TempDir(), "m.hdet")
		toy.Check(fresh.Save(path))
		if want := toy.Must(fresh.Classify(t.Context(), examples, items, Options{})); !reflect.DeepEqual(toy.Must(toy.Must(Load(path)).Classify(t.Context(), examples, items, Options{})), want) {
			t.Errorf("%s changed in storage", method)
		}
		stored := toy.Stored("oneshot-v1-"+method+".hdet", fresh.Save)
		if got := accuracy(toy.Must(toy.Must(Load(stored)).Classify(t.Context(), examples, items, Options{}))); got < 0.97 {
			t.Errorf("%s: accuracy %.2f", stored, got)
		}
		toy.ExpectDamageNoticed(t, stored, func(path string) error { _, err := Load(path); return err })
	}
}

func TestPicturesAndRuns(t *testing.T) {
	known, dir := toy.Open(toy.WriteGlyphs(t.TempDir(), 0, 8, 6, 0)), t.TempDir()
	var models [2][]byte
	var m *Model
	for i := range models {
		m = toy.Must(Train(t.Context(), known, "", Options{Jobs: 1 + 2*i}))
		toy.Check(m.Save(filepath.Join(dir, "m.hdet")))
		models[i] = toy.Must(os.ReadFile(filepath.Join(dir, "m.hdet")))
	}
	if !reflect.DeepEqual(models[0], models[1]) {
		t.Error("the model depends on the number of jobs")
	}
	toy.WriteGlyphs(filepath.Join(dir, "run01"), 20, 25, 2, 0)
	var answers strings.Builder
	for _, pair := range [][2]int{{20, 20}, {21, 21}, {22, 22}, {23, 24}, {24, 23}} {
		fmt.Fprintf(&answers, "run01/%s/1.png run01/%s/0.png\r\n", toy.Name(pair[0]), toy.Name(pair[1]))
	}
	toy.Check(os.WriteFile(filepath.Join(dir, "run01", answersName), []byte(answers.String()), 0o666))
	if got := toy.Must(m.Runs(t.Context(), dir, Options{})); got != (RunsResult{Runs: 1, Trials: 5, Errors: 2}) {
		t.Errorf("with two answers swapped: %+v", got)
	}
	vectors := toy.Open(toy.WriteVectors(t.TempDir(), 0, 1, 2, 0))
	if _, err := m.Classify(t.Context(), known, vectors.Items, Options{}); err == nil || !strings.Contains(err.Error(), "c00.npy#0 is no picture, but the model takes pictures") {
		t.Errorf("vectors for a model of pictures: %v", err)
	}
}

func FuzzParseRun(f *testing.F) {
	f.Add("run01/test/item01.png run01/training/class08.png\n")
	f.Fuzz(func(t *testing.T, text string) {
		examples, probes, _ := parseRun("f", text, "dir")
		for _, p := range probes {
			if p.Class >= len(examples.Items) || !strings.HasPrefix(p.Path, "dir") {
				t.Errorf("%+v", p)
			}
		}
	})
}
