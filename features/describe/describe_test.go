package describe

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/toy"
)

// stripes is a coloured picture whose class sets its angle and its hue.
func stripes(class int, phase float64) *imaging.Image {
	m := imaging.New(60, 44, 3)
	sin, cos := math.Sincos(float64(class))
	for i := range m.Pix {
		x, y, plane := float64(i%60), float64(i/60%44), i/(60*44)
		m.Pix[i] = uint8(80 + 60*math.Sin((x*cos+y*sin)/1.5+phase) + 50*float64((plane+class)%3))
	}
	return m
}

func distance(a, b []float32) float32 {
	return kernel.Dot(a, a) + kernel.Dot(b, b) - 2*kernel.Dot(a, b)
}

func TestEachBlockTellsClassesApartAndSurvivesStorage(t *testing.T) {
	sample := []*imaging.Image{stripes(0, 0), stripes(1, 0), stripes(2, 0)}
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		learned, d := toy.Must(Learn(t.Context(), sample, Options{Blocks: name})), &Descriptor{}
		toy.Check(d.UnmarshalBinary(toy.Must(learned.MarshalBinary())))
		s := d.NewDescriber()
		query := s.Describe(nil, stripes(1, 0.7))
		if !slices.Equal(query, learned.NewDescriber().Describe(nil, stripes(1, 0.7))) || len(query) != d.Len() {
			t.Errorf("%s changed in storage", name)
		}
		own := distance(query, s.Describe(nil, sample[1]))
		if other := min(distance(query, s.Describe(nil, sample[0])), distance(query, s.Describe(nil, sample[2]))); !(own < other/2) {
			t.Errorf("%s: %g from its own class, %g from another", name, own, other)
		}
		if tiny := s.Describe(nil, imaging.New(1, 3, 1)); len(tiny) != d.Len() || math.IsNaN(float64(kernel.Dot(tiny, tiny))) {
			t.Errorf("%s fails on a tiny picture", name)
		}
	}
}

func TestDrawingsAreDescribedWhereverTheyLie(t *testing.T) {
	d := toy.Must(Learn(t.Context(), []*imaging.Image{toy.Glyph(0, 0), toy.Glyph(1, 0), toy.Glyph(2, 0)}, Options{}))
	if d.String() != forDrawings {
		t.Fatalf("chose %s", d)
	}
	large, moved := imaging.Resize(toy.Glyph(0, 0), 48, 48), imaging.New(90, 70, 1)
	for i := range moved.Pix {
		if x, y := i%90-35, i/90-10; x >= 0 && x < 48 && y >= 0 && y < 48 {
			moved.Pix[i] = large.Pix[y*48+x]
		} else {
			moved.Pix[i] = 255
		}
	}
	s := d.NewDescriber()
	first := s.Describe(nil, toy.Glyph(0, 0))
	if same, other := distance(first, s.Describe(nil, moved)), distance(first, s.Describe(nil, toy.Glyph(1, 0))); same > other/10 {
		t.Errorf("%g from itself moved and enlarged, %g from another", same, other)
	}
}

func TestUnknownBlockIsNamed(t *testing.T) {
	if _, err := Learn(t.Context(), []*imaging.Image{stripes(0, 0)}, Options{Blocks: "hog+sift"}); err == nil || !strings.Contains(err.Error(), `"sift"`) {
		t.Errorf("got %v", err)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add(toy.Must(toy.Must(Learn(f.Context(), []*imaging.Image{stripes(0, 0)}, Options{Blocks: "gist+pixels"})).MarshalBinary()))
	f.Fuzz(func(t *testing.T, data []byte) {
		var d Descriptor
		if d.UnmarshalBinary(data) == nil && len(d.NewDescriber().Describe(nil, stripes(0, 0))) != d.Len() {
			t.Error("the length is wrong")
		}
	})
}
