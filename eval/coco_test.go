package eval

import (
	"slices"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

// benchmarks/pycocotools compares many more cases with the reference.
func TestCOCOWorkedByHand(t *testing.T) {
	// Two small boxes. The better detection overlaps its box by 0.72, so it is a hit at five of
	// the ten thresholds (AP 1) and a false alarm at the others (precision 1/2 up to recall 1/2).
	d := onePicture(dataset.Object{Box: slot(0)}, dataset.Object{Box: slot(1)})
	found := [][]Detection{{{Class: "a", Score: 2, Box: imaging.Box{W: 14.4, H: 10}}, {Class: "a", Score: 1, Box: slot(1)}}}
	strict := 0.5 * 51 / 101
	ap := (1 + strict) / 2
	want := []float64{ap, 1, strict, ap, -1, -1, 0.25, 0.75, 0.75, 0.75, -1, -1}
	if r := score(t, d, found, Options{Protocol: COCO}); !slices.EqualFunc(r.Stats, want, near) || !near(r.MAP, ap) {
		t.Errorf("got  %v\nwant %v", r.Stats, want)
	}
	want = []float64{0, 0, 0, 0, -1, -1, 0, 0, 0, 0, -1, -1}
	if r := score(t, d, make([][]Detection, 1), Options{Protocol: COCO}); !slices.Equal(r.Stats, want) {
		t.Errorf("no detections gave %v", r.Stats)
	}
}
