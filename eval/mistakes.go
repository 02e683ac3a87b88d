package eval

import (
	"cmp"
	"slices"

	"github.com/hierdet/hdet/dataset"
)

// ErrorKind is a kind of mistake.
type ErrorKind string

// The kinds of mistake. A false alarm is a Duplicate if it overlaps a box of its class by
// 0.5; else a WrongSibling or a WrongClass if it overlaps another class's by 0.5; else a
// WrongPlace if it overlaps one of its own by 0.1; else a WrongSibling or a WrongClass if it
// overlaps another's by 0.1; and else Background. A Miss is any box that is not hit.
const (
	WrongPlace   ErrorKind = "wrong_place"
	WrongSibling ErrorKind = "wrong_sibling"
	WrongClass   ErrorKind = "wrong_class"
	Duplicate    ErrorKind = "duplicate"
	Background   ErrorKind = "background"
	Miss         ErrorKind = "miss"
)

const leastTouch = 0.1

// ErrorKinds returns every kind.
func ErrorKinds() []ErrorKind {
	return []ErrorKind{WrongPlace, WrongSibling, WrongClass, Duplicate, Background, Miss}
}

// ErrorCounts has a count for every kind. False alarms go to the class that was reported.
type ErrorCounts map[ErrorKind]int

func newErrorCounts() ErrorCounts {
	counts := ErrorCounts{}
	for _, kind := range ErrorKinds() {
		counts[kind] = 0
	}
	return counts
}

// Mistake is a false alarm or a miss.
type Mistake struct {
	Kind ErrorKind
	// Item indexes the set's items.
	Item int
	// Detection is the false alarm. For a miss it is the detection that took the box for another
	// class, or else the one that hit it below the threshold, or else nil.
	Detection *Detection
	// Object is the box that was missed, or the one that explains a false alarm; nil for Background.
	Object *dataset.Object
}

// Confusion is a cell of a confusion matrix, in which "" is the background. Each box counts
// once: as its class if it is hit, else as the class of the best false alarm that overlaps it
// by 0.5, else as background. The other false alarms come from the background.
type Confusion struct {
	Labelled string `json:"labelled"`
	Detected string `json:"detected"`
	Count    int    `json:"count"`
}

// findMistakes fills in the errors, given all judged detections of which the first made reach the threshold.
func (a *Analysis) findMistakes(d *dataset.Dataset, found [][]Detection, all []judged, made int, boxes []spot, groups [][]string) {
	groupOf := map[string]int{}
	for g, group := range groups {
		for _, name := range group {
			groupOf[name] = g + 1
		}
	}
	a.Errors = newErrorCounts()
	errorsOf := map[string]ErrorCounts{}
	for i := range a.Classes {
		a.Classes[i].Errors = newErrorCounts()
		errorsOf[a.Classes[i].Name] = a.Classes[i].Errors
	}
	note := func(class string, m Mistake) {
		a.Mistakes = append(a.Mistakes, m)
		if a.Errors[m.Kind]++; errorsOf[class] != nil {
			errorsOf[class][m.Kind]++
		}
	}
	object := func(s spot) *dataset.Object { return &d.Items[s.image].Objects[s.index] }
	cells := map[[2]string]int{}
	hit, takenFor, weak := map[*dataset.Object]bool{}, map[*dataset.Object]*Detection{}, map[*dataset.Object]*Detection{}
	for i, j := range all {
		if j.hit() && i < made {
			hit[object(j.box)] = true
		} else if j.hit() {
			weak[object(j.box)] = &found[j.image][j.index]
		}
	}
	for _, j := range all[:made] {
		if j.hit() {
			continue
		}
		det, labelled := &found[j.image][j.index], ""
		kind, o := explain(det, int(j.class), d.Items[j.image].Objects)
		if kind == WrongClass {
			if g := groupOf[det.Class]; g > 0 && g == groupOf[d.Classes[o.Class]] {
				kind = WrongSibling
			}
			if !o.Ignore && !hit[o] && takenFor[o] == nil && det.Box.IoU(o.Box) >= minOverlap {
				takenFor[o], labelled = det, d.Classes[o.Class]
			}
		}
		cells[[2]string{labelled, det.Class}]++
		note(det.Class, Mistake{kind, int(j.image), det, o})
	}
	slices.SortStableFunc(boxes, func(x, y spot) int { return cmp.Compare(object(y).Box.Area(), object(x).Box.Area()) })
	for _, s := range boxes {
		o := object(s)
		class := d.Classes[o.Class]
		if hit[o] {
			cells[[2]string{class, class}]++
			continue
		}
		if takenFor[o] == nil {
			cells[[2]string{class, ""}]++
		}
		note(class, Mistake{Miss, int(s.image), cmp.Or(takenFor[o], weak[o]), o})
	}
	a.Confusion = make([]Confusion, 0, len(cells))
	for cell, n := range cells {
		a.Confusion = append(a.Confusion, Confusion{cell[0], cell[1], n})
	}
	slices.SortFunc(a.Confusion, func(x, y Confusion) int {
		return cmp.Or(y.Count-x.Count, cmp.Compare(x.Labelled, y.Labelled), cmp.Compare(x.Detected, y.Detected))
	})
}

// explain returns the kind of a false alarm, siblings not told apart, and the box that decides it.
func explain(det *Detection, class int, objects []dataset.Object) (ErrorKind, *dataset.Object) {
	var own, other *dataset.Object
	var ownOverlap, otherOverlap float64
	for i := range objects {
		o := &objects[i]
		if overlap := det.Box.IoU(o.Box); o.Class == class && overlap > ownOverlap {
			own, ownOverlap = o, overlap
		} else if o.Class != class && overlap > otherOverlap {
			other, otherOverlap = o, overlap
		}
	}
	switch {
	case ownOverlap >= minOverlap:
		return Duplicate, own
	case otherOverlap >= minOverlap:
		return WrongClass, other
	case ownOverlap >= leastTouch:
		return WrongPlace, own
	case otherOverlap >= leastTouch:
		return WrongClass, other
	}
	return Background, nil
}
