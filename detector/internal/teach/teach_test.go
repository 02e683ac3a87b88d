package teach

import (
	"math"
	"testing"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

func sample() []byte {
	box := imaging.Box{X: 1, Y: 2, W: 3, H: 4}
	return encode([]boxhead.Proposal{{Box: box, Objectness: 0.5, Support: 3}}, linear.FromList([][]float32{{0.6, 0, -0.8, 0}}, 4), []suppress.Found{{Class: 1, Score: 0.25, Box: box}}, 2, 10)
}

func TestAPhotoIsKeptInItsOwnPixels(t *testing.T) {
	p := decode(sample(), 4, 2)
	proposals, descriptors := p.unpack()
	if b := proposals[0]; b.Box != (imaging.Box{X: 2, Y: 20, W: 6, H: 40}) || b.Support != 3 || math.Abs(float64(descriptors.Row(0)[2])+0.8) > 0.02 || p.found.box(0) != b.Box || p.found.rating(0) != 0.25 {
		t.Errorf("%+v, %v", b, descriptors.Data)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample())
	f.Fuzz(func(t *testing.T, content []byte) {
		if p := decode(content, 4, 2); p != nil {
			if proposals, descriptors := p.unpack(); len(proposals) != descriptors.Rows || len(p.descriptors) != 4*descriptors.Rows {
				t.Errorf("%d boxes have %d bytes", len(proposals), len(p.descriptors))
			}
		}
	})
}

func TestOnlyASurpriseCorrects(t *testing.T) {
	a, b := []float32{1, 0}, []float32{0, 1}
	if c := fit([]answer{{a, 9, true}, {b, -9, false}}); math.Abs(c.At(a)) > 0.05 || math.Abs(c.At(b)) > 0.05 {
		t.Errorf("answers that were expected gave %v", c)
	}
	if c := fit([]answer{{a, 3, true}, {b, 3, false}}); c.At(b) > -2 || c.At(a) < c.At(b)+2 {
		t.Errorf("a confident mistake gave %v", c)
	}
}
