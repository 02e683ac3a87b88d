package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

func TestTeachingOnATinyNetwork(t *testing.T) {
	folder, d := toynet.Folder(t, 0), toySet(t)
	unseen := d.Items[3:9]
	d.Items = d.Items[:3]
	base, cache := mustTrain(t, d, train.Options{Features: folder, Cells: 24}).Model, toy.Must(cellcache.FromEnvironment())
	first, learner := toy.Must(teaching.OnNetwork(base, cache, 1)), toy.Must(teaching.OnNetwork(base, cache, 2))
	for _, it := range unseen {
		file := teaching.File{Path: it.Path}
		if learner.Recall(file) || first.Prepare(t.Context(), file) != nil || !learner.Recall(file) || learner.Recall(teaching.File{Path: it.Path, Modified: 1}) {
			t.Fatal("a photo must be in the cache from when it is prepared until it changes")
		}
	}
	for _, class := range []string{"new", base.Classes()[0]} {
		drawn := teaching.Photo{File: teaching.File{Path: unseen[0].Path}, Marks: []teaching.Mark{{Class: class, Box: unseen[0].Objects[0].Box}}}
		lesson := teaching.Lesson{Classes: []string{class}, Photos: []teaching.Photo{drawn}}
		matches := toy.Must(toy.Must(learner.Learn(t.Context(), lesson)).Matches(t.Context(), class))
		wrong := matches[slices.IndexFunc(matches, func(m teaching.Match) bool { return m.File != drawn.File })]
		lesson.Photos = append(lesson.Photos, teaching.Photo{File: wrong.File, Marks: []teaching.Mark{{Class: class, Box: wrong.Box, Rejected: true}}})
		model := toy.Must(learner.Learn(t.Context(), lesson))
		near := func(m teaching.Match) bool { return m.File == wrong.File && m.Box.IoU(wrong.Box) > 0.7 }
		if slices.ContainsFunc(toy.Must(model.Matches(t.Context(), class)), near) {
			t.Errorf("%s: a rejected match is offered again", class)
		}
		proposals := model.Proposals(wrong.File)
		if at := slices.IndexFunc(proposals, near); at >= 0 && proposals[at].Score >= wrong.Score {
			t.Errorf("%s: rejecting took a score from %g to %g", class, wrong.Score, proposals[at].Score)
		}

		path, _ := saved(t, toy.Must(model.Detector()))
		exported := toy.Must(detector.Load(path))
		it := unseen[slices.Index(pathsOf(unseen), wrong.File.Path)]
		found := toy.Must(exported.NewScanner(detector.Options{Threshold: detector.WeakThreshold}).Detect(t.Context(), toy.Must(it.Load())))
		if !slices.Equal(exported.Classes(), lesson.Classes) || len(proposals) == 0 || math.Abs(found[0].Score-proposals[0].Score) > 0.1*found[0].Score+0.01 {
			t.Errorf("%s: the exported model of %q finds %v, and the page %v", class, exported.Classes(), found[0], proposals[:min(len(proposals), 1)])
		}
	}
}
