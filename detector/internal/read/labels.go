package read

import (
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/imaging"
)

// readObjects numbers the wanted classes that have usable boxes, and sorts each
// photo's boxes into objects and ignored regions.
func readObjects(run *job.Run, set *photos.Set, data *dataset.Dataset, only []string, results []decoded) error {
	classes, counts, tiny := wanted(data, only), make([]int, len(data.Classes)), 0
	for i := range set.Photos {
		p, d := &set.Photos[i], results[i]
		shrunk := func(b imaging.Box) imaging.Box {
			return b.Scale(d.Shrunk.W/d.Whole.W, d.Shrunk.H/d.Whole.H).Intersect(p.Bounds)
		}
		lost := imaging.Box(d.Lost)
		if lost.Area() > 0 {
			p.Ignored = append(p.Ignored, shrunk(lost))
		}
		for _, o := range data.Items[p.Item].Objects {
			box := shrunk(o.Box)
			switch {
			case o.Ignore || o.Box.Intersect(lost).Area() > tuning.mostLost*o.Box.Area():
				p.Ignored = append(p.Ignored, box)
			case !classes[o.Class]:
			case min(box.W, box.H) < photos.SmallestSide:
				p.Ignored = append(p.Ignored, box)
				tiny++
			default:
				p.Objects = append(p.Objects, photos.Object{Class: o.Class, Box: box})
				counts[o.Class]++
			}
		}
	}
	number := make([]int, len(counts))
	for c, n := range counts {
		number[c] = len(set.Classes)
		if n > 0 {
			set.Classes = append(set.Classes, photos.Class{Name: data.Classes[c], Boxes: n})
		} else if classes[c] && len(only) > 0 {
			run.Warn(fmt.Sprintf("class %q has no usable box and is left out", data.Classes[c]))
		}
	}
	if len(set.Classes) == 0 {
		return fmt.Errorf("%s has no labelled box to learn from (%d photos, %d boxes too small)", data.Name, len(data.Items), tiny)
	}
	if tiny > 0 {
		run.Warn(fmt.Sprintf("%d boxes are under %d pixels on a side, and are ignored", tiny, photos.SmallestSide))
	}
	for _, p := range set.Photos {
		for i := range p.Objects {
			p.Objects[i].Class = number[p.Objects[i].Class]
		}
	}
	return nil
}

// assignFolds holds out one fold of the photos, as far as their classes can spare the
// boxes, and deals the others into the remaining folds.
func assignFolds(set *photos.Set) {
	n, labelled := len(set.Photos), len(set.Where(func(p *photos.Photo) bool { return len(p.Objects) > 0 }))
	all := min((n+photos.Folds/2)/photos.Folds, tuning.mostHeldOut)
	room := (all*labelled + n - 1) / n
	emptyRoom := all - room // photos without objects fit always, and must not crowd out the rest
	taken, dealt := make([]int, len(set.Classes)), 0
	for i := range set.Photos {
		p := &set.Photos[i]
		switch {
		case len(p.Objects) == 0 && emptyRoom > 0:
			emptyRoom--
		case len(p.Objects) > 0 && room > 0 && take(p, set.Classes, taken):
			room--
		default:
			p.Fold = 1 + dealt%(photos.Folds-1)
			dealt++
		}
	}
}

// take counts a photo's boxes as held out, unless a class cannot spare them.
func take(p *photos.Photo, classes []photos.Class, taken []int) bool {
	for _, o := range p.Objects {
		taken[o.Class]++
	}
	if !slices.ContainsFunc(p.Objects, func(o photos.Object) bool { return tuning.spareOneIn*taken[o.Class] > classes[o.Class].Boxes }) {
		return true
	}
	for _, o := range p.Objects {
		taken[o.Class]--
	}
	return false
}
