// Package pictures draws what the commands show: detections, contact sheets, and what
// models have learned. It replaces files without asking, so callers check first.
package pictures

import (
	"image"
	"image/color"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

const (
	sheetWidth, sheetMargin = 1200, 16
	sheetLine               = 22
)

// A sheet lays out text and pictures from left to right, in rows.
type sheet struct {
	face      font.Face
	at        image.Point
	indent    int
	rowHeight int
	width     int
	paints    []func(*image.RGBA)
}

func newSheet() (*sheet, error) {
	regular, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(regular, &opentype.FaceOptions{Size: 15, DPI: 72})
	return &sheet{face: face, at: image.Pt(sheetMargin, sheetMargin), indent: sheetMargin}, err
}

func (s *sheet) newRow() {
	s.at, s.rowHeight = image.Pt(s.indent, s.at.Y+s.rowHeight), 0
}

// claim returns the next free place of a size.
func (s *sheet) claim(width, height int) image.Point {
	if s.at.X > s.indent && s.at.X+width > sheetWidth {
		s.newRow()
	}
	at := s.at
	s.at.X, s.rowHeight = s.at.X+width, max(s.rowHeight, height)
	s.width = max(s.width, s.at.X)
	return at
}

func (s *sheet) text(phrases ...string) {
	for _, phrase := range phrases {
		phrase = textfile.Printable(phrase) + " "
		at := s.claim(font.MeasureString(s.face, phrase).Ceil(), sheetLine)
		s.paints = append(s.paints, func(m *image.RGBA) {
			(&font.Drawer{Dst: m, Src: image.Black, Face: s.face, Dot: fixed.P(at.X, at.Y+15)}).DrawString(phrase)
		})
	}
	s.newRow()
}

func (s *sheet) picture(p *imaging.Image) {
	at := s.claim(p.Width+sheetMargin/2, p.Height+sheetMargin/2)
	s.paints = append(s.paints, func(m *image.RGBA) {
		draw.Draw(m, image.Rect(0, 0, p.Width, p.Height).Add(at), p.ToImage(), image.Point{}, draw.Src)
	})
}

func (s *sheet) rule(r image.Rectangle) {
	s.paints = append(s.paints, func(m *image.RGBA) { draw.Draw(m, r, image.NewUniform(color.Gray{120}), image.Point{}, draw.Src) })
}

func (s *sheet) save(path string) error {
	s.newRow()
	m := image.NewRGBA(image.Rect(0, 0, s.width+sheetMargin, s.at.Y+sheetMargin))
	draw.Draw(m, m.Bounds(), image.White, image.Point{}, draw.Src)
	for _, paint := range s.paints {
		paint(m)
	}
	return imaging.FromImage(m).Save(path)
}

// A gridRow is a titled run of small pictures.
type gridRow struct {
	title    string
	pictures []*imaging.Image
}

// drawGrid writes a sheet of small pictures, enlarged so that they can be seen.
func drawGrid(path string, rows ...gridRow) error {
	const side = 50
	s, err := newSheet()
	if err != nil {
		return err
	}
	for _, row := range rows {
		s.text(row.title)
		for _, p := range row.pictures {
			if p.Width < side {
				p = imaging.Resize(p, side, side*p.Height/p.Width)
			}
			s.picture(p)
		}
		s.newRow()
	}
	return s.save(path)
}
