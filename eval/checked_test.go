package eval

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

// partlyChecked has a rare cat in pictures 1 and 2. Picture 2 has more cats than boxes, 3 has none, and nobody looked in 4.
const partlyChecked = `{"categories": [{"id": 1, "name": "cat", "frequency": "r"}, {"id": 2, "name": "dog", "frequency": "f"}], "images": [
{"id": 1, "file_name": "1.jpg", "neg_category_ids": [], "not_exhaustive_category_ids": []},
{"id": 2, "file_name": "2.jpg", "neg_category_ids": [], "not_exhaustive_category_ids": [1]},
{"id": 3, "file_name": "3.jpg", "neg_category_ids": [1], "not_exhaustive_category_ids": []},
{"id": 4, "file_name": "4.jpg", "neg_category_ids": [], "not_exhaustive_category_ids": []}], "annotations": [
{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]}, {"image_id": 2, "category_id": 1, "bbox": [0, 0, 10, 10]},
{"image_id": 4, "category_id": 2, "bbox": [0, 0, 10, 10]}]}`

func catAt(x, score float64) Detection {
	return Detection{Class: "cat", Score: score, Box: imaging.Box{X: x, W: 10, H: 10}}
}

func mustScore(t *testing.T, d *dataset.Dataset, found [][]Detection, opts Options) *Result {
	t.Helper()
	r, err := Score(d, found, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyCheckedPicturesGiveFalseAlarms(t *testing.T) {
	file := filepath.Join(t.TempDir(), "labels.json")
	if err := os.WriteFile(file, []byte(partlyChecked), 0o666); err != nil {
		t.Fatal(err)
	}
	d, err := dataset.Open(t.Context(), file, dataset.Options{PicturesOptional: true})
	if err != nil {
		t.Fatal(err)
	}
	found := [][]Detection{{catAt(0, 0.5)}, {catAt(0, 0.5), catAt(50, 0.9)}, {catAt(50, 0.9)}, {catAt(50, 0.9)}}
	for _, protocol := range []Protocol{VOC12, VOC07, COCO, LVIS} {
		r := mustScore(t, d, found, Options{Protocol: protocol})
		if math.Abs(r.Classes[0].AP-2.0/3) > 1e-9 {
			t.Errorf("%s: got %v, want the AP of one false alarm before two hits", protocol, r.Classes[0].AP)
		}
		if at := slices.Index(r.StatNames(), "AP rare"); protocol == LVIS && !slices.Equal(r.Stats[at:], []float64{r.Classes[0].AP, -1, 0, 0.5, 0.5, -1, -1}) {
			t.Errorf("got %v for %q", r.Stats, r.StatNames())
		}
	}
}

func TestOverlapLimitAndUnlabelledRegions(t *testing.T) {
	d := &dataset.Dataset{Classes: []string{"cat", "DontCare"}, Items: []dataset.Item{{Objects: []dataset.Object{
		{Box: catAt(0, 0).Box}, {Box: catAt(20, 0).Box}, {Class: 1, Box: imaging.Box{X: 50, W: 40, H: 40}, Ignore: true, Crowd: true, AnyClass: true},
	}}}}
	found := [][]Detection{{catAt(22, 0.6), catAt(0, 0.8), catAt(60, 0.7)}} // the first overlaps by 2/3
	for _, c := range []struct {
		opts     Options
		recall   float64
		overfull int
	}{
		{Options{}, 1, 0},
		{Options{IoU: 0.7}, 0.5, 0},
		{Options{Protocol: COCO, IoU: 0.6}, 1, 0},
		{Options{MaxDetections: 2}, 0.5, 0},
		{Options{Protocol: COCO, MaxDetections: 1}, 0.5, 1},
		{Options{Protocol: LVIS, MaxDetections: 1}, 0.5, 1},
	} {
		if r := mustScore(t, d, found, c.opts); r.Classes[0].Recall != c.recall || math.Abs(r.MAP-c.recall) > 0.01 || r.Overfull != c.overfull {
			t.Errorf("%s: got %+v", r.Label(), r)
		}
	}
}
