package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/internal/pictures"
)

const rowsInSheet = 25

// drawContactSheets writes dir/sheet-N.png, with a row for each class, commonest first.
func (a *app) drawContactSheets(ctx context.Context, dir string, s *dataSummary, rows map[string][]pictures.Crop) error {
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
		if err := sheet.Save(path(page)); err != nil {
			return err
		}
		a.report.note("wrote " + path(page))
	}
	return nil
}
