package eval

import (
	"cmp"
	"math/bits"

	"github.com/hierdet/hdet/dataset"
)

const (
	cocoOverlaps   = 10
	everyOverlap   = 1<<cocoOverlaps - 1
	cocoDetections = 100
	cocoRanges     = 4 // of area: all, small, medium, large
)

// COCOStatNames returns the names of the figures in [Result.Stats].
func COCOStatNames() []string {
	return []string{"AP", "AP50", "AP75", "AP small", "AP medium", "AP large", "AR1", "AR10", "AR100", "AR small", "AR medium", "AR large"}
}

// leastOverlap rounds as NumPy's linspace does, which decides overlaps that fall on a threshold.
func leastOverlap(t int) float64 {
	first, last := 0.5, 0.95
	if t == cocoOverlaps-1 {
		return last
	}
	return float64(float64(t)*((last-first)/(cocoOverlaps-1))) + first
}

// inRange reports whether an area is in a range. Ranges include both ends.
func inRange(area float64, r int) bool {
	limits := [cocoRanges][2]float64{{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}
	return area >= limits[r][0] && area <= limits[r][1]
}

func counts(o *dataset.Object, r int) bool {
	return !o.Ignore && !o.Crowd && inRange(cmp.Or(o.Area, o.Unclipped().Area()), r)
}

// A candidate is a box that a detection overlaps by at least the lowest threshold.
type candidate struct {
	object  int32
	overlap float64
}

// cocoClass is one class under COCO's rule.
type cocoClass struct {
	ranges [cocoRanges]tally
	// hits among each picture's first detection and first ten, summed over the overlaps
	hitsIn1, hitsIn10 int
}

func (m *matcher) coco(claims []claim, seen []int, limit int) *cocoClass {
	class := &cocoClass{}
	wanted := make([][cocoRanges]bool, len(m.objects))
	for j, o := range m.objects {
		for r := range cocoRanges {
			if wanted[j][r] = counts(o, r); wanted[j][r] {
				class.ranges[r].boxes = append(class.ranges[r].boxes, m.spots[j].image)
			}
		}
	}
	taken := make([][cocoRanges]uint16, len(m.objects)) // a bit for each overlap
	var near []candidate
	for _, c := range claims {
		if seen[c.image] == limit {
			continue
		}
		seen[c.image]++
		box := m.found[c.image][c.index].Box
		near = near[:0]
		for j := m.spans[c.image][0]; j < m.spans[c.image][1]; j++ {
			other := m.objects[j].Unclipped()
			overlap := box.IoU(other)
			if overlap > 0 && m.objects[j].Crowd {
				overlap = box.Intersect(other).Area() / box.Area()
			}
			if overlap >= m.least[0] {
				near = append(near, candidate{j, overlap})
			}
		}
		excused := m.excuses(c)
		for r := range cocoRanges {
			var hit, skip uint16
			for t := 0; t < cocoOverlaps && len(near) > 0; t++ {
				bit, least := uint16(1)<<t, m.least[t]
				best := candidate{object: -1}
				for _, n := range near {
					if n.overlap < least || taken[n.object][r]&bit != 0 && !m.objects[n.object].Crowd {
						continue
					}
					// A box that counts beats one that does not. Among equals, the later wins.
					if want := wanted[n.object][r]; best.object < 0 || want && !wanted[best.object][r] || want == wanted[best.object][r] && n.overlap >= best.overlap {
						best = n
					}
				}
				if best.object < 0 {
					continue
				}
				if taken[best.object][r] |= bit; wanted[best.object][r] {
					hit |= bit
				} else {
					skip |= bit
				}
			}
			if excused || !inRange(box.Area(), r) {
				skip = everyOverlap &^ hit
			}
			if skip != everyOverlap {
				class.ranges[r].add(c.image, hit, skip)
			}
			if r == 0 && seen[c.image] <= 10 {
				if class.hitsIn10 += bits.OnesCount16(hit); seen[c.image] == 1 {
					class.hitsIn1 += bits.OnesCount16(hit)
				}
			}
		}
	}
	for _, c := range claims {
		seen[c.image] = 0
	}
	return class
}

// cocoStats averages the twelve figures over the classes that have each.
type cocoStats struct {
	sums    [12]float64
	classes [12]int
}

func (s *cocoStats) add(class *cocoClass, c *curve, once []int32) {
	note := func(stat int, v float64) {
		s.sums[stat] += v
		s.classes[stat]++
	}
	for r := range cocoRanges {
		ap, recall, ok := c.measure(&class.ranges[r], once, COCO)
		if !ok {
			continue
		}
		if note(8+r, recall); r > 0 {
			note(2+r, ap)
			continue
		}
		note(0, ap)
		for i, overlap := range []int{0, 5} {
			c.trace(&class.ranges[r], once, overlap)
			note(1+i, c.ap(COCO))
		}
		note(6, float64(class.hitsIn1)/float64(cocoOverlaps*c.boxes))
		note(7, float64(class.hitsIn10)/float64(cocoOverlaps*c.boxes))
	}
}

func (s *cocoStats) means() []float64 {
	means := make([]float64, len(s.sums))
	for i, n := range s.classes {
		if means[i] = -1; n > 0 {
			means[i] = s.sums[i] / float64(n)
		}
	}
	return means
}
