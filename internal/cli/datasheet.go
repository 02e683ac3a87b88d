package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

const cropsInRow, rowsInSheet, cropSide = 12, 25, 88

// A crop is a box of a picture, or all of it if the box is zero.
type crop struct {
	load func() (*imaging.Image, error)
	box  imaging.Box
}

// evenly returns a row's worth of a list, its two ends included.
func evenly[T int | crop](all []T) []T {
	if len(all) <= cropsInRow {
		return all
	}
	row := make([]T, cropsInRow)
	for i := range row {
		row[i] = all[i*(len(all)-1)/(cropsInRow-1)]
	}
	return row
}

// boxCrops returns crops of each class from its largest box to its smallest, where wrong labels tend to be.
func boxCrops(d *dataset.Dataset) map[string][]crop {
	rows := map[string][]crop{}
	for i := range d.Items {
		for _, o := range d.Items[i].Objects {
			if name := d.Classes[o.Class]; o.Box.Area() > 0 {
				rows[name] = append(rows[name], crop{d.Items[i].Load, o.Box})
			}
		}
	}
	for name, all := range rows {
		slices.SortStableFunc(all, func(a, b crop) int { return cmp.Compare(b.box.Area(), a.box.Area()) })
		rows[name] = evenly(all)
	}
	return rows
}

func exampleCrops(e *dataset.Examples) map[string][]crop {
	rows := map[string][]crop{}
	for c, members := range e.ByClass() {
		for _, i := range evenly(members) {
			if e.Items[i].IsPicture() {
				rows[e.Classes[c]] = append(rows[e.Classes[c]], crop{load: e.Items[i].Load})
			}
		}
	}
	return rows
}

// drawContactSheets writes dir/sheet-N.png, with a row for each class, commonest first.
func (a *app) drawContactSheets(ctx context.Context, dir string, s *dataSummary, rows map[string][]crop) error {
	pages := slices.Collect(slices.Chunk(s.byCount(), rowsInSheet))
	path := func(page int) string { return filepath.Join(dir, fmt.Sprintf("sheet-%d.png", page+1)) }
	for page := range pages {
		if err := a.checkFree(path(page)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	meter, done := a.report.startMeter(), 0
	defer meter.stop()
	for page, classes := range pages {
		sheet, err := newSheet()
		if err != nil {
			return err
		}
		for _, name := range classes {
			pictures, err := a.cropRow(ctx, rows[name])
			if err != nil {
				return err
			}
			sheet.text(fmt.Sprintf("%s (%d)", name, s.Classes[name]))
			for _, p := range pictures {
				sheet.picture(p)
			}
			sheet.newRow()
			done++
			meter.count("drawing", done, len(s.Classes))
		}
		if err := sheet.save(path(page)); err != nil {
			return err
		}
		a.report.note("wrote " + path(page))
	}
	return nil
}

// cropRow returns the crops whose pictures can be read, and reports the others.
func (a *app) cropRow(ctx context.Context, crops []crop) ([]*imaging.Image, error) {
	pictures := make([]*imaging.Image, len(crops))
	err := parallel.For(ctx, a.jobs, len(crops), func(_, i int) error {
		if m, err := crops[i].load(); err != nil {
			a.report.unreadable(err.Error())
		} else {
			pictures[i] = m.Crop(cmp.Or(crops[i].box, m.Bounds()), cropSide)
		}
		return nil
	})
	return slices.DeleteFunc(pictures, func(m *imaging.Image) bool { return m == nil }), err
}
