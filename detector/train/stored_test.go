package train_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
)

// storedSet is three toy photos at half their size, which are kept in a folder.
func storedSet(t *testing.T, dir string) *dataset.Dataset {
	t.Helper()
	d := toySet(t)
	d.Items = d.Items[2:5]
	for i := range d.Items {
		it := &d.Items[i]
		path := filepath.Join(dir, filepath.Base(it.Path))
		if _, err := os.Stat(path); err != nil {
			toy.Check(imaging.Resize(toy.Must(it.Load()), it.Width/2, it.Height/2).Save(path))
		}
		it.Path, it.Width, it.Height = path, it.Width/2, it.Height/2
		for k := range it.Objects {
			it.Objects[k].Box = it.Objects[k].Box.Scale(0.5, 0.5)
		}
	}
	return d
}

func TestStoredCheckpointsResume(t *testing.T) {
	for _, folder := range []string{"training-checkpoint-v1", "training-checkpoint-v2"} {
		t.Run(folder, func(t *testing.T) { expectResumed(t, folder) })
	}
}

// expectResumed takes up a run that was stopped while it gathered samples.
func expectResumed(t *testing.T, folder string) {
	options := train.Options{Classes: []string{"wedge"}, Jobs: 1, Resume: true}
	key := toy.Stored(folder+"/key.hdet", func(path string) error {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		options := options
		t.Chdir(filepath.Dir(filepath.Dir(path))) // so that the files name no folder above
		options.Checkpoints, options.Progress = folder, func(p train.Progress) {
			if strings.Contains(p.Stage, "gathering") && p.Done > 0 {
				stop()
			}
		}
		toy.Check(os.MkdirAll(options.Checkpoints, 0o777))
		if _, err := train.Train(ctx, storedSet(t, options.Checkpoints), options); !errors.Is(err, context.Canceled) {
			return errors.Join(err, errors.New("training was not stopped"))
		}
		return nil
	})
	redone := false
	options.Checkpoints, options.Progress = t.TempDir(), func(p train.Progress) { redone = redone || strings.Contains(p.Stage, "mining") }
	toy.Check(os.CopyFS(options.Checkpoints, os.DirFS(filepath.Dir(key))))
	model := mustTrain(t, storedSet(t, options.Checkpoints), options).Model
	if redone {
		t.Error("finished work was redone")
	}
	expectFound(t, model, dataset.Object{Class: wedge, Box: toyBox(wedge, 60, 55, 22)})
}
