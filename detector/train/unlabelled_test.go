package train_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/toy"
)

func pathsOf(items []dataset.Item) (paths []string) {
	for _, it := range items {
		paths = append(paths, it.Path)
	}
	return paths
}

func TestTrainingLearnsFromUnlabelledPhotos(t *testing.T) {
	d, missing := toySet(t), filepath.Join(t.TempDir(), "missing.png")
	all := d.Items
	d.Items = all[2:5]
	var notes string
	result := mustTrain(t, d, train.Options{
		Classes: []string{"wedge"}, Unlabelled: append(pathsOf(all[2:9]), missing), Progress: func(p train.Progress) { notes += p.Note },
	})
	if !strings.Contains(notes, "learning from 4 unlabelled photos too, with 4 model-labelled boxes") || len(result.Unreadable) != 1 {
		t.Errorf("notes %q, unreadable %v", notes, result.Unreadable)
	}
	if m := result.Model; !slices.Equal(m.Counts(), []int{3}) || m.TrainedOn(toy.Must(all[6].Load()), "") {
		t.Errorf("the guesses count as labels: %v", m.Counts())
	}
	expectFound(t, result.Model, dataset.Object{Class: wedge, Box: toyBox(wedge, 60, 55, 40)})
}
