package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/modelfile"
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
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("name one model")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return a.inspect(modelIn(args[0]), out) },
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
	Boxes     []int      `json:"boxes"`
	Threshold float64    `json:"threshold"`
}

func (a *app) inspect(path, out string) error {
	file, err := modelfile.Read(path)
	if err != nil {
		return err
	}
	m, err := detector.Load(path)
	if err != nil {
		return err
	}
	if out != "" {
		if err := a.drawModel(m, out); err != nil {
			return err
		}
	}
	if a.json {
		return writeJSON(a.stdout, inspectSummary{file.Kind, file.Version, m.Classes(), m.Groups(), m.Counts(), m.Threshold()})
	}
	return a.print(fmt.Sprintf("%s: %s, format version %d, suggested threshold %.2f\n%s",
		textfile.Printable(path), file.Kind, file.Version, m.Threshold(), drawTree(m.Groups(), m.Classes(), m.Counts())))
}
