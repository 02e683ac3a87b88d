package labeller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/toy"
)

// open returns a session on the photos 0.png and so on, whose loops do not run.
func open(t *testing.T, photos int) *Session {
	dir := t.TempDir()
	for i := range photos {
		toy.Check(imaging.New(40, 30, 1).Save(filepath.Join(dir, fmt.Sprint(i, ".png"))))
	}
	return toy.Must(Open(t.Context(), Options{Photos: dir, Store: labels.NewStore(filepath.Join(dir, "labels.json"), dir, &labels.Labels{}), Jobs: 1}))
}

// drain does all tasks, of which only 5.png is in the cache, and returns the photos that took work.
func drain(f *folder) string {
	var order []string
	for t := f.next(); t.entry != nil; t = f.next() {
		cached := t.name == "5.png"
		if f.finish(t, cached || !t.recallOnly, 1, nil); !cached && !t.recallOnly {
			order = append(order, strings.TrimSuffix(t.name, ".png"))
		}
	}
	return strings.Join(order, " ")
}

func TestPhotosOnScreenArePreparedFirstAndChangedOnesAgain(t *testing.T) {
	f := open(t, 7).folder
	f.prefer([]string{"2.png"})
	f.hurry("3.png", "4.png")
	f.hurry("6.png")
	if order := drain(f); order != "6 3 4 2 0 1" || f.progress(1).Prepared != 7 {
		t.Errorf("%s; %+v", order, f.progress(1))
	}
	toy.Check(errors.Join(os.WriteFile(filepath.Join(f.root, "1.png"), nil, 0o666), os.Rename(filepath.Join(f.root, "2.png"), filepath.Join(f.root, "7.png"))))
	if gone, order := toy.Must(f.scan(t.Context())), drain(f); len(gone) != 2 || order != "1 7" {
		t.Errorf("%d are gone; then %s", len(gone), order)
	}
}

// scores is a model that finds one cat in each photo.
type scores struct {
	teaching.Model
	byName map[string]float64
}

var catBox = labels.Box{5, 5, 10, 10}

func (s scores) Proposals(f teaching.File) []teaching.Match {
	return []teaching.Match{{File: f, Class: "cat", Box: catBox.Plain(), Score: s.byName[filepath.Base(f.Path)]}}
}

func taught(t *testing.T, byName map[string]float64) *Session {
	s := open(t, len(byName))
	drain(s.folder)
	s.teacher.now.model = scores{byName: byName}
	toy.Must(s.Store.Do(labels.Action{AddClass: "cat"}, s.blank))
	return s
}

func done(photo string) labels.Action {
	return labels.Action{Checks: []labels.Check{{Photo: photo, Classes: []string{"cat"}, Done: true}}}
}

func TestTheNextPhotoIsInMostDoubt(t *testing.T) {
	s := taught(t, map[string]float64{"0.png": 0.99, "1.png": 0.5, "2.png": 0.45, "3.png": 0.7, "4.png": 0.05})
	toy.Must(s.Store.Do(done("1.png"), s.blank))
	for skipped, want := range map[string]string{``: "2.png", `"2.png"`: "3.png", `"0.png","2.png","3.png","4.png"`: ""} {
		if got := toy.Must(s.next(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"names":[`+skipped+`]}`)))); got.Name != want {
			t.Errorf("after skipping %s comes %q", skipped, got.Name)
		}
	}
}

func TestQualityComesFromBeforeTheModelLearnedAPhoto(t *testing.T) {
	byName := map[string]float64{"0.png": 0.9, "1.png": 0.9, "2.png": 0.1, "3.png": 0.9, "4.png": 0.9}
	s := taught(t, byName)
	mark := func(photo string, m labels.Mark) labels.Action {
		return labels.Action{Changes: []labels.Edit{{Photo: photo, After: &m}}}
	}
	yes, no, elsewhere := labels.Mark{Class: "cat", Box: catBox}, labels.Mark{Class: "cat", Box: catBox, Rejected: true}, labels.Mark{Class: "cat", Box: labels.Box{25, 5, 9, 9}}
	for _, action := range []labels.Action{mark("0.png", yes), mark("1.png", no), mark("2.png", yes), done("3.png"), mark("4.png", elsewhere)} {
		toy.Must(s.Store.Do(action, s.blank))
	}
	byName["2.png"] = 0.99 // it has learned that one since
	toy.Must(s.Store.Do(labels.Action{Checks: slices.Concat(done("0.png").Checks, done("2.png").Checks)}, s.blank))
	q := assess(toy.Must(labels.Load(s.Store.Path(), s.Photos)), "cat", []teaching.Match{{Score: 0.75}, {Score: 0.5}})
	if got := fmt.Sprintf("%d/%d %d/%d %.2f %.2f", q.Precision.Right, q.Precision.Of, q.Recall.Right, q.Recall.Of, q.Recall.Low, q.Unfound); got != "1/3 1/2 0.09 1.25" {
		t.Error(got)
	}
}

func TestBoxesCanBeDrawnWithoutTheNetwork(t *testing.T) {
	s := open(t, 1)
	ctx, stop := context.WithCancel(t.Context())
	s.Learner = func(context.Context, func(string)) (teaching.Learner, error) {
		stop()
		return nil, errors.New("no route to the hub")
	}
	s.Run(ctx)
	toy.Must(s.do(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"changes":[{"photo":"0.png","after":{"class":"cat","box":[1,1,9,9]}}]}`))))
	list := toy.Must(s.matches(httptest.NewRequest(http.MethodGet, "/?class=cat&show=accepted&count=9", nil)))
	if state := toy.Must(s.state(nil)); state.Failure != "no route to the hub" || state.Classes[0].Boxes != 1 || len(list.Matches) != 1 {
		t.Errorf("%+v; %+v", state, list)
	}
}
