package train_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
)

// Two thirds of the wedges have no box, in a set that does not list the class.
func TestUncheckedObjectsAreNoNegatives(t *testing.T) {
	whole := toySet(t)
	discs := &dataset.Dataset{Classes: toyClasses[:wedge], Items: slices.Clone(whole.Items[6:])}
	for i := range discs.Items {
		it := &discs.Items[i]
		it.Name, it.Objects = it.Path, it.Objects[:1]
	}
	var text bytes.Buffer
	file := filepath.Join(t.TempDir(), "discs.json")
	if _, err := discs.WriteCOCO(&text); err != nil || os.WriteFile(file, text.Bytes(), 0o666) != nil {
		t.Fatal("cannot write the labels", err)
	}
	discs, err := dataset.Open(t.Context(), file, dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	whole.Items = whole.Items[:6]
	model := mustTrain(t, dataset.Join(whole, discs), train.Options{}).Model
	scene := toyScene(rand.New(rand.NewPCG(99, 1)), dataset.Object{Class: wedge, Box: toyBox(wedge, 90, 50, 40)})
	found, err := model.NewScanner(detector.Options{Threshold: 0.02}).Detect(t.Context(), scene)
	if err != nil || len(found) == 0 || found[0].Class != "wedge" || found[0].Score < 0.6 {
		t.Errorf("found %v, error %v", found, err)
	}
}
