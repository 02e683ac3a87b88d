package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/eval"
)

// scoreHeldOut measures AP on the held-out photos, and warns of what was not learned.
func (t *trainer) scoreHeldOut(result *Result) (err error) {
	held := t.photosWhere(func(p *photo) bool { return p.Tried && !isTaught(p) })
	if len(held) == 0 {
		t.warn("there are too few labelled photos to hold any out, so the model is untested")
		return nil
	}
	if result.HeldOut, err = t.score(held, t.Found); err != nil {
		return err
	}
	result.HeldOutImages = len(held)
	if result.HeldOut.MAP < 0.05 {
		t.warn(fmt.Sprintf("the held-out AP is only %.3f: the objects may be too small or too varied for templates, or the boxes may not fit the photos", result.HeldOut.MAP))
	}
	tried, err := t.score(t.photosWhere(wasTried), t.Found)
	if err != nil {
		return err
	}
	const uselessAP, leastBoxes = 0.01, 3
	for _, c := range tried.Classes {
		if c.AP < uselessAP && c.Boxes >= leastBoxes {
			t.warn(fmt.Sprintf("class %q learned nothing: its AP is %.3f on %d boxes that were left out", c.Name, c.AP, c.Boxes))
		}
	}
	return nil
}

// score evaluates the learned classes on some photos.
func (t *trainer) score(photos []int, found [][]roots.Found) (*eval.Result, error) {
	truth := &dataset.Dataset{Name: t.data.Name, Classes: t.data.Classes}
	var learned []string
	for _, c := range t.Classes {
		learned = append(learned, c.Name)
	}
	detections, shrink := make([][]eval.Detection, len(photos)), float64(t.Shrink)
	for k, i := range photos {
		truth.Items = append(truth.Items, t.data.Items[t.Photos[i].Item])
		for _, f := range found[i] {
			detections[k] = append(detections[k], eval.Detection{Class: learned[f.Class], Score: f.Score, Box: f.Box.Scale(shrink, shrink)})
		}
	}
	return eval.Score(truth, detections, eval.Options{Classes: learned})
}

// hits tells for each detection in a photo whether it is the best on an object of its class.
func (t *trainer) hits(photo int) []bool {
	left, hits := slices.Clone(t.Photos[photo].Objects), make([]bool, len(t.Found[photo]))
	for i, f := range t.Found[photo] {
		if k := slices.IndexFunc(left, func(o object) bool { return o.Class == f.Class && o.Box.IoU(f.Box) >= 0.5 }); k >= 0 {
			left, hits[i] = slices.Delete(left, k, k+1), true
		}
	}
	return hits
}

// suggestThreshold returns the score at which F1 is highest. For calibrated
// scores that is half the best F1, which is steadier than where the best falls.
func (t *trainer) suggestThreshold() float64 {
	type ranked struct {
		score float64
		hit   bool
	}
	var all []ranked
	objects := 0
	for _, i := range t.photosWhere(wasTried) {
		objects += len(t.Photos[i].Objects)
		for k, hit := range t.hits(i) {
			all = append(all, ranked{t.Found[i][k].Score, hit})
		}
	}
	if objects == 0 {
		return 0.5
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	best, hits := 0.0, 0
	for n, r := range all {
		if r.hit {
			hits++
			best = max(best, 2*float64(hits)/float64(n+1+objects))
		}
	}
	return max(best/2, 0.1)
}
