package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/pictures"
)

const rowsInSheet = 25

// drawContactSheets writes dir/sheet-N.png, with a row for each class, commonest first.
func (a *app) drawContactSheets(ctx context.Context, dir string, s *dataSummary, rows map[string][]pictures.Crop) error {
	pages := slices.Collect(slices.Chunk(s.byCount(), rowsInSheet))
	for page := range pages {
		if err := a.checkFree(filepath.Join(dir, sheetName(page))); err != nil {
			return err
		}
	}
	if err := atomicfile.WriteFolder(dir, func(staged string) error { return a.drawPages(ctx, staged, s, pages, rows) }); err != nil {
		return err
	}
	for page := range pages {
		a.report.note("wrote " + filepath.Join(dir, sheetName(page)))
	}
	return nil
}

func sheetName(page int) string { return fmt.Sprintf("sheet-%d.png", page+1) }

func (a *app) drawPages(ctx context.Context, dir string, s *dataSummary, pages [][]string, rows map[string][]pictures.Crop) error {
	meter, done := a.report.startMeter(), 0
	defer meter.stop()
	for page, classes := range pages {
		sheet, err := pictures.NewContactSheet(a.jobs, a.skipUnreadable)
		if err != nil {
			return err
		}
		for _, name := range classes {
			if err := sheet.AddCrops(ctx, fmt.Sprintf("%s (%d)", name, s.Classes[name]), rows[name]); err != nil {
				return err
			}
			done++
			meter.count("drawing", done, len(s.Classes))
		}
		if err := sheet.Save(filepath.Join(dir, sheetName(page))); err != nil {
			return err
		}
	}
	return nil
}
