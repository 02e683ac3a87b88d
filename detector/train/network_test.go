package train_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

func TestOnThePublishedNetwork(t *testing.T) {
	toynet.Published(t, backbone.Options{})
	t.Setenv("HDET_CACHE", t.TempDir())
	d := toySet(t)
	var notes []string
	options := train.Options{Features: "dinov2", Cells: 100, Progress: func(p train.Progress) { notes = append(notes, p.Note) }}
	base := mustTrain(t, hiding(d, 2, 10, discAcross), options).Model
	across := dataset.Object{Class: discAcross, Box: toyBox(discAcross, 120, 40, 38)}
	expectFound(t, base, across)
	if base.Features() != "dinov2" || !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "100 cells a photo; expect") }) {
		t.Errorf("features %q, notes %q", base.Features(), slices.Compact(notes))
	}

	expectFound(t, toy.Must(train.Add(t.Context(), base, hiding(d, 0, 1, wedge), train.AddOptions{})).Model, across)

	added := toy.Must(train.Add(t.Context(), base, hiding(d, 0, 1, wedge), train.AddOptions{OnlyNew: true, Unlabelled: pathsOf(d.Items[:10])}))
	if a := added.Added[0]; a.Boxes != 1 || a.Matches < 2 || a.Matches > 9 {
		t.Errorf("from one box and nine other photos, eight of which the model was trained on: %+v", a)
	}
	path, _ := saved(t, added.Model)
	only := toy.Must(detector.Load(path))
	found := toy.Must(only.NewScanner(detector.Options{Threshold: 0.001}).Detect(t.Context(), toy.Must(d.Items[12].Load())))
	if len(found) == 0 || found[0].Box.IoU(d.Items[12].Objects[1].Box) < 0.5 || slices.ContainsFunc(found, func(f detector.Detection) bool { return f.Class != "wedge" }) ||
		!slices.Equal(only.Classes(), []string{"wedge"}) || !slices.Equal(only.Counts(), []int{1}) || len(only.Groups()) != 1 || len(only.Templates(0)) != 1 {
		t.Errorf("with only the new class: %v in %v found %v", only.Classes(), only.Groups(), found)
	}
}

func TestOnATinyNetwork(t *testing.T) {
	folder, d := toynet.Folder(t, 0), toySet(t)
	d.Items = d.Items[:3]
	options := train.Options{Features: folder, Cells: 24, Jobs: 2}
	model := mustTrain(t, d, options).Model
	_, want := saved(t, model)

	t.Run("one job, a stop and tasks give the same bytes", func(t *testing.T) {
		ctx, stop := context.WithCancel(task.WithRunner(t.Context(), func(ctx context.Context, tasks []task.Task, _ func(int)) error { return task.Execute(ctx, tasks...) }))
		defer stop()
		options := options
		options.Jobs, options.Checkpoints, options.Resume = 1, t.TempDir(), true
		options.Progress = func(p train.Progress) {
			if p.Stage == "studying the boxes" {
				stop()
			}
		}
		if _, err := train.Train(ctx, d, options); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v after stopping", err)
		}
		retuned := false
		options.Progress = func(p train.Progress) { retuned = retuned || strings.Contains(p.Stage, "box head") }
		result := toy.Must(train.Train(context.WithoutCancel(ctx), d, options))
		if _, got := saved(t, result.Model); !bytes.Equal(got, want) || retuned {
			t.Errorf("same bytes: %v; the head was tuned again: %v", bytes.Equal(got, want), retuned)
		}
		options.Cells = 30
		if _, err := train.Train(t.Context(), d, options); err == nil || !strings.Contains(err.Error(), "cells was 24 and is now 30") {
			t.Errorf("got %v for other cells", err)
		}
	})
	t.Run("the weights may move, but not change", func(t *testing.T) {
		same, other := filepath.Join(t.TempDir(), "same"), filepath.Join(t.TempDir(), "other")
		toy.Check(errors.Join(toynet.Write(same, 0, 1), toynet.Write(other, 0, 2)))
		if moved, err := model.WithNetwork(t.Context(), same); err != nil || moved.Features() != same {
			t.Errorf("got %v for the same weights", err)
		}
		if _, err := model.WithNetwork(t.Context(), other); err == nil || !strings.Contains(err.Error(), "other weights") {
			t.Errorf("got %v for other weights", err)
		}
		path, _ := saved(t, model)
		toy.Check(toynet.Write(folder, 0, 2))
		_, err := toy.Must(detector.Load(path)).NewScanner(detector.Options{}).Detect(t.Context(), toy.Must(d.Items[0].Load()))
		if err == nil || !strings.Contains(err.Error(), "other weights") {
			t.Errorf("got %v after the weights were replaced", err)
		}
	})
}

func TestAutoKeepsHOGWhereItIsPerfect(t *testing.T) {
	toynet.Published(t, backbone.Options{})
	t.Setenv("HDET_CACHE", t.TempDir())
	d := toySet(t)
	d.Items = d.Items[2:8]
	var reason string
	var fractions []float64
	result := mustTrain(t, d, train.Options{Features: "auto", Cells: 40, Classes: []string{"wedge"}, Progress: func(p train.Progress) {
		if reason += p.Note; p.Note == "" {
			fractions = append(fractions, p.Fraction)
		}
	}})
	if result.Model.Features() != "hog" || !strings.Contains(reason, "choosing hog: in a trial on 6 photos") || !slices.IsSorted(fractions) {
		t.Errorf("chose %s, saying %q; progress rises: %v", result.Model.Features(), reason, slices.IsSorted(fractions))
	}
}

func TestAutoTestsALargerSetOnPhotosThatNoTrialSaw(t *testing.T) {
	toynet.Published(t, backbone.Options{})
	t.Setenv("HDET_CACHE", t.TempDir())
	d := toySet(t)
	d.Items = slices.Repeat(d.Items[2:8], 12)
	broken := &d.Items[0]
	broken.Path = filepath.Join(t.TempDir(), "missing.png")
	var reason string
	tested := map[string]int{}
	result := mustTrain(t, d, train.Options{Features: "auto", Cells: 40, Parts: train.NoParts, Progress: func(p train.Progress) {
		if reason += p.Note; strings.HasSuffix(p.Stage, ": testing") {
			tested[p.Stage] = p.Total
		}
	}})
	if want := map[string]int{"trying hog: testing": 24, "trying dinov2: testing": 24}; !maps.Equal(tested, want) ||
		!strings.Contains(reason, "choosing hog: in a trial on 72 photos") || len(result.Unreadable) != 1 {
		t.Errorf("tested %v, saying %q; unreadable: %v", tested, reason, result.Unreadable)
	}
}
