package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/webpage"
)

// WriteFewShot saves into dir report.html, its plots, metrics.json and metrics.csv.
func WriteFewShot(dir, set string, r *eval.FewShotResult) error {
	if len(r.Figures) == 0 {
		return errors.New("the few-shot result has no figures")
	}
	return atomicfile.WriteFolder(dir, func(staged string) error { return writeFewShot(staged, set, r) })
}

func writeFewShot(dir, set string, r *eval.FewShotResult) error {
	headline := slices.DeleteFunc(slices.Clone(r.Figures), func(f eval.FewShotFigure) bool { return !f.Normalised || f.Distractors != eval.AllClasses })
	fewest := headline[0].Shots
	var figures webpage.Figures
	for _, f := range headline {
		if f.Shots == fewest {
			figures = append(figures, webpage.Figure{Label: f.Method, Value: webpage.Decimal(f.AUROC), Note: fmt.Sprintf("± %.3f over %d classes", f.Margin, f.Classes)})
		}
	}
	page := webpage.Page{Title: "Few-shot recognition on " + set, Subtitle: fmt.Sprintf("%d draws of examples for each held-out class", r.Draws), Sections: []webpage.Section{
		{
			Title: "Summary", Blocks: []webpage.Block{figures, fewShotPlots(headline)},
			Text: fmt.Sprintf("AUROC from %s, with scores normalised against the known classes. Chance is 0.5.", examples(fewest)),
		},
		{
			Title: "Methods", Blocks: []webpage.Block{fewShotTable(headline, false)},
			Text: "Intervals are 95%, over classes. The lead is that of " + headline[0].Method + " on the same examples; one whose interval holds 0 may be chance.",
		},
		{
			Title: "Raw scores and other distractors", Folded: true, Blocks: []webpage.Block{fewShotTable(r.Figures, true)},
			Text: "Normalising pushes back the items that a known class explains, so it gains little against distractors of unknown classes.",
		},
	}}
	return errors.Join(page.Write(dir), webpage.SaveWith(filepath.Join(dir, "metrics.csv"), fewShotTable(r.Figures, true).WriteCSV),
		webpage.SaveWith(filepath.Join(dir, "metrics.json"), func(w io.Writer) error { return json.NewEncoder(w).Encode(r) }))
}

func examples(n int) string {
	if n == 1 {
		return "one example"
	}
	return fmt.Sprint(n, " examples")
}

func fewShotPlots(headline []eval.FewShotFigure) webpage.Plots {
	fewest, lowest := headline[0].Shots, 1.0
	roc := webpage.Plot{Name: "roc", Title: "ROC from " + examples(fewest), X: webpage.Axis{Label: "false positive rate"}, Y: webpage.Axis{Label: "true positive rate"}}
	growth := webpage.Plot{Name: "auroc-by-examples", Title: "AUROC by the number of examples", X: webpage.Axis{Label: "examples"}}
	for _, f := range headline {
		if f.Shots == fewest {
			curve := eval.Curve{{}}
			for i, y := range f.ROC {
				curve = append(curve, eval.Point{X: float64(i) / float64(len(f.ROC)-1), Y: y})
			}
			roc.Series, growth.Series = append(roc.Series, webpage.Series{Name: f.Method, Points: curve}), append(growth.Series, webpage.Series{Name: f.Method, Style: webpage.LineAndDots})
		}
		last := &growth.Series[len(growth.Series)-1]
		last.Points = append(last.Points, eval.Point{X: float64(f.Shots), Y: f.AUROC})
		growth.X.Max, lowest = max(growth.X.Max, float64(f.Shots+1)), min(lowest, f.AUROC)
	}
	roc.Series = append(roc.Series, webpage.Series{Points: eval.Curve{{}, {X: 1, Y: 1}}, Style: webpage.Faint})
	growth.Y = webpage.Axis{Label: "AUROC", Min: max(float64(int(lowest*10-0.2))/10, 0), Max: 1}
	return webpage.Plots{roc, growth}
}

func fewShotTable(figures []eval.FewShotFigure, whole bool) webpage.Table {
	t := webpage.Table{Columns: []string{"method", "examples", "AUROC", "AP", "lead"}}
	if whole {
		t.Columns = slices.Insert(t.Columns, 2, "score", "distractors")
	}
	for _, f := range figures {
		var lead *eval.Difference
		if f.Method != figures[0].Method {
			lead = &eval.Difference{Gain: f.Lead, Low: f.Lead - f.LeadMargin, High: f.Lead + f.LeadMargin}
		}
		row := []webpage.Cell{webpage.Text(f.Method), webpage.Count(f.Shots), webpage.Number(f.AUROC, &eval.Interval{Low: f.AUROC - f.Margin, High: min(f.AUROC+f.Margin, 1)}), webpage.Number(f.AP, nil), webpage.Gain(lead)}
		if whole {
			row = slices.Insert(row, 2, webpage.Text(map[bool]string{true: "normalised", false: "raw"}[f.Normalised]), webpage.Text(string(f.Distractors)))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
