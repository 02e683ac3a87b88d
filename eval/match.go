package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

const minOverlap = 0.5

// Detection is one object that a detector reported.
type Detection struct {
	Class string
	Score float64
	Box   imaging.Box
}

// matches is all that a class's AP depends on. Matching never crosses pictures,
// so it holds for any resampling of them.
type matches struct {
	ranked []outcome // best score first
	boxes  []int32   // the picture of each box that should be found
}

type outcome struct {
	score float64
	image int32
	hit   bool
}

// match judges every detection, and returns the outcomes for each class of d.
func match(d *dataset.Dataset, found [][]Detection) ([]matches, error) {
	classOf := make(map[string]int, len(d.Classes))
	for c, name := range d.Classes {
		classOf[name] = c
	}
	byClass := make([]matches, len(d.Classes))
	var order []int
	for i := range d.Items {
		item := &d.Items[i]
		if item.Unlabelled {
			continue
		}
		for _, o := range item.Objects {
			if o.Class < 0 || o.Class >= len(d.Classes) {
				return nil, fmt.Errorf("%s: an object is of class %d, and the set has %d classes", item.Name, o.Class, len(d.Classes))
			}
			if !o.Ignore {
				byClass[o.Class].boxes = append(byClass[o.Class].boxes, int32(i))
			}
		}
		order = order[:0]
		for k, det := range found[i] {
			if math.IsNaN(det.Score + det.Box.X + det.Box.Y + det.Box.W + det.Box.H) {
				return nil, fmt.Errorf("%s: a detection of %q has a score or a box that is not a number", item.Name, det.Class)
			}
			order = append(order, k)
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(found[i][b].Score, found[i][a].Score) })
		taken := make([]bool, len(item.Objects))
		for _, k := range order {
			det := found[i][k]
			c, known := classOf[det.Class]
			if !known {
				continue
			}
			if hit, counts := judge(det.Box, c, item.Objects, taken); counts {
				byClass[c].ranked = append(byClass[c].ranked, outcome{det.Score, int32(i), hit})
			}
		}
	}
	for c := range byClass {
		slices.SortStableFunc(byClass[c].ranked, func(a, b outcome) int { return cmp.Compare(b.score, a.score) })
	}
	return byClass, nil
}

// judge says whether a detection is a hit, and whether it counts at all. A hit
// takes its object.
func judge(box imaging.Box, class int, objects []dataset.Object, taken []bool) (hit, counts bool) {
	best, bestOverlap, inCrowd := -1, 0.0, false
	for j, o := range objects {
		if o.Class != class {
			continue
		}
		if o.Crowd {
			inside := box.Intersect(o.Box).Area()
			inCrowd = inCrowd || inside > 0 && inside >= minOverlap*box.Area()
		} else if overlap := box.IoU(o.Box); overlap > bestOverlap {
			best, bestOverlap = j, overlap
		}
	}
	switch {
	case bestOverlap < minOverlap:
		return false, !inCrowd
	case objects[best].Ignore:
		return false, false
	case taken[best]:
		return false, !inCrowd
	}
	taken[best] = true
	return true, true
}
