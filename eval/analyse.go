package eval

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/dataset"
)

// AnalysisOptions says how to look for mistakes. The zero value is ready for use.
type AnalysisOptions struct {
	// Threshold is the least score of a detection that counts as made. Nil means that of [Analysis.Best].
	Threshold *float64
	// Groups is the tree that tells a wrong sibling from a wrong class.
	Groups [][]string
	// Classes, unless empty, limits the analysis to the classes with these names.
	Classes []string
}

// Analysis says how and where detections go wrong. It matches as VOC does, at an overlap of 0.5.
type Analysis struct {
	// Used is the threshold at which mistakes are counted, and Best the one with the highest F1,
	// both over all classes together.
	Used OperatingPoint `json:"used"`
	Best OperatingPoint `json:"best"`
	// Errors sums those of all classes. A class without boxes has false alarms too.
	Errors ErrorCounts `json:"errors"`
	// Classes holds the classes that have boxes, in the set's order.
	Classes []ClassAnalysis `json:"classes"`
	// Confusion holds the cells of the confusion matrix that are not zero, largest first.
	Confusion []Confusion `json:"confusion"`
	// Mistakes holds the false alarms, most confident first, then the misses, largest first.
	Mistakes []Mistake `json:"-"`
	// Recall is that of all boxes (Y) against the false alarms in an average picture (X).
	Recall Curve `json:"-"`
}

// OperatingPoint is what comes of keeping the detections that score at least Threshold.
type OperatingPoint struct {
	Threshold float64 `json:"threshold"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

// ClassAnalysis is the part of an [Analysis] about one class.
type ClassAnalysis struct {
	Name string `json:"name"`
	// Best has the highest F1. It is nil if no box is found at any score.
	Best *OperatingPoint `json:"best"`
	// AUROC is the area under ROC. It is nil if every picture holds the class.
	AUROC  *float64    `json:"auroc"`
	Errors ErrorCounts `json:"errors"`
	// Precision is the best precision (Y) at each recall (X) or more. Its area is the AP of VOC12.
	Precision Curve `json:"-"`
	// ROC is for telling, by its best score, whether a picture holds the class. Pictures
	// whose only boxes of the class are ignored, or that were not checked for it, are left out.
	ROC Curve `json:"-"`
}

// A judged detection counts as a hit or as a false alarm.
type judged struct {
	claim
	class int32
	box   spot // that it hit; its index is -1 for a false alarm
}

func (j judged) hit() bool { return j.box.index >= 0 }

// Analyse finds the curves, the best thresholds and the mistakes of the detections found[i] in d.Items[i].
func Analyse(d *dataset.Dataset, found [][]Detection, opts AnalysisOptions) (*Analysis, error) {
	pictures := labelled(d)
	claims, err := rank(d, found, pictures)
	if err != nil {
		return nil, err
	}
	a, m, wanted := &Analysis{Classes: []ClassAnalysis{}}, newMatcher(d, found, 0), nameSet(opts.Classes)
	var all []judged
	var boxes []spot
	for class, spots := range spots(d) {
		if len(wanted) > 0 && !wanted[d.Classes[class]] {
			continue
		}
		m.load(class, spots)
		firstJudged, firstBox := len(all), len(boxes)
		for i, outcome := range m.voc(claims[class]) {
			if outcome >= 0 {
				all = append(all, judged{claims[class][i], int32(class), spots[outcome]})
			} else if outcome == falseAlarm {
				all = append(all, judged{claims[class][i], int32(class), spot{index: -1}})
			}
		}
		for j, o := range m.objects {
			if !o.Ignore {
				boxes = append(boxes, spots[j])
			}
		}
		if own, n := all[firstJudged:], len(boxes)-firstBox; n > 0 {
			c := ClassAnalysis{Name: d.Classes[class], Best: bestPoint(own, n), Precision: precisionCurve(own, n), ROC: m.presence(claims[class], pictures)}
			if c.ROC != nil {
				c.AUROC = new(c.ROC.Area())
			}
			a.Classes = append(a.Classes, c)
		}
	}
	slices.SortStableFunc(all, func(x, y judged) int { return cmp.Compare(y.score, x.score) })
	if best := bestPoint(all, len(boxes)); best != nil {
		a.Best = *best
	} else if len(all) > 0 {
		a.Best.Threshold = all[len(all)-1].score
	}
	threshold := *cmp.Or(opts.Threshold, &a.Best.Threshold)
	made, hits := 0, 0
	for ; made < len(all) && all[made].score >= threshold; made++ {
		if all[made].hit() {
			hits++
		}
	}
	a.Used, a.Recall = operatingPoint(threshold, hits, made, len(boxes)), recallCurve(all, len(boxes), len(pictures))
	a.findMistakes(d, found, all, made, boxes, opts.Groups)
	return a, nil
}

func operatingPoint(threshold float64, hits, made, boxes int) OperatingPoint {
	share := func(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
	return OperatingPoint{threshold, share(hits, made), share(hits, boxes), share(2*hits, made+boxes)}
}

// bestPoint returns the highest threshold with the highest F1, or nil if there is no hit.
func bestPoint(ranked []judged, boxes int) (best *OperatingPoint) {
	hits := 0
	for i, j := range ranked {
		if j.hit() {
			hits++
		}
		// A threshold cannot part equal scores.
		if p := operatingPoint(j.score, hits, i+1, boxes); hits > 0 && (i+1 == len(ranked) || ranked[i+1].score != j.score) && (best == nil || p.F1 > best.F1) {
			best = new(p)
		}
	}
	return best
}

func precisionCurve(ranked []judged, boxes int) Curve {
	var precisions []float64
	for i, j := range ranked {
		if j.hit() {
			precisions = append(precisions, float64(len(precisions)+1)/float64(i+1))
		}
	}
	curve, best := Curve{{1, 0}}, 0.0 // from the right
	for i, p := range slices.Backward(precisions) {
		if recall := float64(i+1) / float64(boxes); p > best {
			curve, best = append(curve, Point{recall, best}, Point{recall, p}), p
		}
	}
	curve = append(curve, Point{0, best})
	slices.Reverse(curve)
	return curve
}

func recallCurve(ranked []judged, boxes, pictures int) Curve {
	curve, hits := Curve{{}}, 0
	for i, j := range ranked {
		if j.hit() {
			hits++
		}
		if i+1 == len(ranked) || ranked[i+1].hit() != j.hit() {
			curve = append(curve, Point{float64(i+1-hits) / float64(pictures), float64(hits) / float64(max(boxes, 1))})
		}
	}
	return curve
}

// presence returns the loaded class's ROC over pictures, or nil if they are all of one kind.
func (m *matcher) presence(claims []claim, pictures []int) Curve {
	best := slices.Repeat([]float64{math.Inf(-1)}, len(m.spans))
	for _, c := range claims {
		best[c.image] = max(best[c.image], c.score)
	}
	var scores []float64
	var holds []bool
	for _, i := range pictures {
		objects := m.objects[m.spans[i][0]:m.spans[i][1]]
		if has := slices.ContainsFunc(objects, func(o *dataset.Object) bool { return !o.Ignore || o.Crowd }); has || len(objects) == 0 && m.set.Items[i].Checked(m.class) {
			scores, holds = append(scores, best[i]), append(holds, has)
		}
	}
	curve, _ := ROC(scores, holds) // the scores have been checked
	return curve
}
