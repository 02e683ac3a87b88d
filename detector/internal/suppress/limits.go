package suppress

import (
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
)

// Limits returns a model of a set's groups that has no weights yet. Its detections may
// overlap as far as the labelled objects do.
func Limits(set *photos.Set) *classifier.Model {
	originals := slices.DeleteFunc(slices.Clone(set.Photos), func(p photos.Photo) bool { return p.Turn != 0 })
	m, groups := &classifier.Model{Overlapping: overlapping(originals, set.Classes)}, set.Groups()
	ious, covers := make([][]float64, len(groups)), make([][]float64, len(groups))
	for _, p := range originals {
		for i, a := range p.Objects {
			g, iou, cover := set.Classes[a.Class].Group, 0.0, 0.0
			for j, b := range p.Objects {
				if i != j && set.Classes[b.Class].Group == g && !m.MayOverlap(a.Class, b.Class) {
					iou = max(iou, a.Box.IoU(b.Box))
					cover = max(cover, a.Box.Intersect(b.Box).Area()/min(a.Box.Area(), b.Box.Area()))
				}
			}
			ious[g], covers[g] = append(ious[g], iou), append(covers[g], cover)
		}
	}
	for g, classes := range groups {
		m.Groups = append(m.Groups, classifier.Group{
			Classes:  classes,
			MaxIoU:   stats.Clamp(stats.Quantile(ious[g], tuning.iouQuantile), tuning.iou.low, tuning.iou.high),
			MaxCover: stats.Clamp(stats.Quantile(covers[g], tuning.coverQuantile)+tuning.coverSlack, tuning.cover.low, tuning.cover.high),
		})
	}
	return m
}

// Strictest returns an empty group with the limits for objects never seen to overlap.
func Strictest() classifier.Group {
	return classifier.Group{MaxIoU: tuning.iou.low, MaxCover: tuning.cover.low}
}

// overlapping finds the pairs of classes whose objects share a place.
func overlapping(list []photos.Photo, classes []photos.Class) [][2]int {
	seen := map[[2]int]int{}
	for _, p := range list {
		for i, a := range p.Objects {
			for _, b := range p.Objects[:i] {
				if a.Class != b.Class && a.Box.IoU(b.Box) > tuning.samePlaceIoU {
					seen[[2]int{min(a.Class, b.Class), max(a.Class, b.Class)}]++
				}
			}
		}
	}
	var pairs [][2]int
	for pair, n := range seen {
		if tuning.slips*n >= min(classes[pair[0]].Boxes, classes[pair[1]].Boxes) {
			pairs = append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, classifier.ComparePairs)
	return pairs
}
