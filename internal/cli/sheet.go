package cli

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/hierdet/hdet/detector"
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

// drawModel writes the tree with each group's templates, and a sheet for each group.
func (a *app) drawModel(m *detector.Model, dir string) error {
	treePath := filepath.Join(dir, "tree.png")
	if err := a.checkFree(treePath); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	tree, err := newSheet()
	if err != nil {
		return err
	}
	boxes := map[string]int{}
	for i, name := range m.Classes() {
		boxes[name] = m.Counts()[i]
	}
	const trunk = sheetMargin + 6
	tree.indent += 28
	tree.text(textfile.Count(len(boxes), "class") + " with their training boxes, and the templates that each group shares")
	top := tree.at.Y
	for g, group := range m.Groups() {
		title := []string{fmt.Sprintf("Group %d:", g+1)}
		for _, name := range group {
			title = append(title, fmt.Sprintf("%s (%d),", name, boxes[name]))
		}
		title[len(group)] = strings.TrimSuffix(title[len(group)], ",")
		tree.at.Y += sheetMargin / 2
		twig := tree.at.Y + sheetLine/2
		tree.rule(image.Rect(trunk, top, trunk+2, twig))
		tree.rule(image.Rect(trunk, twig-2, tree.indent-6, twig))
		tree.text(title...)

		detail, err := newSheet()
		if err != nil {
			return err
		}
		detail.text(title...)
		detail.text("A row for each view: the scanned template, then its finer weights and parts")
		for _, view := range m.Templates(g) {
			tree.picture(view[0])
			for _, p := range view {
				detail.picture(p)
			}
			detail.newRow()
		}
		tree.newRow()
		if err := detail.save(filepath.Join(dir, fmt.Sprintf("group-%d.png", g+1))); err != nil {
			return err
		}
	}
	return tree.save(treePath)
}
