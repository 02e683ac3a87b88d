package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/similarity"
)

func init() { register((*app).discoverCommand) }

func (a *app) discoverCommand() *cobra.Command {
	var f indexFlags
	cmd := &cobra.Command{
		Use:     "discover --background DIR ITEM|DIR...",
		Short:   "Sort unlabelled items into known classes and new ones",
		Long:    "Put each item into one of the background's classes, or into a new one. The number of new\nclasses is inferred.",
		Example: "  hdet discover --background labelled-photos new-photos --out sorted.png",
		Args:    someArguments("the items to sort"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.discover(cmd.Context(), args, &f) },
	}
	cmd.Flags().StringVar(&f.background, "background", "", "a `DIR` with a folder for each known class")
	cmd.Flags().StringVar(&f.out, "out", "", "also draw the classes into the picture or folder `PATH`")
	descriptorFlag(cmd.Flags(), &f.descriptor)
	return cmd
}

// itemList is the JSON of the commands that say something of each item.
type itemList[T any] struct {
	Items []T `json:"items"`
}

func (a *app) discover(ctx context.Context, paths []string, f *indexFlags) error {
	if f.background == "" {
		return usagef("name the known classes with --background")
	}
	sheet, err := a.prepareSheet(f.out, "discovered.png")
	if err != nil {
		return err
	}
	list, err := a.findItems(ctx, paths)
	if err != nil {
		return err
	}
	background, err := a.openExamples(ctx, exampleFlags{name: f.background, prefer: "train"})
	if err != nil {
		return err
	}
	meter := a.report.startMeter()
	defer meter.stop()
	options := a.similarityOptions(f.descriptor, meter)
	d, err := similarity.NewDiscoverer(ctx, background, options)
	if err != nil {
		return err
	}
	found, err := d.Discover(ctx, list, options)
	if meter.stop(); err != nil {
		return err
	}
	shelves := shelveByCategory(found)
	if sheet != "" {
		if err := a.drawShelves(ctx, sheet, shelves); err != nil {
			return err
		}
	}
	if a.json {
		return writeJSON(a.stdout, itemList[similarity.Assignment]{found})
	}
	var out strings.Builder
	for _, s := range shelves {
		fmt.Fprintln(&out, textfile.Printable(s.title))
		for _, path := range s.paths {
			fmt.Fprintln(&out, " ", textfile.Printable(path))
		}
	}
	return a.print(out.String())
}

// shelveByCategory puts the known classes first, and the larger before the smaller.
func shelveByCategory(found []similarity.Assignment) (shelves []shelf) {
	paths := map[string][]string{}
	var firsts []similarity.Assignment
	for _, item := range found {
		if paths[item.Category] == nil {
			firsts = append(firsts, item)
		}
		paths[item.Category] = append(paths[item.Category], item.Path)
	}
	slices.SortFunc(firsts, func(x, y similarity.Assignment) int {
		rank := map[bool]int{true: 1}
		return cmp.Or(rank[x.Novel]-rank[y.Novel], len(paths[y.Category])-len(paths[x.Category]), cmp.Compare(x.Category, y.Category))
	})
	for _, first := range firsts {
		shelves = append(shelves, shelf{fmt.Sprintf("%s (%d)", first.Category, len(paths[first.Category])), paths[first.Category]})
	}
	return shelves
}
