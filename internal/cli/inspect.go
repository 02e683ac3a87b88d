package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).inspectCommand) }

func (a *app) inspectCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Print a model's classes and their tree",
		Long:    "Check a model, and print its classes and their tree. FILE may be a run folder.\nThe output of --json can be edited and given to `hdet train --tree`.",
		Example: "  hdet inspect run/model.hdet --out pictures",
		Args:    oneArgument("one model"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.inspect(modelIn(args[0]), out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "also draw the tree, the templates and the parts into `DIR`")
	return cmd
}

// inspectSummary is the JSON of `hdet inspect`.
type inspectSummary struct {
	Kind      string     `json:"kind"`
	Version   int        `json:"version"`
	Classes   []string   `json:"classes"`
	Groups    [][]string `json:"groups"`
	Boxes     []int      `json:"boxes,omitempty"`
	Threshold float64    `json:"threshold,omitempty"`
}

// inspection is what only a kind's own reader can tell of a file.
type inspection struct {
	about     string
	boxes     []int
	threshold float64
}

// inspectors has, for each kind of file, what checks one and draws it into out, if given.
var inspectors = map[string]func(a *app, path, out string) (inspection, error){"detector": inspectDetector}

func inspectDetector(a *app, path, out string) (inspection, error) {
	m, err := detector.Load(path)
	if err != nil {
		return inspection{}, err
	}
	if out != "" {
		err = a.drawTreeInto(out, func() error { return pictures.Detector(m, out) })
	}
	return inspection{fmt.Sprintf("suggested threshold %.2f", m.Threshold()), m.Counts(), m.Threshold()}, err
}

// drawTreeInto calls draw, unless that would replace the picture of a tree in dir.
func (a *app) drawTreeInto(dir string, draw func() error) error {
	if err := a.checkFree(filepath.Join(dir, pictures.TreeFile)); err != nil {
		return err
	}
	return draw()
}

func (a *app) inspect(path, out string) error {
	file, err := modelfile.Read(path)
	if err != nil {
		return err
	}
	inspector := inspectors[file.Kind]
	if inspector == nil {
		return fmt.Errorf("%s: cannot inspect a file of the kind %q", path, file.Kind)
	}
	found, err := inspector(a, path, out)
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, inspectSummary{file.Kind, file.Version, append([]string{}, file.Classes...), append([][]string{}, file.Groups...), found.boxes, found.threshold})
	}
	text := textfile.Printable(fmt.Sprintf("%s: %s, format version %d, %s", path, file.Kind, file.Version, found.about)) + "\n"
	if len(file.Classes) > 0 {
		text += drawTree(file.Groups, file.Classes, found.boxes)
	}
	return a.print(text)
}
