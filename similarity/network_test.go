package similarity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

var onNetwork = Options{Descriptor: "dinov2"}

// patterned returns a plain picture with a chequered or a ringed box in it.
func patterned(kind string, box imaging.Box) *imaging.Image {
	m := imaging.New(210, 140, 3)
	middleX, middleY := box.Centre()
	for i := range m.Pix {
		x, y := float64(i%m.Width), float64(i/m.Width%m.Height)
		light := (int(x/7)+int(y/7))%2 == 0
		if kind == "rings" {
			light = int(math.Hypot(x-middleX, y-middleY)/5)%2 == 0
		}
		if m.Pix[i] = 150; box.Intersect(imaging.Box{X: x, Y: y, W: 1, H: 1}).Area() > 0 {
			m.Pix[i] = map[bool]uint8{true: 250, false: 10}[light]
		}
	}
	return m
}

func placeOf(n int) imaging.Box {
	return imaging.Box{X: float64(14 + 56*n), Y: float64(14 + 21*n), W: 56, H: 56}
}

func writePatterns(t *testing.T) string {
	t.Helper()
	t.Setenv("HDET_CACHE", t.TempDir())
	toynet.Published(t, backbone.Options{})
	dir := t.TempDir()
	for _, kind := range []string{"chequers", "rings"} {
		for n := range 3 {
			toy.Check(patterned(kind, placeOf(n)).Save(filepath.Join(dir, fmt.Sprint(kind, n, ".png"))))
		}
	}
	return dir
}

func TestABoxFindsItsKindWhereverItLies(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index")
	toy.Check(toy.Must(Build(t.Context(), writePatterns(t), nil, onNetwork)).Save(path))
	box := imaging.Box{X: 120, Y: 10, W: 70, H: 70}
	x, query := toy.Must(Load(path)), Query{Examples: []Example{{Picture: patterned("rings", box), Box: box}}}
	for _, m := range toy.Must(x.Search(t.Context(), query, RetrieveOptions{Top: 3})).Matches {
		if name := filepath.Base(m.Path); !strings.HasPrefix(name, "rings") || m.Box.IoU(placeOf(int(name[len("rings")]-'0'))) < 0.5 {
			t.Errorf("found %s at %v", name, m.Box)
		}
	}
	light := toy.Must(LoadWithoutBoxes(path))
	if _, err := light.Search(t.Context(), query, RetrieveOptions{}); !errors.Is(err, errNoBoxes) || !errors.Is(light.Save(path), errNoBoxes) {
		t.Errorf("without boxes: %v", err)
	}
	query.Examples[0].Box.X = 200
	if _, err := x.Search(t.Context(), query, RetrieveOptions{}); !errors.Is(err, ErrQuery) {
		t.Errorf("a box outside the picture: %v", err)
	}
}

func TestUpdatesAndTasksGiveTheIndexOfAFreshStart(t *testing.T) {
	dir, out := writePatterns(t), t.TempDir()
	saved := func(x *Index) []byte {
		toy.Check(x.Save(filepath.Join(out, "index")))
		return toy.Must(os.ReadFile(filepath.Join(out, "index")))
	}
	saved(toy.Must(Build(t.Context(), dir, nil, onNetwork)))
	toy.Check(os.Rename(filepath.Join(dir, "rings1.png"), filepath.Join(dir, "a.png")))
	updated, changes, err := toy.Must(Load(filepath.Join(out, "index"))).Update(t.Context(), dir, nil, Options{})
	if err != nil || changes != (Changes{Added: 1, Removed: 1, Kept: 5}) {
		t.Fatal(changes, err)
	}
	ran := 0
	delegating := task.WithFolder(task.WithRunner(t.Context(), func(ctx context.Context, tasks []task.Task, _ func(int)) error {
		ran += len(tasks)
		return task.Execute(ctx, tasks...)
	}), t.TempDir())
	if fresh := toy.Must(Build(delegating, dir, nil, onNetwork)); ran == 0 || !bytes.Equal(saved(updated), saved(fresh)) {
		t.Errorf("the files differ, after %d tasks", ran)
	}
}

func TestDamageToVersion2IsNoticed(t *testing.T) {
	toy.ExpectDamageNoticed(t, toy.Stored("index-v2-network.hdet", nil), func(path string) error {
		_, err := Load(path)
		return err
	})
}
