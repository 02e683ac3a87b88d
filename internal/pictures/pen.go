package pictures

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// Pen gives each class of a model its colour.
type Pen map[string]color.RGBA

// NewPen returns the pen of a model.
func NewPen(model *detector.Model) Pen {
	p := Pen{}
	for i, name := range model.Classes() {
		p[name] = imaging.Colour(i)
	}
	return p
}

func caption(class string, score float64) string {
	return fmt.Sprintf("%s %.2f", textfile.Printable(class), score)
}

// Draw returns a copy of a picture with its detections.
func (p Pen) Draw(m *imaging.Image, found []detector.Detection) (*imaging.Image, error) {
	var marks []imaging.Mark
	for _, d := range found {
		marks = append(marks, imaging.Mark{Box: d.Box, Text: caption(d.Class, d.Score), Colour: p[d.Class]})
	}
	for _, d := range found {
		for _, part := range d.Parts {
			marks = append(marks, imaging.Mark{Box: part, Colour: p[d.Class], Thin: true})
		}
	}
	return m.Draw(marks)
}

// Save writes a picture with its detections.
func (p Pen) Save(file string, m *imaging.Image, found []detector.Detection) error {
	drawn, err := p.Draw(m, found)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return drawn.Save(file)
}
