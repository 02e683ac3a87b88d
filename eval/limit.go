package eval

import (
	"cmp"
	"slices"

	"github.com/hierdet/hdet/dataset"
)

// Limit returns the most detections that counted in a picture, under COCO for each class, or 0 if all did.
func (r *Result) Limit() int {
	return cmp.Or(r.MaxDetections, map[Protocol]int{COCO: cocoDetections, LVIS: lvisDetections}[r.Protocol])
}

func (r *Result) countOverfull(d *dataset.Dataset, pictures []int) (n int) {
	limit := r.Limit()
	for _, i := range pictures {
		if objects := d.Items[i].Objects; limit > 0 && len(objects) > limit {
			counts, most := map[int]int{}, 0
			for _, o := range objects {
				if r.Protocol != COCO {
					o.Class = 0
				}
				if !o.Ignore {
					counts[o.Class]++
					most = max(most, counts[o.Class])
				}
			}
			if most > limit {
				n++
			}
		}
	}
	return n
}

// bestInEach returns each picture's best detections, and then drops those of no area if asked.
func bestInEach(found [][]Detection, limit int, needArea bool) [][]Detection {
	kept, empty := slices.Clone(found), func(det Detection) bool { return det.Box.Area() <= 0 }
	for i, list := range found {
		if len(list) > limit {
			kept[i] = slices.SortedStableFunc(slices.Values(list), func(a, b Detection) int { return cmp.Compare(b.Score, a.Score) })[:limit]
		}
		if needArea && slices.ContainsFunc(kept[i], empty) {
			kept[i] = slices.DeleteFunc(slices.Clone(kept[i]), empty)
		}
	}
	return kept
}
