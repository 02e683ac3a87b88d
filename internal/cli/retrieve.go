package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/similarity"
)

func init() { register((*app).retrieveCommand) }

type retrieveFlags struct {
	index, out string
	top        int
	method     oneOf
	boxes      boxList
	not        []string
}

func (a *app) retrieveCommand() *cobra.Command {
	f := retrieveFlags{method: newOneOf(string(similarity.NormalGamma), string(similarity.Nearest))}
	cmd := &cobra.Command{
		Use:   "retrieve --index INDEX QUERY...",
		Short: "Find the items that are of a query's class",
		Long: "Rank an index by one query, or by several examples of one class. FILE.npy#7 names a row of an array.\n" +
			"With --box, find that kind of object wherever it lies; the index must have --descriptor dinov2.",
		Example: "  hdet retrieve --index photos.index cow.jpg --out cows.png\n  hdet retrieve --index photos.index desk.jpg --box 120,80,60,90 --not vase.jpg",
		Args:    someArguments("at least one query"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.retrieve(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.index, "index", "", "the `INDEX` that hdet index wrote")
	flags.Var(&f.boxes, "box", "search for what lies in this box of the query, in pixels; repeat it for one query, or give one for each")
	flags.StringArrayVar(&f.not, "not", nil, "a counter-example: an `ITEM`, or a folder of them; repeat it for more")
	flags.IntVar(&f.top, "top", 10, "list the best `K`")
	flags.Var(&f.method, "method", "how to rank")
	flags.StringVar(&f.out, "out", "", "also draw the results of both methods into the picture or folder `PATH`")
	return cmd
}

func (a *app) retrieve(ctx context.Context, paths []string, f *retrieveFlags) error {
	switch {
	case f.index == "":
		return usagef("name an index with --index; `hdet index` writes one")
	case f.top < 1:
		return usagef("--top must be 1 or more")
	}
	sheet, err := a.prepareSheet(f.out, "retrieved.png")
	if err != nil {
		return err
	}
	load := similarity.LoadWithoutBoxes
	if len(f.boxes) > 0 {
		load = similarity.Load
	}
	x, err := load(f.index)
	if err != nil {
		return err
	}
	query, err := a.readQuery(ctx, paths, f)
	if err != nil {
		return err
	}
	if err := a.prepareDescriptors(ctx, x.Descriptor()); err != nil {
		return err
	}
	options := similarity.RetrieveOptions{Top: f.top, Method: similarity.Method(f.method.value), Jobs: a.jobs}
	found, err := x.Search(ctx, query, options)
	if errors.Is(err, similarity.ErrQuery) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	for _, warning := range found.Warnings {
		a.report.warn(warning)
	}
	if len(found.Matches) > 0 && !exists(x.Root()) && !exists(filepath.Dir(found.Matches[0].Path)) {
		gone := fmt.Sprintf("the items of %s are no longer in %s; if they have moved, run `hdet index NEW-FOLDER --out %s`", f.index, x.Root(), f.index)
		if sheet != "" {
			return errors.New(gone)
		}
		a.report.warn(gone)
	}
	if sheet != "" {
		if err := a.drawRetrieval(ctx, sheet, x, query, options); err != nil {
			return err
		}
	}
	if a.json {
		return writeJSON(a.stdout, found)
	}
	if len(found.Group) > 0 {
		a.report.note("the query's class joins the group of " + someOf(found.Group))
	}
	var out strings.Builder
	for _, m := range found.Matches {
		fmt.Fprintf(&out, "%8.3f  %s", m.Score, textfile.Printable(m.Path))
		if m.Box != nil {
			fmt.Fprintf(&out, "  %s", &boxList{*m.Box})
		}
		out.WriteString("\n")
	}
	return a.print(out.String())
}

func (a *app) readQuery(ctx context.Context, paths []string, f *retrieveFlags) (query similarity.Query, _ error) {
	wanted, err := a.findItems(ctx, paths)
	if err != nil {
		return query, err
	}
	if len(wanted) == 1 && len(f.boxes) > 1 {
		wanted = slices.Repeat(wanted, len(f.boxes))
	}
	if len(f.boxes) > 0 && len(f.boxes) != len(wanted) {
		return query, usagef("give one --box for each of the %d queries, in their order", len(wanted))
	}
	for i, item := range wanted {
		if query.Examples = append(query.Examples, similarity.Example{Item: item}); len(f.boxes) > 0 {
			query.Examples[i].Box = f.boxes[i]
		}
	}
	unwanted, err := a.findItems(ctx, f.not)
	for _, item := range unwanted {
		query.Not = append(query.Not, similarity.Example{Item: item})
	}
	return query, err
}

func shelveExamples(title string, examples []similarity.Example) shelf {
	s := shelf{title: title}
	for _, e := range examples {
		s.paths, s.boxes = append(s.paths, e.Item.Where()), append(s.boxes, e.Box)
	}
	return s
}

func (a *app) drawRetrieval(ctx context.Context, path string, x *similarity.Index, query similarity.Query, options similarity.RetrieveOptions) error {
	shelves := []shelf{shelveExamples("Query", query.Examples)}
	if len(query.Not) > 0 {
		shelves = append(shelves, shelveExamples("Not", query.Not))
	}
	titles := map[similarity.Method]string{similarity.NormalGamma: "By the metric of the query's class", similarity.Nearest: "Plain nearest neighbours"}
	for _, options.Method = range []similarity.Method{similarity.NormalGamma, similarity.Nearest} {
		found, err := x.Search(ctx, query, options)
		if err != nil {
			return err
		}
		s := shelf{title: titles[options.Method]}
		for _, m := range found.Matches {
			if s.paths = append(s.paths, m.Path); m.Box != nil {
				s.boxes = append(s.boxes, *m.Box)
			}
		}
		shelves = append(shelves, s)
	}
	return a.drawShelves(ctx, path, shelves)
}
