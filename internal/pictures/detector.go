package pictures

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/textfile"
)

// TreeFile is the picture of a model's tree, in the folder that the model is drawn into.
const TreeFile = "tree.png"

// Detector writes the tree with each group's templates, and a sheet for each group.
func Detector(m *detector.Model, dir string) error {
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
	shown, rows := "the templates that each group shares", "A row for each view: the scanned template, then its finer weights and parts"
	if m.Features() != "hog" {
		shown, rows = "where in its box each one's best cells lie", "A row for each class: the brighter a place in its box, the more the cells there look like the class"
	}
	tree.text(textfile.Count(len(boxes), "class") + " with their training boxes, and " + shown)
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
		detail.text(rows)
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
	return tree.save(filepath.Join(dir, TreeFile))
}
