package labels

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/proptest"
	"github.com/hierdet/hdet/internal/toy"
)

var photoNames, classNames = []string{"a.png", "b c.png", "deep/a.png"}, []string{"cat", "<b>=1", "é \"x\""}

func blank(name string) (*Photo, error) {
	if !slices.Contains(photoNames, name) {
		return nil, errors.New("no such photo")
	}
	return &Photo{Name: name, Width: 60, Height: 40}, nil
}

// newStore keeps its file beside the folder of photos.
func newStore(t *testing.T) *Store {
	dir := t.TempDir()
	toy.Check(os.MkdirAll(filepath.Join(dir, "photos", "deep"), 0o777))
	for _, name := range photoNames {
		toy.Check(imaging.New(60, 40, 1).Save(filepath.Join(dir, "photos", name)))
	}
	return NewStore(filepath.Join(dir, "labels.json"), filepath.Join(dir, "photos"), &Labels{})
}

// facts lists what some labels say, in no order of theirs.
func facts(l *Labels) string {
	lines := l.Names()
	for _, p := range l.Photos {
		for _, m := range p.Marks {
			lines = append(lines, fmt.Sprint(p.Name, " ", m.Class, m.Box, m.Rejected))
		}
		for _, class := range p.Checked {
			lines = append(lines, p.Name+" checked "+class)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func drawAction(t *rapid.T, l *Labels) Action {
	photo, class := rapid.SampledFrom(photoNames).Draw(t, "photo"), rapid.SampledFrom(classNames).Draw(t, "class")
	mark := &Mark{Class: class, Box: Box{float64(rapid.IntRange(0, 4).Draw(t, "x")) * 9.5, 3, 11, 20.25}, Rejected: rapid.Bool().Draw(t, "rejected")}
	switch kind, p := rapid.IntRange(0, 7).Draw(t, "kind"), l.Photo(photo); {
	case kind == 0:
		return Action{Rename: &Rename{class, rapid.SampledFrom(append([]string{""}, classNames...)).Draw(t, "to")}}
	case kind == 1:
		return Action{Checks: []Check{{photo, l.Names(), !mark.Rejected}}}
	case kind == 2:
		return Action{Complete: class}
	case kind < 5 && p != nil && len(p.Marks) > 0:
		return Action{Changes: []Edit{{photo, &p.Marks[0], []*Mark{nil, mark}[kind-3]}}}
	}
	return Action{Changes: []Edit{{Photo: photo, After: mark}}}
}

func TestActionsAreSavedAndCanBeUndoneAndRedone(t *testing.T) {
	place := newStore(t)
	proptest.Check(t, func(r *rapid.T) {
		s := NewStore(place.path, place.photos, &Labels{})
		s.save = func(*Labels, string, string) error { return nil } // waiting for the disk once is enough
		states, steps := []string{""}, []string(nil)
		for range 8 {
			if step, err := s.Do(drawAction(r, s.Labels()), blank); err == nil {
				states, steps = append(states, facts(s.Labels())), append(steps, step)
			} else if !errors.Is(err, ErrOvertaken) || facts(s.Labels()) != states[len(steps)] {
				r.Fatal(err)
			}
		}
		if len(s.Labels().Photos) > 0 {
			toy.Check(s.Labels().Save(s.path, s.photos))
			read := toy.Must(dataset.Open(t.Context(), s.path, dataset.Options{}))
			unrejected := slices.DeleteFunc(strings.Split(facts(s.Labels()), "\n"), func(line string) bool { return strings.HasSuffix(line, "true") })
			if got := facts(FromDataset(read, s.photos)); got != strings.Join(unrejected, "\n") {
				r.Fatalf("training would read\n%s", got)
			} else if got := facts(toy.Must(Load(s.path, s.photos))); got != states[len(steps)] {
				r.Fatalf("the next start would read\n%s", got)
			}
		}
		for i := range slices.Backward(steps) {
			if steps[i] = toy.Must(s.Undo(steps[i])); facts(s.Labels()) != states[i] {
				r.Fatalf("undoing step %d gave\n%s", i, facts(s.Labels()))
			}
		}
		for i := range steps {
			if toy.Must(s.Undo(steps[i])); facts(s.Labels()) != states[i+1] {
				r.Fatalf("redoing step %d gave\n%s", i, facts(s.Labels()))
			}
		}
	})
}

func put(before, after *Mark) Action { return Action{Changes: []Edit{{"a.png", before, after}}} }

func cat(x float64) *Mark { return &Mark{Class: "cat", Box: Box{x, 0, 10, 10}} }

func TestTwoTabsKeepEachOthersWork(t *testing.T) {
	s := newStore(t)
	first := toy.Must(s.Do(put(nil, cat(0)), blank))
	second := toy.Must(s.Do(put(nil, cat(20)), blank))
	toy.Must(s.Undo(toy.Must(s.Do(put(nil, cat(20.1)), blank)))) // the same match, answered in both
	toy.Must(s.Undo(first))
	for range 2 { // as after a lost reply
		toy.Must(s.Do(put(cat(20), cat(30)), blank))
	}
	_, stale := s.Do(put(cat(20), cat(40)), blank)
	_, late := s.Undo(second)
	if got := facts(s.Labels()); !errors.Is(stale, ErrOvertaken) || !errors.Is(late, ErrOvertaken) || got != "a.png cat[30 0 10 10] false\ncat" {
		t.Errorf("%v; %v; %s", stale, late, got)
	}
}

func TestAPhotoIsBackgroundOnlyForWhatItWasCheckedFor(t *testing.T) {
	s := newStore(t)
	toy.Must(s.Do(Action{AddClass: "cat", Checks: []Check{{"a.png", []string{"cat"}, true}}}, blank))
	toy.Must(s.Do(Action{AddClass: "kitten"}, blank))
	if d := toy.Must(dataset.Open(t.Context(), s.path, dataset.Options{})); !d.Items[0].Checked(0) || d.Items[0].Checked(1) || len(s.Labels().Dataset(s.photos, true).Items) > 0 {
		t.Error("a photo that was done is background for a later class")
	}
	if toy.Must(s.Do(Action{Rename: &Rename{"kitten", "cat"}}, blank)); facts(s.Labels()) != "cat" {
		t.Errorf("after merging with an unchecked class: %s", facts(s.Labels()))
	}
}

func TestARefusedActionHasNoEffect(t *testing.T) {
	s := newStore(t)
	for _, bad := range []Edit{{"../a.png", nil, cat(0)}, {"a.png", nil, cat(51)}, {"a.png", nil, &Mark{Class: "cat"}}, {"a.png", nil, &Mark{Class: " ", Box: cat(0).Box}}} {
		if _, err := s.Do(Action{Changes: []Edit{{"a.png", nil, cat(20)}, bad}}, blank); !errors.Is(err, ErrInvalid) {
			t.Errorf("%v gave %v", bad, err)
		}
	}
	toy.Check(os.Mkdir(s.path, 0o777))
	if _, err := s.Do(put(nil, cat(0)), blank); !errors.Is(err, ErrUnsaved) || facts(s.Labels()) != "" {
		t.Errorf("%v; %s", err, facts(s.Labels()))
	}
}

func TestLabelsFollowTheirPhotos(t *testing.T) {
	s := newStore(t)
	toy.Must(s.Do(Action{Changes: []Edit{{"a.png", nil, cat(0)}, {"deep/a.png", nil, cat(9)}}}, blank))
	if l := toy.Must(Load(s.path, filepath.Join(s.photos, "deep"))); l.Photo("a.png").Marks[0] != *cat(9) || l.Photo("../a.png") == nil {
		t.Errorf("for a folder below: %s", facts(l))
	}
	toy.Check(os.Rename(s.photos, s.photos+"2"))
	if got := facts(toy.Must(Load(s.path, s.photos+"2"))); got != facts(s.Labels()) {
		t.Errorf("for the renamed folder: %s", got)
	}
}

func TestBoxesInAStoredPictureAreTurnedUpright(t *testing.T) {
	stored, box, path := imaging.New(64, 40, 1), imaging.Box{X: 8, Y: 8, W: 16, H: 8}, filepath.Join(t.TempDir(), "a.jpg")
	for i := range 16 * 8 {
		stored.Pix[(8+i/16)*64+8+i%16] = 255
	}
	for orientation := 1; orientation <= 8; orientation++ {
		toy.SaveOriented(stored, path, orientation)
		d := &dataset.Dataset{Classes: []string{"x"}, ClassIDs: []dataset.ID{"7"}, Items: []dataset.Item{{Path: path, Width: 64, Height: 40, Stored: true, Objects: []dataset.Object{{Box: box}}}}}
		p, shown := FromDataset(d, filepath.Dir(path)).Photo("a.jpg"), toy.Must(imaging.Load(path))
		if b := p.Marks[0].Box; p.Width != shown.Width || shown.Pix[int(b[1])*shown.Width+int(b[0])] < 200 || shown.Pix[int(b[1]+b[3]-1)*shown.Width+int(b[0]+b[2]-1)] < 200 {
			t.Errorf("orientation %d gave %v", orientation, b)
		}
	}
}

func TestTheStoredFileOpens(t *testing.T) {
	path := toy.Stored("labels-v1.json", func(path string) error {
		s := NewStore(path, filepath.Dir(path), &Labels{})
		_, err := s.Do(Action{
			Changes: []Edit{{"a.png", nil, cat(0)}, {"b c.png", nil, &Mark{Class: "dog", Box: Box{1, 2, 3, 4}, Rejected: true}}}, Checks: []Check{{"a.png", []string{"cat"}, true}},
		}, func(name string) (*Photo, error) {
			return &Photo{Name: name, Width: 60, Height: 40, Forecast: Forecast{[]int{1}, []Guess{{1, cat(1).Box, 0.75}}}}, nil
		})
		return err
	})
	l := toy.Must(Load(path, filepath.Dir(path)))
	if got := facts(l); got != "a.png cat[0 0 10 10] false\na.png checked cat\nb c.png dog[1 2 3 4] true\ncat\ndog" || l.Photos[0].Forecast.Guesses[0].Score != 0.75 {
		t.Error(got)
	}
	text := string(toy.Must(os.ReadFile(path)))
	if _, _, err := decode([]byte(strings.Replace(text, `"area"`, `"segmentation":[[1,2,3,4,5,6]],"area"`, 1))); !errors.Is(err, ErrForeign) {
		t.Errorf("with another tool's outlines: %v", err)
	} else if _, _, err := decode([]byte(text[:len(text)/2])); err == nil || errors.Is(err, ErrForeign) {
		t.Errorf("cut short: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(toy.Must(os.ReadFile("../../testdata/labels-v1.json")))
	f.Fuzz(func(t *testing.T, text []byte) {
		l, _, err := decode(text)
		if err != nil {
			return
		}
		for _, p := range l.Photos {
			for _, m := range p.Marks {
				if _, found := l.ClassID(m.Class); !found || l.Photo(p.Name) != p {
					t.Errorf("%v in %s", m, p.Name)
				}
			}
		}
	})
}
