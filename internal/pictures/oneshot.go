package pictures

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/oneshot"
)

// OneShot writes the tree. For a model of pixels it also draws the classes and the topics.
func OneShot(ctx context.Context, m *oneshot.Model, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	tree, err := newSheet()
	if err != nil {
		return err
	}
	portraits, err := m.Portraits(ctx)
	if err != nil {
		return err
	}
	names := m.Classes()
	for g, classes := range m.Groups() {
		for i := 0; i < len(classes) && len(portraits) > 0; i++ {
			tree.picture(portraits[slices.Index(names, classes[i])])
		}
		tree.text(append([]string{fmt.Sprintf("Group %d:", g+1)}, strings.Split(strings.Join(classes, ",\x00"), "\x00")...)...)
	}
	topics, err := m.Topics(ctx)
	if err == nil && len(topics) > 0 {
		err = drawGrid(filepath.Join(dir, "topics.png"), gridRow{"The picture that each topic favours, the largest topic first", topics})
	}
	return cmp.Or(err, tree.save(filepath.Join(dir, TreeFile)))
}

// Generated writes the items that a model has drawn. about describes their group.
func Generated(out string, m *oneshot.Model, made []*oneshot.Generated, about string) error {
	var rows []gridRow
	add := func(title string, items [][]float32) {
		rows = append(rows, gridRow{title: title})
		for _, v := range items {
			rows[len(rows)-1].pictures = append(rows[len(rows)-1].pictures, m.Draw(v))
		}
	}
	for c, class := range made {
		if class.Examples == nil {
			add(fmt.Sprintf("New class %d, in %s", c+1, about), class.Items)
			continue
		}
		add("Examples", class.Examples)
		add("More of their class, in "+about, class.Items)
	}
	return drawGrid(out, rows...)
}
