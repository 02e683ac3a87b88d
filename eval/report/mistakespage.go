package report

import (
	"context"
	_ "embed"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/webpage"
)

var (
	//go:embed mistakes.html
	mistakesMarkup string
	//go:embed mistakes.css
	mistakesStyle string
	//go:embed mistakes.js
	mistakesScript string
)

// writeMistakes saves mistakes.csv and the photos, and returns the part of the page that shows them.
func (e *Evaluation) writeMistakes(ctx context.Context, dir string) (webpage.Block, error) {
	runs, err := e.mistakes()
	if err != nil {
		return nil, err
	}
	if err := webpage.SaveWith(filepath.Join(dir, "mistakes.csv"), e.mistakesTable(runs).WriteCSV); err != nil {
		return nil, err
	}
	photos, err := e.writePhotos(ctx, dir, runs)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(struct {
		Runs    []runMistakes    `json:"runs"`
		Photos  []*photo         `json:"photos"`
		Kinds   []eval.ErrorKind `json:"kinds"`
		Classes []string         `json:"classes"`
	}{runs, photos, eval.ErrorKinds(), slices.Sorted(slices.Values(e.set.Classes))})
	return webpage.Widget{Markup: mistakesMarkup, Style: mistakesStyle, Script: mistakesScript, Data: data}, err
}

// mistakesTable lists each run's mistakes at its threshold.
func (e *Evaluation) mistakesTable(runs []runMistakes) webpage.Table {
	t := webpage.Table{Columns: []string{"image", "run", "kind", "class", "score", "labelled", "x", "y", "width", "height", "suspicion"}}
	for i, run := range runs {
		for _, m := range run.Mistakes {
			if !m.madeAt(i, run.Threshold) {
				continue
			}
			row := []webpage.Cell{
				webpage.Text(e.set.Items[m.Photo].Name), webpage.Text(run.Name), webpage.Text(string(m.Kind)), webpage.Text(m.Class), optional(m.Scores[i], nil), webpage.Text(m.Label),
			}
			for _, v := range append(m.Box[:], m.Suspicion) {
				row = append(row, webpage.Number(v, nil))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}
