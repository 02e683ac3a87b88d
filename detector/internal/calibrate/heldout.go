package calibrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/eval"
)

// Truth is a set with the data that it was read from, whose boxes are as the user gave them.
type Truth struct {
	Data *dataset.Dataset
	Set  *photos.Set
}

// Score evaluates the learned classes.
func (t Truth) Score(d Detections) (*eval.Result, error) {
	truth, learned := &dataset.Dataset{Name: t.Data.Name, Classes: t.Data.Classes}, t.Set.Names()
	detections, shrink := make([][]eval.Detection, len(d.Photos)), float64(t.Set.Shrink)
	for k, i := range d.Photos {
		truth.Items = append(truth.Items, t.Data.Items[t.Set.Photos[i].Item])
		for _, f := range d.Found[k] {
			detections[k] = append(detections[k], eval.Detection{Class: learned[f.Class], Score: f.Score, Box: f.Box.Scale(shrink, shrink)})
		}
	}
	return eval.Score(truth, detections, eval.Options{Classes: learned})
}

// HeldOut returns the detections in the photos that nothing but the last fit has seen.
func (d Detections) HeldOut(set *photos.Set) (held Detections) {
	for k, i := range d.Photos {
		if !set.Photos[i].IsTraining() {
			held.Photos, held.Found = append(held.Photos, i), append(held.Found, d.Found[k])
		}
	}
	return held
}

// Warn tells what was not learned, from the result in the photos held out and from that in all
// that some fit left out. Either may be nil.
func Warn(run *job.Run, held, tried *eval.Result) {
	if held == nil {
		run.Warn("there are too few labelled photos to hold any out, so the model is untested")
		return
	}
	if held.MAP < tuning.poorAP {
		run.Warn(fmt.Sprintf("the held-out AP is only %.3f: the objects may be too small or too varied for these features, or the boxes may not fit the photos", held.MAP))
	}
	for _, c := range cmp.Or(tried, held).Classes {
		if c.AP < tuning.uselessAP && c.Boxes >= tuning.warnBoxes {
			run.Warn(fmt.Sprintf("class %q learned nothing: its AP is %.3f on %d boxes that were left out", c.Name, c.AP, c.Boxes))
		}
	}
}

// hits tells for each detection in a photo whether it is the best on an object of its class.
func hits(p *photos.Photo, found []suppress.Found) []bool {
	left, hit := slices.Clone(p.Objects), make([]bool, len(found))
	for i, f := range found {
		if k := slices.IndexFunc(left, func(o photos.Object) bool { return o.Class == f.Class && o.Box.IoU(f.Box) >= tuning.hitIoU }); k >= 0 {
			left, hit[i] = slices.Delete(left, k, k+1), true
		}
	}
	return hit
}

// Threshold returns the score at which F1 is highest. For calibrated scores that is
// half the best F1, which is steadier than where the best falls.
func Threshold(set *photos.Set, d Detections) float64 {
	type ranked struct {
		score float64
		hit   bool
	}
	var all []ranked
	objects := 0
	for k, i := range d.Photos {
		objects += len(set.Photos[i].Objects)
		for n, hit := range hits(&set.Photos[i], d.Found[k]) {
			if f := d.Found[k][n]; hit || set.Photos[i].IsChecked(f.Class) {
				all = append(all, ranked{f.Score, hit})
			}
		}
	}
	if objects == 0 {
		return tuning.untriedThreshold
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	best, right := 0.0, 0
	for n, r := range all {
		if r.hit {
			right++
			best = max(best, 2*float64(right)/float64(n+1+objects))
		}
	}
	return max(best/2, tuning.leastThreshold)
}
