package main

import (
	"slices"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/webpage"
)

// plotLabelling writes a page, and the plot's own files, into a folder.
func plotLabelling(dir string, scores map[labellingRow][]float64) error {
	names := map[string]string{"best": "Yes or no, best first", "doubt": "Yes or no, in doubt", "random": "Photos at random, all boxes drawn"}
	last, ten := float64(slices.Max(answerCounts)), mean(scores[labellingRow{way: tenBoxes}])
	plot := webpage.Plot{
		Name: "label-answers", Title: "Five new classes, from one box each",
		X: webpage.Axis{Label: "Answers, or photos, for each class", Max: last}, Y: webpage.Axis{Label: "Mean AP50", Min: 60, Max: 85},
	}
	for _, way := range labellingWays {
		curve := eval.Curve{{Y: mean(scores[labellingRow{}])}}
		for _, answers := range answerCounts[1:] {
			curve = append(curve, eval.Point{X: float64(answers), Y: mean(scores[labellingRow{way, answers}])})
		}
		plot.Series = append(plot.Series, webpage.Series{Name: names[way], Points: curve, Style: webpage.LineAndDots})
	}
	plot.Series = append(plot.Series, webpage.Series{Name: "Ten drawn boxes", Points: eval.Curve{{Y: ten}, {X: last, Y: ten}}})
	return (&webpage.Page{Title: "Labelling VOC2007", Sections: []webpage.Section{{Title: "AP against answers", Blocks: []webpage.Block{webpage.Plots{plot}}}}}).Write(dir)
}
