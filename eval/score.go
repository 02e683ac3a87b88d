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
	// IoU, unless 0, replaces the protocol's least overlaps with this one.
	IoU float64
	// MaxDetections, unless 0, replaces the protocol's limit on the detections in a picture. COCO's 100 is
	// for each class, and LVIS's 300 for all classes together, as is one given for VOC, which has none.
	MaxDetections int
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
	// Stats holds COCO's twelve figures or LVIS's thirteen, in the order of [Result.StatNames], and is nil
	// under other protocols. A figure that has no boxes to go by, or another overlap than IoU, is -1.
	Stats []float64 `json:"stats,omitempty"`
	// IoU and MaxDetections repeat the options.
	IoU           float64 `json:"iou,omitempty"`
	MaxDetections int     `json:"max_detections,omitempty"`
	// Overfull counts the pictures that have more boxes than the limit on detections lets be found.
	Overfull int `json:"overfull,omitempty"`
	Uncertainty

	tallies []tally // for each of Classes
	items   int     // in the set, labelled or not
}

// ClassResult holds the scores of one class.
type ClassResult struct {
	Name string  `json:"name"`
	AP   float64 `json:"ap"`
	// Boxes is the number of boxes to be found, not counting ignored ones.
	Boxes int `json:"boxes"`
	// Recall is the share of them that were found at any score; under COCO, its mean over the overlaps.
	Recall float64 `json:"recall"`
	Uncertainty
}

// Score compares detections with the labels of d. found[i] belongs to d.Items[i],
// in any order. Detections of a class that has no boxes in d change nothing.
func Score(d *dataset.Dataset, found [][]Detection, opts Options) (*Result, error) {
	pictures := labelled(d)
	r := &Result{
		Protocol: cmp.Or(opts.Protocol, VOC12), Classes: []ClassResult{}, Images: len(pictures), items: len(d.Items),
		IoU: opts.IoU, MaxDetections: opts.MaxDetections,
	}
	switch {
	case !(opts.IoU >= 0 && opts.IoU <= 1) || opts.MaxDetections < 0:
		return nil, fmt.Errorf("cannot score at an overlap of %g with at most %d detections", opts.IoU, opts.MaxDetections)
	case r.Protocol.likeCOCO():
		slices.SortStableFunc(pictures, func(a, b int) int { return d.Items[a].ID.Compare(d.Items[b].ID) })
	case r.Protocol != VOC12 && r.Protocol != VOC07:
		return nil, fmt.Errorf("unknown protocol %q; use voc12, voc07, coco or lvis", r.Protocol)
	}
	if r.Overfull = r.countOverfull(d, pictures); r.Protocol != COCO && r.Limit() > 0 {
		found = bestInEach(found, r.Limit(), r.Protocol == LVIS)
	}
	claims, err := rank(d, found, pictures)
	if err != nil {
		return nil, err
	}
	var (
		wanted, m  = nameSet(opts.Classes), newMatcher(d, found, opts.IoU)
		once, seen = slices.Repeat([]int32{1}, len(d.Items)), make([]int, len(d.Items))
		c          curve
		stats      cocoStats
	)
	for class, spots := range spots(d) {
		if len(spots) == 0 || len(wanted) > 0 && !wanted[d.Classes[class]] {
			continue
		}
		var t tally
		if m.load(class, spots); r.Protocol.likeCOCO() {
			all := m.coco(claims[class], seen, r.Limit())
			stats.add(all, &c, once)
			t = all.ranges[0]
		} else {
			t = m.vocTally(claims[class])
		}
		if ap, recall, ok := c.measure(&t, once, r.Protocol); ok {
			r.Classes = append(r.Classes, ClassResult{Name: d.Classes[class], AP: ap, Boxes: c.boxes, Recall: recall})
			r.tallies = append(r.tallies, t)
		}
	}
	if r.MAP = r.Mean(r.names()); r.Protocol.likeCOCO() {
		if r.Stats = stats.means(); r.IoU > 0 {
			r.Stats[1], r.Stats[2] = -1, -1
		}
	}
	if r.Protocol == LVIS {
		copy(r.Stats[6:], r.Stats[8:])
		r.Stats = slices.Insert(r.Stats[:10], 6, r.meansByFrequency(d)...)
	}
	return r, nil
}

// Label returns the protocol's name with its overlaps, and with the limit on detections if that is not its own.
func (r *Result) Label() string {
	label := r.Protocol.Label()
	if r.IoU > 0 {
		label = fmt.Sprintf("%s, IoU %g", r.Protocol, r.IoU)
	}
	if r.MaxDetections > 0 {
		label += fmt.Sprintf(", at most %d detections", r.MaxDetections)
	}
	return label
}

// StatNames returns the names of the figures in Stats.
func (r *Result) StatNames() []string {
	names := COCOStatNames()
	if names[8] = fmt.Sprint("AR", r.Limit()); r.Protocol == LVIS {
		names = slices.Replace(names, 6, 8, "AP rare", "AP common", "AP frequent")
	}
	return names[:len(r.Stats)]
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
