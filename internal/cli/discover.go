package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/similarity"
)

func init() { register((*app).discoverCommand) }

type discoverFlags struct {
	indexFlags
	index, sortInto string
	copies          bool
}

func (a *app) discoverCommand() *cobra.Command {
	var f discoverFlags
	cmd := &cobra.Command{
		Use:     "discover [--background DIR] (ITEM|DIR... | --index INDEX)",
		Short:   "Sort unlabelled items into categories",
		Long:    "Find the categories among some items, or among those of an index. Their number is inferred.\nWith --background, an item may also go into one of its classes.",
		Example: "  hdet discover photos --descriptor dinov2 --sort-into sorted\n  hdet discover --background labelled-photos new-photos --out sorted.png",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(f.check(args), f.runner.check(cmd.Flags())); err != nil {
				return err
			}
			return a.discover(cmd.Context(), args, &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.background, "background", "", "a `DIR` with a folder for each known class")
	flags.StringVar(&f.index, "index", "", "sort the items of this `INDEX`")
	flags.StringVar(&f.out, "out", "", "also draw the classes into the picture or folder `PATH`")
	flags.StringVar(&f.sortInto, "sort-into", "", "also make a folder for each category in the new `DIR`, with links to its items")
	flags.BoolVar(&f.copies, "copy", false, "put copies there in place of links")
	networkDescriptorFlag(flags, &f.descriptor)
	f.runner.registerWithFolder(flags)
	return cmd
}

func (f *discoverFlags) check(paths []string) error {
	switch {
	case (len(paths) == 0) == (f.index == ""):
		return usagef("name the items to sort, or else an index with --index")
	case f.copies && f.sortInto == "":
		return usagef("--copy needs --sort-into")
	case f.sortInto != "":
		return checkSortFolder(f.sortInto, paths)
	}
	return nil
}

// itemList is the JSON of the commands that say something of each item.
type itemList[T any] struct {
	Items []T `json:"items"`
}

func (a *app) discover(ctx context.Context, paths []string, f *discoverFlags) error {
	sheet, err := a.prepareSheet(f.out, "discovered.png")
	if err != nil {
		return err
	}
	var found *similarity.Discovery
	if err := a.onSharedRunner(ctx, &f.runner, append([]string{"discover", f.index}, paths...), func(ctx context.Context) (err error) {
		found, err = a.findCategories(ctx, paths, f)
		return err
	}); err != nil {
		return err
	}
	shelves := shelveByCategory(found.Items)
	if err := a.writeCategories(ctx, f, sheet, shelves, found.Items); err != nil {
		return err
	}
	if f.index == "" {
		a.adviseNetwork(f.descriptor, found.Descriptor, "")
	}
	if !found.Structure {
		a.report.warn(fmt.Sprintf("found no structure: %s fell into %s, no more clearly than by chance",
			textfile.Count(len(found.Items), "item"), textfile.Count(len(shelves), "group")))
	}
	if f.sortInto != "" {
		a.report.note(fmt.Sprintf("made %s in %s", textfile.Count(len(shelves), "folder"), f.sortInto))
	}
	if a.json {
		return writeJSON(a.stdout, found)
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

func (a *app) findCategories(ctx context.Context, paths []string, f *discoverFlags) (*similarity.Discovery, error) {
	meter := a.report.startMeter()
	defer meter.stop()
	options := a.similarityOptions(f.descriptor, meter)
	if f.index != "" {
		x, err := similarity.LoadWithoutBoxes(f.index)
		if err != nil {
			return nil, err
		}
		if f.descriptor != "" && f.descriptor != x.Descriptor() {
			return nil, usagef("%s describes its items by %s; leave out --descriptor", f.index, x.Descriptor())
		}
		if f.sortInto != "" {
			if err := checkOutside(f.sortInto, x.Root()); err != nil {
				return nil, err
			}
		}
		if f.background == "" {
			return x.Discover(ctx, options)
		}
		paths, options.Descriptor = x.Paths(), x.Descriptor()
	}
	if err := a.prepareDescriptors(ctx, options.Descriptor); err != nil {
		return nil, err
	}
	list, err := a.findItems(ctx, paths)
	if err != nil {
		return nil, err
	}
	if f.background == "" {
		return similarity.Discover(ctx, list, options)
	}
	background, err := a.openExamples(ctx, exampleFlags{name: f.background, prefer: "train"})
	if err != nil {
		return nil, err
	}
	d, err := similarity.NewDiscoverer(ctx, background, options)
	if err != nil {
		return nil, err
	}
	found, err := d.Discover(ctx, list, options)
	return &similarity.Discovery{Items: found, Structure: tellsApart(found), Descriptor: d.Descriptor()}, err
}

// tellsApart reports whether some item is of a known class, or new classes hold neither all items nor one each.
func tellsApart(found []similarity.Assignment) bool {
	groups := len(shelveByCategory(found))
	return groups > 1 && groups < len(found) || slices.ContainsFunc(found, func(item similarity.Assignment) bool { return !item.Novel })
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
		digits := rank[x.Novel] * (len(x.Category) - len(y.Category)) // "new 9" comes before "new 10"
		return cmp.Or(rank[x.Novel]-rank[y.Novel], len(paths[y.Category])-len(paths[x.Category]), digits, cmp.Compare(x.Category, y.Category))
	})
	for _, first := range firsts {
		shelves = append(shelves, shelf{title: fmt.Sprintf("%s (%d)", first.Category, len(paths[first.Category])), paths: paths[first.Category]})
	}
	return shelves
}

// writeCategories draws the sheet and sorts the items into folders, as far as either was asked for.
func (a *app) writeCategories(ctx context.Context, f *discoverFlags, sheet string, shelves []shelf, found []similarity.Assignment) error {
	draw := func() error {
		const mostDrawn = 100
		if sheet == "" {
			return nil
		}
		return a.drawShelves(ctx, sheet, shelves[:min(len(shelves), mostDrawn)])
	}
	if f.sortInto == "" {
		return draw()
	}
	// If either fails neither appears, so that the command can be repeated.
	return atomicfile.WriteFolder(f.sortInto, func(staged string) error {
		if err := a.sortInto(ctx, staged, found, f.copies); err != nil {
			return err
		}
		return draw()
	})
}
