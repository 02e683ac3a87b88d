package pictures

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/webpage"
)

// Machine writes the learning curves under a subtitle, and the filters of a machine of pixels.
func Machine(m *dbm.Model, subtitle, dir string) error {
	const mostFilters = 200
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if filters := m.Filters(); len(filters) > 0 {
		if err := drawGrid(filepath.Join(dir, "filters.png"), gridRow{"What units of the first hidden layer look for", filters[:min(len(filters), mostFilters)]}); err != nil {
			return err
		}
	}
	errors := webpage.Plot{Name: "reconstruction", Title: "Reconstruction error", Note: "It shows that learning goes on, but is no measure of the likelihood."}
	gaps := webpage.Plot{Name: "energy-gap", Title: "Energy of the chains less that of the data", Note: "A gap that grows means that the chains no longer mix: lower the rate, or temper."}
	curves := m.Curves()
	for i, e := range curves {
		if i == 0 || e.Layer != curves[i-1].Layer {
			name := fmt.Sprint("pretraining layer ", e.Layer)
			if e.Layer == 0 {
				name = "whole machine"
			}
			errors.Series = append(errors.Series, webpage.Series{Name: name, Style: webpage.LineAndDots})
			gaps.Series = append(gaps.Series, webpage.Series{Name: name})
		}
		extend(&errors, float64(i+1), e.Error)
		extend(&gaps, float64(i+1), e.Gap)
	}
	page := webpage.Page{Title: "Learning curves", Subtitle: subtitle, Sections: []webpage.Section{{Title: "By epoch", Blocks: []webpage.Block{webpage.Plots{errors, gaps}}}}}
	return page.Write(dir)
}

// extend adds a point to a plot's last series, and widens the axes to hold it.
func extend(p *webpage.Plot, epoch, y float64) {
	last := &p.Series[len(p.Series)-1]
	last.Points = append(last.Points, eval.Point{X: epoch, Y: y})
	p.X = webpage.Axis{Label: "epoch", Max: math.Ceil(epoch * 1.02)}
	p.Y.Min, p.Y.Max = min(p.Y.Min, 1.1*y), max(p.Y.Max, 1.1*y)
}

// Samples writes a machine's vectors as pictures, under a title.
func Samples(path, title string, m *dbm.Model, vectors [][]float32) error {
	row := gridRow{title: title}
	for _, v := range vectors {
		row.pictures = append(row.pictures, m.Draw(v))
	}
	return drawGrid(path, row)
}

// Completions writes each half picture above its completion and the whole.
func Completions(path string, completions []dbm.Completion) error {
	const inRow = 20
	var rows []gridRow
	for i, c := range completions {
		if i%inRow == 0 {
			rows = append(rows, gridRow{title: "Given"}, gridRow{title: "Completed"}, gridRow{title: "Whole"})
		}
		three := rows[len(rows)-3:]
		three[0].pictures, three[1].pictures, three[2].pictures = append(three[0].pictures, c.Half), append(three[1].pictures, c.Completed), append(three[2].pictures, c.Whole)
	}
	return drawGrid(path, rows...)
}
