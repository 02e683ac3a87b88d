package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/similarity"
)

// checkSortFolder refuses a folder that holds anything, even under --force, or that lies among the items.
func checkSortFolder(dir string, sources []string) error {
	if exists(dir) && !isFolder(dir) {
		return usagef("--sort-into needs a new or empty folder, which %s is not", dir)
	}
	if err := atomicfile.PrepareFolder(dir); err != nil {
		return err
	}
	if holdsFiles(dir) {
		return usagef("--sort-into needs a new or empty folder, which %s is not", dir)
	}
	for _, source := range sources {
		if err := checkOutside(dir, source); err != nil {
			return err
		}
	}
	return nil
}

// sortInto gives each category a folder of links to its items, or of copies.
func (a *app) sortInto(ctx context.Context, dir string, found []similarity.Assignment, copies bool) error {
	for _, item := range found {
		if _, err := os.Stat(item.Path); err != nil {
			return fmt.Errorf("only files that are there can be sorted into folders, and no rows of an array or parts of a clip: %w", err)
		}
	}
	var folderNames, fileNames filetree.Names
	folders := map[string]string{}
	meter := a.report.startMeter()
	defer meter.stop()
	for i, item := range found {
		meter.count("sorting", i, len(found))
		if folders[item.Category] == "" {
			folders[item.Category] = folderNames.Claim(item.Category)
		}
		stem := fileNames.Claim(filepath.Join(folders[item.Category], withoutExt(strings.ReplaceAll(filepath.Base(item.Path), `\`, "_"))))
		to := filepath.Join(dir, stem+filepath.Ext(item.Path))
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
			return err
		}
		place := linkFile
		if copies {
			place = atomicfile.Copy
		}
		if err := place(item.Path, to); err != nil {
			return err
		}
	}
	return nil
}

func linkFile(from, to string) error {
	target, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	if err := os.Symlink(target, to); err != nil {
		return fmt.Errorf("%w; where links cannot be made, add --copy", err)
	}
	return nil
}
