package eval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
)

// RareBoxes is the most training boxes that a class can have and be called rare.
const RareBoxes = 10

// Options says how to score. The zero value is ready for use.
type Options struct {
	// Protocol is VOC12 by default.
	Protocol Protocol
	// Classes, unless empty, limits the result to the classes with these names.
	Classes []string
}

// Result holds the scores of one set of detections.
type Result struct {
	Protocol Protocol `json:"protocol"`
	// MAP is the mean AP of Classes, or 0 if there are none.
	MAP float64 `json:"map"`
	// Classes holds the classes that have boxes, in the set's order.
	Classes []ClassResult `json:"classes"`
	// Images is the number of labelled pictures.
	Images int `json:"images"`

	matches []matches // for each of Classes
	items   int       // in the set, labelled or not
}

// ClassResult holds the scores of one class.
type ClassResult struct {
	Name string  `json:"name"`
	AP   float64 `json:"ap"`
	// Boxes is the number of boxes to be found, not counting ignored ones.
	Boxes int `json:"boxes"`
	// Recall is the share of them that were found at any score.
	Recall float64 `json:"recall"`
}

// Score compares detections with the labels of d. found[i] belongs to d.Items[i],
// in any order. Detections of a class that has no boxes in d change nothing.
func Score(d *dataset.Dataset, found [][]Detection, opts Options) (*Result, error) {
	r := &Result{Protocol: cmp.Or(opts.Protocol, VOC12), Classes: []ClassResult{}, items: len(d.Items)}
	if r.Protocol != VOC12 && r.Protocol != VOC07 {
		return nil, fmt.Errorf("unknown protocol %q; use voc12 or voc07", r.Protocol)
	}
	if len(found) != len(d.Items) {
		return nil, fmt.Errorf("there are %d lists of detections for %d pictures", len(found), len(d.Items))
	}
	byClass, err := match(d, found)
	if err != nil {
		return nil, err
	}
	for i := range d.Items {
		if !d.Items[i].Unlabelled {
			r.Images++
		}
	}
	wanted, once := nameSet(opts.Classes), slices.Repeat([]int{1}, len(d.Items))
	var c curve
	for class, name := range d.Classes {
		m := &byClass[class]
		if len(m.boxes) == 0 || len(wanted) > 0 && !wanted[name] {
			continue
		}
		c.trace(m, once)
		r.Classes = append(r.Classes, ClassResult{Name: name, AP: c.ap(r.Protocol), Boxes: c.boxes, Recall: c.recall()})
		r.matches = append(r.matches, *m)
	}
	r.MAP = r.Mean(r.names())
	return r, nil
}

// Mean returns the mean AP of those named classes that have boxes, or 0 if none has.
func (r *Result) Mean(classes []string) float64 {
	wanted := nameSet(classes)
	sum, n := 0.0, 0
	for _, c := range r.Classes {
		if wanted[c.Name] {
			sum += c.AP
			n++
		}
	}
	return sum / float64(max(n, 1))
}

// Rare returns the classes of r that had at most [RareBoxes] training boxes, given
// that classes[i] had counts[i]. A class that is not listed had none.
func (r *Result) Rare(classes []string, counts []int) []string {
	trained := countsByName(classes, counts)
	return slices.DeleteFunc(r.names(), func(name string) bool { return trained[name] > RareBoxes })
}

func (r *Result) names() []string {
	names := make([]string, len(r.Classes))
	for i, c := range r.Classes {
		names[i] = c.Name
	}
	return names
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func countsByName(classes []string, counts []int) map[string]int {
	byName := make(map[string]int, len(classes))
	for i := range min(len(classes), len(counts)) {
		byName[classes[i]] = counts[i]
	}
	return byName
}
