package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/similarity"
)

func init() { register((*app).retrieveCommand) }

type retrieveFlags struct {
	index, out string
	top        int
	method     oneOf
}

func (a *app) retrieveCommand() *cobra.Command {
	f := retrieveFlags{method: newOneOf(string(similarity.NormalGamma), string(similarity.Nearest))}
	cmd := &cobra.Command{
		Use:     "retrieve --index INDEX QUERY...",
		Short:   "Find the items that are of a query's class",
		Long:    "Rank an index by one query, or by several examples of one class. FILE.npy#7 names a row of an array.",
		Example: "  hdet retrieve --index photos.index cow.jpg --out cows.png",
		Args:    someArguments("at least one query"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.retrieve(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.index, "index", "", "the `INDEX` that hdet index wrote")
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
	x, err := similarity.Load(f.index)
	if err != nil {
		return err
	}
	queries, err := a.findItems(ctx, paths)
	if err != nil {
		return err
	}
	found, err := x.Retrieve(ctx, queries, similarity.RetrieveOptions{Top: f.top, Method: similarity.Method(f.method.value)})
	if err != nil {
		return err
	}
	if len(found.Matches) > 0 && !exists(x.Root()) && !exists(filepath.Dir(found.Matches[0].Path)) {
		gone := fmt.Sprintf("the items of %s are no longer in %s; if they have moved, run `hdet index NEW-FOLDER --out %s`", f.index, x.Root(), f.index)
		if sheet != "" {
			return errors.New(gone)
		}
		a.report.warn(gone)
	}
	if sheet != "" {
		if err := a.drawRetrieval(ctx, sheet, x, queries, f.top); err != nil {
			return err
		}
	}
	if a.json {
		return writeJSON(a.stdout, found)
	}
	if len(found.Group) > 0 {
		a.report.note("the query's class joins the group of " + someOf(found.Group))
	} else if f.method.value == string(similarity.NormalGamma) {
		a.report.note("the query's class is like no known group")
	}
	var out strings.Builder
	for _, m := range found.Matches {
		fmt.Fprintf(&out, "%8.3f  %s\n", m.Score, textfile.Printable(m.Path))
	}
	return a.print(out.String())
}

func (a *app) drawRetrieval(ctx context.Context, path string, x *similarity.Index, queries []dataset.Example, top int) error {
	shelves := []shelf{{title: "Query"}, {title: "By the metric of the query's class"}, {title: "Plain nearest neighbours"}}
	for i := range queries {
		shelves[0].paths = append(shelves[0].paths, items.Locate(&queries[i]))
	}
	for i, method := range []similarity.Method{similarity.NormalGamma, similarity.Nearest} {
		found, err := x.Retrieve(ctx, queries, similarity.RetrieveOptions{Top: top, Method: method})
		if err != nil {
			return err
		}
		for _, m := range found.Matches {
			shelves[i+1].paths = append(shelves[i+1].paths, m.Path)
		}
	}
	return a.drawShelves(ctx, path, shelves)
}
