package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).featuresCommand) }

type featuresFlags struct {
	features, out string
	cells         int
	grid, exact   bool
}

func (a *app) featuresCommand() *cobra.Command {
	var f featuresFlags
	cmd := &cobra.Command{
		Use:   "features ITEM|DIR... --out F.npy",
		Short: "Export descriptors of pictures for other tools",
		Long: "Write a NumPy array of float32 with a row for each picture, in the order given, and a folder's\n" +
			"files by name. A network's weights are downloaded the first time that --features names it.",
		Example: "  hdet features photos --features dinov2 --out photos.npy\n  hdet features cow.jpg --features dinov2 --grid --cells 576 --out cow.npy",
		Args:    someArguments("pictures or folders"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.exportFeatures(cmd.Context(), args, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.features, "features", "", "the features `F`: hog, "+strings.Join(backbone.Names(), ", ")+", or a network's folder (default hog, or dinov2 with a network's flags)")
	flags.IntVar(&f.cells, "cells", 0, "resize each picture to at most `N` cells of 14 pixels (default 256)")
	flags.BoolVar(&f.grid, "grid", false, "write one picture's cells, as rows x columns x channels")
	flags.BoolVar(&f.exact, "exact", false, "run the network in float32, not in 8 bits")
	flags.StringVar(&f.out, "out", "", "the `FILE` to write")
	return cmd
}

// featuresSummary is the JSON of `hdet features`.
type featuresSummary struct {
	Out      string   `json:"out"`
	Features string   `json:"features"`
	Shape    []int    `json:"shape"`
	Items    []string `json:"items"`
}

func (a *app) exportFeatures(ctx context.Context, paths []string, f featuresFlags) error {
	forNetwork := f.grid || f.exact || f.cells != 0
	switch {
	case f.out == "":
		return usagef("name the array's file with --out")
	case f.cells < 0 || f.cells > backbone.MaxCells:
		return usagef("--cells is outside the limits of 1 to 16,384")
	case f.features == "hog" && forNetwork:
		return usagef("--cells, --grid and --exact are for a network, not for hog")
	}
	list, err := a.picturesInOrder(ctx, paths)
	if err != nil {
		return err
	} else if f.grid && len(list) != 1 {
		return usagef("--grid takes one picture, not %d", len(list))
	}
	if err := a.prepareOut(f.out); err != nil {
		return err
	}
	summary := featuresSummary{Out: f.out, Features: cmp.Or(f.features, "hog")}
	if f.features == "" && forNetwork {
		summary.Features = "dinov2"
	}
	if summary.Shape, err = a.writeFeatures(ctx, list, summary.Features, f); err != nil {
		return err
	}
	if !a.json {
		shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(summary.Shape), "[]"), " ", " x ")
		return a.print(textfile.Printable(fmt.Sprintf("%s: %s, by %s", f.out, shape, summary.Features)) + "\n")
	}
	for i := range list {
		summary.Items = append(summary.Items, list[i].Where())
	}
	return writeJSON(a.stdout, summary)
}

// picturesInOrder lists the items of each path in turn, a folder's by name.
func (a *app) picturesInOrder(ctx context.Context, paths []string) (list []dataset.Example, _ error) {
	for _, path := range paths {
		found, err := a.findItems(ctx, []string{path})
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(found, func(x, y dataset.Example) int { return strings.Compare(x.Path, y.Path) })
		list = append(list, found...)
	}
	if i := slices.IndexFunc(list, func(item dataset.Example) bool { return !item.IsPicture() }); i >= 0 {
		return nil, fmt.Errorf("%s is no picture", list[i].Where())
	}
	return list, nil
}

// writeFeatures returns the shape of the array that it wrote.
func (a *app) writeFeatures(ctx context.Context, list []dataset.Example, name string, f featuresFlags) (shape []int, err error) {
	var rows [][]float32
	if name == "hog" {
		rows, err = a.hogRows(ctx, list)
	} else {
		var net *backbone.Network
		if net, err = a.openBackbone(ctx, name, backbone.Options{Download: f.features != "", Exact: f.exact}); err != nil {
			return nil, err
		} else if f.grid {
			return a.writeGrid(ctx, net, &list[0], f)
		}
		rows, err = a.networkRows(ctx, net, list, f.cells)
	}
	if err != nil {
		return nil, err
	}
	// A picture that cannot be read keeps its row, so that the others keep their numbers.
	width := len(slices.MaxFunc(rows, func(x, y []float32) int { return len(x) - len(y) }))
	if width == 0 {
		return nil, errors.New("no picture can be read")
	}
	for i := range rows {
		if len(rows[i]) == 0 {
			rows[i] = slices.Repeat([]float32{float32(math.NaN())}, width)
		}
	}
	shape = []int{len(rows), width}
	return shape, npyfile.WriteRows(f.out, rows)
}

func (a *app) hogRows(ctx context.Context, list []dataset.Example) ([][]float32, error) {
	meter := a.report.startMeter()
	defer meter.stop()
	options := items.Options{Descriptor: "hog", Seed: a.seed, Jobs: a.jobs, Progress: meter.count, Unreadable: a.skipUnreadable}
	encoder, err := items.NewEncoder(ctx, list, options)
	if err != nil {
		return nil, err
	}
	encoded, err := encoder.Encode(ctx, list, options)
	if err != nil {
		return nil, err
	}
	rows := make([][]float32, len(list))
	for i := range rows {
		if of := encoded.Of(i); of.Rows > 0 {
			rows[i] = of.Row(0)
		}
	}
	return rows, nil
}

// itemPhoto returns an item for the network. A file is not decoded yet.
func (a *app) itemPhoto(item *dataset.Example) (*backbone.Photo, error) {
	if item.Where() == item.Path {
		photo, err := backbone.ReadPhoto(item.Path)
		if err == nil && photo.CutShort {
			a.report.warn(item.Path + ": the file is cut short, and what is missing counts as grey")
		}
		return photo, err
	}
	m, err := item.Load()
	if err != nil {
		return nil, err
	}
	return backbone.PhotoOf(m), nil
}

// networkRows gives each core a picture, or all the cores to each when there are few.
func (a *app) networkRows(ctx context.Context, net *backbone.Network, list []dataset.Example, cells int) ([][]float32, error) {
	scanners := make([]*backbone.Scanner, min(parallel.Jobs(a.jobs), len(list)))
	for i := range scanners {
		scanners[i] = net.NewScanner(parallel.Jobs(a.jobs) / len(scanners))
	}
	rows, meter := make([][]float32, len(list)), a.report.startMeter()
	defer meter.stop()
	var done atomic.Int64
	return rows, parallel.For(ctx, len(scanners), len(list), func(worker, i int) error {
		photo, err := a.itemPhoto(&list[i])
		if err == nil {
			rows[i], err = scanners[worker].Describe(ctx, photo, cells)
		}
		if _, unreadable := errors.AsType[backbone.PhotoError](err); unreadable || photo == nil {
			a.skipUnreadable(err)
			err = nil
		}
		meter.count("describing pictures", int(done.Add(1)), len(list))
		return err
	})
}

func (a *app) writeGrid(ctx context.Context, net *backbone.Network, item *dataset.Example, f featuresFlags) ([]int, error) {
	photo, err := a.itemPhoto(item)
	if err != nil {
		return nil, err
	}
	grid, values, err := net.NewScanner(a.jobs).Export(ctx, photo, f.cells)
	if errors.Is(err, backbone.ErrGrid) {
		return nil, fmt.Errorf("%s: %w; give --cells", item.Where(), err)
	} else if err != nil {
		return nil, err
	}
	return []int{grid.Rows, grid.Cols, net.Channels()}, npyfile.WriteGrid(f.out, values, grid.Cols, net.Channels())
}
