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
type Detection = dataset.Detection

// A claim is a detection of a known class: found[image][index].
type claim struct {
	score        float64
	image, index int32
}

// rank returns each class's detections, best first. Equal scores keep the order of the given
// pictures, and of the lists.
func rank(d *dataset.Dataset, found [][]Detection, pictures []int) ([][]claim, error) {
	if len(found) != len(d.Items) {
		return nil, fmt.Errorf("there are %d lists of detections for %d pictures", len(found), len(d.Items))
	}
	classOf := make(map[string]int, len(d.Classes))
	for c, name := range d.Classes {
		classOf[name] = c
	}
	byClass, place := make([][]claim, len(d.Classes)), make([]int, len(d.Items))
	for n, i := range pictures {
		item := &d.Items[i]
		for _, o := range item.Objects {
			if o.Class < 0 || o.Class >= len(d.Classes) {
				return nil, fmt.Errorf("%s: an object is of class %d, and the set has %d classes", item.Name, o.Class, len(d.Classes))
			}
		}
		place[i] = n
		for k, det := range found[i] {
			if math.IsNaN(det.Score + det.Box.X + det.Box.Y + det.Box.W + det.Box.H) {
				return nil, fmt.Errorf("%s: a detection of %q has a score or a box that is not a number", item.Name, det.Class)
			}
			if c, known := classOf[det.Class]; known {
				byClass[c] = append(byClass[c], claim{det.Score, int32(i), int32(k)})
			}
		}
	}
	for _, claims := range byClass {
		slices.SortFunc(claims, func(a, b claim) int {
			if a.score > b.score {
				return -1
			} else if a.score < b.score {
				return 1
			}
			return cmp.Or(place[a.image]-place[b.image], int(a.index-b.index))
		})
	}
	return byClass, nil
}

// labelled returns the positions of the pictures that are scored.
func labelled(d *dataset.Dataset) (pictures []int) {
	for i := range d.Items {
		if !d.Items[i].Unlabelled {
			pictures = append(pictures, i)
		}
	}
	return pictures
}

// A spot is a labelled box: Items[image].Objects[index].
type spot struct{ image, index int32 }

// spots returns each class's boxes, ignored ones included, picture after picture.
func spots(d *dataset.Dataset) [][]spot {
	byClass := make([][]spot, len(d.Classes))
	for _, i := range labelled(d) {
		for k, o := range d.Items[i].Objects {
			byClass[o.Class] = append(byClass[o.Class], spot{int32(i), int32(k)})
		}
	}
	return byClass
}

// The outcomes of a detection that is not a hit. That of a hit is the position of its box among the class's spots.
const (
	falseAlarm = -1
	leftOut    = -2
)

// A matcher holds one class's boxes at a time. Its memory is reused.
type matcher struct {
	set     *dataset.Dataset
	found   [][]Detection
	spots   []spot
	objects []*dataset.Object
	spans   [][2]int32 // of objects, for each picture
	class   int
	regions map[int32][]imaging.Box // that were not labelled for any class, by picture
	least   [cocoOverlaps]float64   // the least overlaps of a hit; VOC has only the first
}

// newMatcher matches at the protocols' own overlaps if iou is 0.
func newMatcher(d *dataset.Dataset, found [][]Detection, iou float64) *matcher {
	m := &matcher{set: d, found: found, spans: make([][2]int32, len(d.Items)), regions: map[int32][]imaging.Box{}}
	for t := range m.least {
		m.least[t] = min(cmp.Or(iou, leastOverlap(t)), 1-1e-10)
	}
	for i := range d.Items {
		for _, o := range d.Items[i].Objects {
			if o.AnyClass {
				m.regions[int32(i)] = append(m.regions[int32(i)], o.Box)
			}
		}
	}
	return m
}

// excuses reports whether a detection that hits no box may have found an object that nobody looked for.
func (m *matcher) excuses(c claim) bool {
	box := m.found[c.image][c.index].Box
	return !m.set.Items[c.image].Checked(m.class) || slices.ContainsFunc(m.regions[c.image], func(region imaging.Box) bool { return halfInside(box, region) })
}

func halfInside(box, region imaging.Box) bool {
	inside := box.Intersect(region).Area()
	return inside > 0 && inside >= box.Area()/2
}

func (m *matcher) load(class int, spots []spot) {
	m.class = class
	for _, s := range m.spots {
		m.spans[s.image] = [2]int32{}
	}
	m.spots, m.objects = spots, m.objects[:0]
	for i, s := range spots {
		if i == 0 || spots[i-1].image != s.image {
			m.spans[s.image][0] = int32(i)
		}
		m.spans[s.image][1], m.objects = int32(i+1), append(m.objects, &m.set.Items[s.image].Objects[s.index])
	}
}

// voc returns the outcome of each of a class's detections under VOC's rule.
func (m *matcher) voc(claims []claim) []int32 {
	outcomes, taken := make([]int32, len(claims)), make([]bool, len(m.objects))
	for i, c := range claims {
		if outcomes[i] = m.judge(m.found[c.image][c.index].Box, m.spans[c.image], taken); outcomes[i] == falseAlarm && m.excuses(c) {
			outcomes[i] = leftOut
		}
	}
	return outcomes
}

// judge returns one detection's outcome. A hit takes its object.
func (m *matcher) judge(box imaging.Box, span [2]int32, taken []bool) int32 {
	best, bestOverlap, failure := int32(-1), 0.0, int32(falseAlarm)
	for j := span[0]; j < span[1]; j++ {
		if o := m.objects[j]; o.Crowd {
			if halfInside(box, o.Box) {
				failure = leftOut
			}
		} else if overlap := box.IoU(o.Box); overlap > bestOverlap {
			best, bestOverlap = j, overlap
		}
	}
	switch {
	case bestOverlap < m.least[0]:
		return failure
	case m.objects[best].Ignore:
		return leftOut
	case taken[best]:
		return failure
	}
	taken[best] = true
	return best
}

func (m *matcher) vocTally(claims []claim) (t tally) {
	for j, o := range m.objects {
		if !o.Ignore {
			t.boxes = append(t.boxes, m.spots[j].image)
		}
	}
	for i, outcome := range m.voc(claims) {
		if outcome >= 0 {
			t.add(claims[i].image, 1, 0)
		} else if outcome == falseAlarm {
			t.add(claims[i].image, 0, 0)
		}
	}
	return t
}
