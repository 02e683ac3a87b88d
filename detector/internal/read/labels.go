package read

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
				if !p.Guessed {
					counts[o.Class]++
				}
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
	for k := range set.Photos {
		p := &set.Photos[k]
		for i := range p.Objects {
			p.Objects[i].Class = number[p.Objects[i].Class]
		}
		for c, n := range counts {
			if n > 0 && data.Items[p.Item].Checked(c) {
				p.Checked = append(p.Checked, number[c])
			}
		}
		if p.Partly = len(p.Checked) < len(set.Classes); !p.Partly {
			p.Checked = nil
		}
	}
	return nil
}

// warnOfNoBackground is for a set in which no photo is known to have all its boxes of any class.
func warnOfNoBackground(run *job.Run, set *photos.Set) {
	if !slices.ContainsFunc(set.Photos, func(p photos.Photo) bool { return !p.Partly || len(p.Checked) > 0 }) {
		run.Warn("no photo is known to have all its boxes, so there is no background to learn from; in `hdet label`, mark some as done")
	}
}

// warnOfNoAbsence names the classes that every photo shows. Nothing teaches them what a photo without one is like.
func warnOfNoAbsence(run *job.Run, set *photos.Set) {
	var names []string
	for c, class := range set.Classes {
		lacks := func(p photos.Photo) bool {
			return !slices.ContainsFunc(p.Objects, func(o photos.Object) bool { return o.Class == c })
		}
		if !slices.ContainsFunc(set.Photos, lacks) {
			names = append(names, strconv.Quote(class.Name))
		}
	}
	if names != nil {
		run.Warn(fmt.Sprintf("every photo shows %s, so the model may fire on photos that do not, and its AP cannot tell; add some that lack it", strings.Join(names, " and ")))
	}
}
