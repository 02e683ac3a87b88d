package report

import (
	"fmt"
	"math"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/webpage"
)

// faintCurves is the most classes whose own curves are drawn behind their mean.
const faintCurves = 50

func (e *Evaluation) curves() webpage.Plots {
	precision := webpage.Plot{
		Name: "precision-recall", Title: "Precision against recall", X: webpage.Axis{Label: "recall"}, Y: webpage.Axis{Label: "precision"},
		Note: "The mean over classes, at IoU 0.5. Higher is better.",
	}
	recall := webpage.Plot{
		Name: "recall-fppi", Title: "Recall against false alarms", X: webpage.Axis{Label: "false alarms an image", Min: 0.001, Max: 10, Log: true}, Y: webpage.Axis{Label: "recall"},
		Note: "All boxes together, as the threshold falls.",
	}
	roc := webpage.Plot{
		Name: "roc", Title: "Does an image hold a class?", X: webpage.Axis{Label: "false positive rate"}, Y: webpage.Axis{Label: "true positive rate"},
		Note: "ROC of each image's best score, averaged over classes. The diagonal is chance.", Series: []webpage.Series{{Points: eval.Curve{{}, {X: 1, Y: 1}}, Style: webpage.Faint}},
	}
	for _, m := range e.Metrics {
		var precisions, rocs []eval.Curve
		area := 0.0
		for _, c := range m.Analysis.Classes {
			if precisions = append(precisions, c.Precision); c.ROC != nil {
				rocs, area = append(rocs, c.ROC), area+*c.AUROC
			}
			if !e.several() && len(m.Classes) <= faintCurves {
				precision.Series = append(precision.Series, webpage.Series{Points: c.Precision, Style: webpage.Faint})
				precision.Note = "The mean over classes, at IoU 0.5, with each class in grey. Higher is better."
			}
		}
		precision.Series = append(precision.Series, webpage.Series{Name: m.Name, Points: eval.MeanCurve(precisions, 200)})
		// Past its last detection a run's recall stays where it is.
		points := append(within(m.Analysis.Recall, recall.X.Max), eval.Point{X: recall.X.Max, Y: m.Analysis.Recall.At(recall.X.Max)})
		recall.Series = append(recall.Series, webpage.Series{Name: m.Name, Points: append(eval.Curve{{Y: points.At(recall.X.Min)}}, points[len(within(points, recall.X.Min)):]...)})
		if len(rocs) > 0 {
			roc.Series = append(roc.Series, webpage.Series{Name: fmt.Sprintf("%s: AUROC %.3f", m.Name, area/float64(len(rocs))), Points: append(eval.Curve{{}}, eval.MeanCurve(rocs, 200)...)})
		} else {
			roc.Note = "There is no curve, because every image holds every class."
		}
	}
	plots := webpage.Plots{precision, recall, roc}
	if e.trained != nil {
		plots = append(plots, e.byTrainingBoxes()...)
	}
	return plots
}

// within returns a copy of a curve's points up to x.
func within(c eval.Curve, x float64) (start eval.Curve) {
	for i := 0; i < len(c) && c[i].X <= x; i++ {
		start = append(start, c[i])
	}
	return start
}

func (e *Evaluation) byTrainingBoxes() webpage.Plots {
	boxes, label := webpage.Axis{Label: "training boxes", Min: 0.8, Max: 10, Log: true}, "AP ("+string(e.subject().Protocol)+")"
	for _, c := range e.subject().Classes {
		for _, counts := range e.trained {
			boxes.Max = max(boxes.Max, 1.2*float64(counts[c.Name]))
		}
	}
	ap := webpage.Plot{
		Name: "ap-by-training-boxes", Title: "AP against training boxes", X: boxes, Y: webpage.Axis{Label: label},
		Note: "A point for each class; one with no training boxes is at the left edge.",
	}
	gain := webpage.Plot{
		Name: "gain-by-training-boxes", Title: "Gain against training boxes", X: boxes, Y: webpage.Axis{Label: "gain in " + label, Min: -0.05, Max: 0.05},
		Note: "Each class's AP less its AP under “" + e.runs[0].Name + "”.", Series: []webpage.Series{{Points: eval.Curve{{}, {X: boxes.Max}}, Style: webpage.Faint}},
	}
	for run, m := range e.Metrics {
		aps, gains := webpage.Series{Name: m.Name, Style: webpage.Dots}, webpage.Series{Style: webpage.Dots}
		for c, class := range m.Classes {
			x, difference := float64(e.trained[run][class.Name]), class.AP-e.Metrics[0].Classes[c].AP
			if aps.Points = append(aps.Points, eval.Point{X: x, Y: class.AP}); run > 0 {
				gains.Name, gains.Points = m.Name, append(gains.Points, eval.Point{X: x, Y: difference})
				gain.Y.Min, gain.Y.Max = min(gain.Y.Min, math.Floor(10*difference)/10), max(gain.Y.Max, math.Ceil(10*difference)/10)
			}
		}
		ap.Series, gain.Series = append(ap.Series, aps), append(gain.Series, gains)
	}
	if !e.several() {
		return webpage.Plots{ap}
	}
	return webpage.Plots{ap, gain}
}
