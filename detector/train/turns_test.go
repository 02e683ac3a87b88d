package train

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
)

// hook returns a picture of a bright F on blotches, turned, and the F's box.
func hook(rng *rand.Rand, degrees, zoom int) (*imaging.Image, imaging.Box) {
	blotches := imaging.New(9, 8, 1)
	for i := range blotches.Pix {
		blotches.Pix[i] = uint8(40 + rng.IntN(80))
	}
	m, left, top := imaging.Resize(blotches, 100, 88), 24+rng.IntN(16), 20+rng.IntN(12)
	for y := range 36 {
		for x := range 36 {
			if x < 8 || y < 8 || y/6 == 3 && x < 24 {
				m.Pix[(top+y)*m.Width+left+x] = 240
			}
		}
	}
	box := newRotation(m.Bounds(), degrees).box(imaging.Box{X: float64(left), Y: float64(top), W: 36, H: 36})
	m = turnImage(m, degrees)
	return imaging.Resize(m, zoom*m.Width, zoom*m.Height), box.Scale(float64(zoom), float64(zoom))
}

func hooks(t *testing.T, zoom int, angles ...int) *dataset.Dataset {
	t.Helper()
	rng, dir := rand.New(rand.NewPCG(5, 5)), t.TempDir()
	d := &dataset.Dataset{Name: "hooks", Classes: []string{"hook"}}
	for i, degrees := range angles {
		m, box := hook(rng, degrees, zoom)
		item := dataset.Item{Name: strconv.Itoa(i), Path: filepath.Join(dir, strconv.Itoa(i)+".png"), Objects: []dataset.Object{{Box: box}}}
		if err := m.Save(item.Path); err != nil {
			t.Fatal(err)
		}
		d.Items = append(d.Items, item)
	}
	return d
}

func expectHook(t *testing.T, d *dataset.Dataset, options Options, degrees, zoom int) {
	t.Helper()
	result, err := Train(t.Context(), d, options)
	if err != nil {
		t.Fatal(err)
	}
	m, box := hook(rand.New(rand.NewPCG(6, 6)), degrees, zoom)
	found, err := result.Model.NewScanner(detector.Options{}).Detect(t.Context(), m)
	if err != nil || len(found) == 0 || found[0].Box.IoU(box) < 0.7 {
		t.Errorf("found %v, error %v, want %v", found, err, box)
	}
}

func TestTurningMovesBoxesWithTheirPixels(t *testing.T) {
	m := imaging.New(40, 24, 1)
	m.Pix[6*40+27] = 255
	for _, degrees := range turns {
		turned := turnImage(m, degrees)
		at := slices.Index(turned.Pix, slices.Max(turned.Pix))
		x, y := newRotation(m.Bounds(), degrees).box(imaging.Box{X: 27, Y: 6, W: 1, H: 1}).Centre()
		if int(x) != at%turned.Width || int(y) != at/turned.Width {
			t.Errorf("%d degrees: the box is at (%.1f, %.1f), its pixel at (%d, %d)", degrees, x, y, at%turned.Width, at/turned.Width)
		}
	}
}

func TestPhotosAreTurnedOnlyIfTheirObjectsAre(t *testing.T) {
	var everyWay []int
	for i := range 18 {
		everyWay = append(everyWay, i*20+i%3*4)
	}
	for want, angles := range map[bool][]int{false: make([]int, 18), true: everyWay} {
		tr, err := newTrainer(hooks(t, 1, angles...), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if err := tr.readPhotos(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := tr.studyClasses(t.Context()); err != nil || tr.Classes[0].Turned != want {
			t.Errorf("angles %v: turned is %v, error %v", angles, tr.Classes[0].Turned, err)
		}
	}
}

func TestTurnedCopiesTeachAnAngleNeverSeen(t *testing.T) {
	expectHook(t, hooks(t, 1, 0, 0, 0, 0), Options{Turn: TurnAlways}, 90, 1)
}

func TestLargePhotosAreReducedAndFoundAtFullSize(t *testing.T) {
	if got := chooseShrink([]float64{432, 432}); got != 4 {
		t.Errorf("reduced %d times", got)
	}
	expectHook(t, hooks(t, 12, 0, 0, 0, 0), Options{}, 0, 12)
}
