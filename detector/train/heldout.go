package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/eval"
)

// scoreHeldOut measures AP on the held-out photos, and suggests a threshold from
// all photos that have verdicts.
func (t *trainer) scoreHeldOut(verdicts [][]roots.Verdict) error {
	found := make([][]roots.Found, len(verdicts))
	var decider roots.Decider
	var tried, held []int
	for i := range verdicts {
		if verdicts[i] == nil {
			continue
		}
		found[i] = decider.Decide(nil, t.model, verdicts[i], detector.WeakThreshold)
		if tried = append(tried, i); !isTaught(&t.photos[i]) {
			held = append(held, i)
		}
	}
	t.threshold = t.suggestThreshold(tried, found)
	if len(held) == 0 {
		t.warn("there are too few labelled photos to hold any out, so the model is untested")
		return nil
	}
	result, err := t.score(held, found)
	if err != nil {
		return err
	}
	t.result.HeldOut, t.result.HeldOutImages = result, len(held)
	if result.MAP < 0.05 {
		t.warn(fmt.Sprintf("the held-out AP is only %.3f: the objects may be too small or too varied for templates, or the boxes may not fit the photos", result.MAP))
	}
	return nil
}

// score evaluates the learned classes on some photos.
func (t *trainer) score(photos []int, found [][]roots.Found) (*eval.Result, error) {
	truth := &dataset.Dataset{Name: t.data.Name, Classes: t.data.Classes}
	learned := make([]bool, len(truth.Classes))
	for _, c := range t.classes {
		learned[slices.Index(truth.Classes, c.name)] = true
	}
	detections := make([][]eval.Detection, len(photos))
	for k, i := range photos {
		item := *t.photos[i].item
		item.Objects = slices.DeleteFunc(slices.Clone(item.Objects), func(o dataset.Object) bool { return !learned[o.Class] })
		truth.Items = append(truth.Items, item)
		for _, f := range found[i] {
			detections[k] = append(detections[k], eval.Detection{Class: t.classes[f.Class].name, Score: f.Score, Box: f.Box})
		}
	}
	return eval.Score(truth, detections, eval.Options{})
}

// suggestThreshold returns the score at which F1 is highest. For calibrated
// scores that is half the best F1, which is steadier than where the best falls.
func (t *trainer) suggestThreshold(photos []int, found [][]roots.Found) float64 {
	type ranked struct {
		score float64
		hit   bool
	}
	var all []ranked
	objects := 0
	for _, i := range photos {
		left := slices.Clone(t.photos[i].objects)
		objects += len(left)
		for _, f := range found[i] {
			k := slices.IndexFunc(left, func(o object) bool { return o.class == f.Class && o.box.IoU(f.Box) >= 0.5 })
			if k >= 0 {
				left = slices.Delete(left, k, k+1)
			}
			all = append(all, ranked{f.Score, k >= 0})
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
