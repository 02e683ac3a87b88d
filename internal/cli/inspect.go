package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/borrowing"
	"github.com/hierdet/hdet/internal/inside"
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
		Long:    "Check a model, and print its classes, their tree and what each borrows. FILE may be a run folder, or everyday.\nThe output of --json can be edited and given to `hdet train --tree`.",
		Example: "  hdet inspect run/model.hdet --out pictures",
		Args:    oneArgument("one model"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.inspect(modelIn(args[0]), out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "also draw the tree, the templates and the parts into `DIR`")
	return cmd
}

// inspectSummary is the JSON of `hdet inspect`.
type inspectSummary struct {
	Kind      string            `json:"kind"`
	Version   int               `json:"version"`
	Classes   []string          `json:"classes"`
	Groups    [][]string        `json:"groups"`
	Boxes     []int             `json:"boxes,omitempty"`
	Threshold float64           `json:"threshold,omitempty"`
	Features  string            `json:"features,omitempty"`
	Borrows   []borrowing.Class `json:"borrows,omitempty"`
}

// inspection is what only a kind's own reader can tell of a file.
type inspection struct {
	about     string
	boxes     []int
	threshold float64
	features  string
	borrows   []borrowing.Class
}

// inspectors has, for each kind of file, what checks one and draws it into out, if given.
var inspectors = map[string]func(a *app, path, out string) (inspection, error){"detector": inspectDetector}

func inspectDetector(a *app, path, out string) (inspection, error) {
	m, err := readModel(path)
	if err != nil {
		return inspection{}, err
	}
	if out != "" {
		err = a.drawInto(out, pictures.TreeFile, func(staged string) error { return pictures.Detector(m, staged) })
	}
	about := fmt.Sprintf("suggested threshold %.2f", m.Threshold())
	if m.Features() != "hog" {
		about = "on " + m.Features() + ", " + about
	}
	return inspection{about: about, boxes: m.Counts(), threshold: m.Threshold(), features: m.Features(), borrows: m.Content(inside.Pass{}).Borrowings()}, err
}

// fileOf reads a stored file, or lays out the built-in model that a name stands for.
func fileOf(path string) (*modelfile.File, error) {
	if !isEveryday(path) {
		return modelfile.Read(path)
	}
	m, err := readModel(path)
	if err != nil {
		return nil, err
	}
	return m.Content(inside.Pass{}).File()
}

func (a *app) inspect(path, out string) error {
	file, err := fileOf(path)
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
		return writeJSON(a.stdout, inspectSummary{
			file.Kind, file.Version, append([]string{}, file.Classes...), append([][]string{}, file.Groups...),
			found.boxes, found.threshold, found.features, found.borrows,
		})
	}
	text := textfile.Printable(fmt.Sprintf("%s: %s, format version %d, %s", path, file.Kind, file.Version, found.about)) + "\n"
	if len(file.Classes) > 0 {
		text += drawTree(file.Groups, file.Classes, found.boxes)
	}
	return a.print(text + describeBorrowing(found.borrows))
}

func describeBorrowing(classes []borrowing.Class) (text string) {
	for _, c := range classes {
		if phrase := c.String(); phrase != "" {
			text += textfile.Printable(c.Name+" "+phrase) + "\n"
		}
	}
	return text
}
