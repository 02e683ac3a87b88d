package pictures

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
)

// Run is what a model found in each scene, and the least score to show.
type Run struct {
	Found     [][]eval.Detection
	Threshold float64
}

// Comparison draws the first test scenes, four to a sheet: without the tree
// in the upper row and with it in the lower.
func Comparison(dir string, test *dataset.Dataset, tree, none Run) error {
	const sheets, columns, gap = 3, 4, 4
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for n := range min(sheets, len(test.Items)/columns) {
		step := image.Pt(test.Items[0].Width+gap, test.Items[0].Height+gap)
		const heading = 24
		sheet := image.NewRGBA(image.Rect(0, 0, columns*step.X-gap, 2*(step.Y+heading)-gap))
		var headings []imaging.Mark
		for row, r := range []Run{none, tree} {
			top := row*(step.Y+heading) + heading
			for column := range columns {
				panel, err := r.draw(test, n*columns+column)
				if err != nil {
					return err
				}
				draw.Draw(sheet, sheet.Rect.Add(image.Pt(column*step.X, top)), panel.ToImage(), image.Point{}, draw.Src)
			}
			headings = append(headings, imaging.Mark{
				Box:    imaging.Box{Y: float64(top), W: float64(sheet.Rect.Dx()), H: float64(step.Y - gap)},
				Text:   []string{"Without the tree", "With the tree"}[row] + ", on synthetic scenes. Green: found. Red: wrong. Yellow: missed.",
				Colour: color.RGBA{R: 255, G: 255, B: 255, A: 255},
			})
		}
		drawn, err := imaging.FromImage(sheet).Draw(headings)
		if err != nil {
			return err
		}
		if err := drawn.Save(filepath.Join(dir, fmt.Sprintf("compare-%d.png", n+1))); err != nil {
			return err
		}
	}
	return nil
}

// draw returns a test scene with what the model finds at its suggested threshold.
func (r Run) draw(test *dataset.Dataset, i int) (*imaging.Image, error) {
	green, red, yellow := color.RGBA{60, 230, 90, 255}, color.RGBA{230, 30, 40, 255}, color.RGBA{255, 215, 0, 255}
	m, err := test.Items[i].Load()
	if err != nil {
		return nil, err
	}
	missed := slices.Clone(test.Items[i].Objects)
	var marks []imaging.Mark
	for _, d := range r.Found[i] {
		if d.Score < r.Threshold {
			continue
		}
		mark := imaging.Mark{Box: d.Box, Text: caption(d.Class, d.Score), Colour: red}
		if hit := slices.IndexFunc(missed, func(o dataset.Object) bool {
			return test.Classes[o.Class] == d.Class && o.Box.IoU(d.Box) >= 0.5
		}); hit >= 0 {
			mark.Colour, missed = green, slices.Delete(missed, hit, hit+1)
		}
		marks = append(marks, mark)
	}
	for _, o := range missed {
		marks = append(marks, imaging.Mark{Box: o.Box, Text: test.Classes[o.Class], Colour: yellow})
	}
	return m.Draw(marks)
}
