package synth

import (
	"math"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

func TestTrainingIsLongTailedAndTestingIsNot(t *testing.T) {
	counts := map[bool]map[sign]int{false: {}, true: {}}
	for _, p := range Plans(3) {
		if len(p.signs) < 1 || len(p.signs) > 3 {
			t.Fatalf("a scene has %d signs", len(p.signs))
		}
		for _, s := range p.signs {
			counts[p.Test][s]++
		}
	}
	rare := 0
	for s, n := range counts[false] {
		if n <= 3 {
			rare++
		}
		if counts[true][s] != testBoxes {
			t.Errorf("%v has %d test boxes", s, counts[true][s])
		}
	}
	if len(counts[false]) != 20 || len(counts[true]) != 20 || rare != 11 {
		t.Errorf("%d training classes, %d test classes, %d rare", len(counts[false]), len(counts[true]), rare)
	}
}

func TestASceneDependsOnlyOnItsPlan(t *testing.T) {
	a, objectsA := Plans(1)[7].Render()
	other, _ := Plans(2)[7].Render()
	b, objectsB := Plans(1)[7].Render()
	if !slices.Equal(a.Pix, b.Pix) || !slices.Equal(objectsA, objectsB) {
		t.Error("one plan gave two scenes")
	}
	if slices.Equal(a.Pix, other.Pix) {
		t.Error("two seeds gave one scene")
	}
}

func TestSignsLieApartAndInsideTheScene(t *testing.T) {
	for _, p := range Plans(0)[trainScenes-4 : trainScenes+4] {
		m, objects := p.Render()
		if len(objects) != len(p.signs) {
			t.Fatalf("%d objects for %d signs", len(objects), len(p.signs))
		}
		for i, o := range objects {
			if o.Box.Intersect(m.Bounds()) != o.Box || o.Box.H < 0.9*smallest || o.Box.H > 1.2*largest {
				t.Errorf("%s has the box %v", o.Class, o.Box)
			}
			if slices.ContainsFunc(objects[:i], func(other Object) bool { return o.Box.IoU(other.Box) > 0 }) {
				t.Errorf("%v overlaps another of %v", o, objects)
			}
		}
	}
}

func TestPaintCoversTheAreaAndReturnsTheBoxOfAShape(t *testing.T) {
	c := new(canvas)
	box := c.paint(square(), pose{x: 100, y: 80, scaleX: 30, scaleY: 10, angle: math.Pi / 2}, 1, flat(colour{1, 0, 0}))
	if want := imaging.Centred(100, 80, 20, 60); box != want {
		t.Errorf("a turned oblong has the box %v, want %v", box, want)
	}
	c.paint(disc(1), pose{x: 200.3, y: 120.6, scaleX: 25, scaleY: 25}, 1, flat(colour{0, 1, 0}))
	c.blur(1)
	area := 0.0
	for _, p := range &c.pix {
		area += p[1]
	}
	if want := math.Pi * 25 * 25; math.Abs(area-want) > 2 {
		t.Errorf("a blurred disc covers %.1f pixels, want %.1f", area, want)
	}
}

func TestEveryShapeIsItsOwnMirrorImage(t *testing.T) {
	shapes := motifs()
	for _, f := range families() {
		shapes = append(shapes, motif{f.name, f.outline})
	}
	for _, m := range shapes {
		for u := 0.0; u < 1.3; u += 0.13 {
			for v := -1.3; v < 1.3; v += 0.13 {
				if math.Abs(m.shape(u, v)-m.shape(-u, v)) > 1e-9 {
					t.Fatalf("%s differs from its mirror image at (%g, %g)", m.name, u, v)
				}
			}
		}
	}
}
