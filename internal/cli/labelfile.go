package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/labeller"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/lockfile"
	"github.com/hierdet/hdet/internal/textfile"
)

// ownLabels is the file that `hdet label` keeps in a folder that had no labels.
const ownLabels = "hdet-labels.json"

// openLabels gives o its store, and locks the store's file.
func (a *app) openLabels(ctx context.Context, f *labelFlags, o *labeller.Options) (_ *lockfile.Lock, err error) {
	path, source, err := a.chooseLabelsFile(ctx, f, o.Photos)
	if err != nil {
		return nil, err
	}
	lock, err := lockfile.File(path)
	if _, held := errors.AsType[*lockfile.HeldError](err); err != nil && !held {
		return nil, fmt.Errorf("%w; name another place with --out", err)
	} else if err != nil {
		return nil, err
	}
	all, err := labels.Load(path, o.Photos)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && source != "":
		all, err = a.importLabels(ctx, source, o.Photos)
		o.Notes = append(o.Notes, "Carrying on from "+source+", which is not changed.")
	case missing:
		all, err = &labels.Labels{}, nil
	case errors.Is(err, labels.ErrForeign):
		err = usagef("%s was not written by hdet label, and is never overwritten; name another file with --out", path)
	case err == nil && source != "":
		o.Notes = append(o.Notes, "Carrying on from "+path+". To start again from "+source+", delete it.")
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	if away := len(all.Photos) - countIn(all, o.Photos); away > 0 {
		o.Notes = append(o.Notes, "Labels are kept for "+textfile.Count(away, "photo")+" that the folder does not hold.")
	}
	for _, note := range o.Notes {
		a.report.note(note)
	}
	o.Store = labels.NewStore(path, o.Photos, all)
	return lock, nil
}

func countIn(all *labels.Labels, photos string) (n int) {
	for _, p := range all.Photos {
		if filepath.IsLocal(p.Name) && exists(p.Path(photos)) {
			n++
		}
	}
	return n
}

// chooseLabelsFile returns the absolute path to save to, and any labels to start from if there is no such file.
func (a *app) chooseLabelsFile(ctx context.Context, f *labelFlags, photos string) (path, source string, err error) {
	if path, err = filepath.Abs(cmp.Or(f.labels, filepath.Join(photos, ownLabels))); err != nil {
		return "", "", err
	}
	switch {
	case exists(path):
		if _, err := labels.Load(path, photos); errors.Is(err, labels.ErrForeign) {
			source, path = path, besideSet(path, photos)
		} else if f.out != "" {
			source = path
		}
	case f.labels == "" && (exists(besideSet(photos, photos)) || a.holdsLabels(ctx, photos)):
		source, path = photos, besideSet(photos, photos)
	case f.labels != "" && f.out != "":
		return "", "", fmt.Errorf("%s: there are no such labels to carry on from", f.labels)
	}
	if path, err = filepath.Abs(cmp.Or(f.out, path)); err == nil && filepath.Ext(path) != ".json" {
		err = usagef("%s does not exist, and a new file of labels must end in .json", path)
	}
	if source == path {
		source = ""
	}
	return path, source, err
}

// besideSet names a file for the work on another tool's labels. It is outside the photos' folder, which would otherwise hold two sets.
func besideSet(source, photos string) string {
	if within(source, photos) {
		source = photos
	} else if !isFolder(source) {
		source = strings.TrimSuffix(source, filepath.Ext(source))
	}
	return source + "-" + ownLabels
}

func (a *app) holdsLabels(ctx context.Context, photos string) bool {
	d, err := dataset.Open(ctx, photos, dataset.Options{Jobs: a.jobs})
	if err != nil && !errors.Is(err, dataset.ErrNoLabels) {
		a.report.warn("starting with no labels, as the folder's cannot be read: " + err.Error())
	}
	return err == nil && slices.ContainsFunc(d.Items, func(it dataset.Item) bool { return len(it.Objects) > 0 })
}

// importLabels looks for the pictures where the set has them, and then in the folder.
func (a *app) importLabels(ctx context.Context, source, photos string) (_ *labels.Labels, err error) {
	for _, images := range []string{"", photos} {
		var d *dataset.Dataset
		if d, err = dataset.Open(ctx, source, dataset.Options{Images: images, Audit: true, Jobs: a.jobs}); err != nil {
			continue
		}
		if all := labels.FromDataset(d, photos); len(all.Photos) == 0 || countIn(all, photos) > 0 {
			a.describeData(d)
			return all, nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%s labels none of the photos in %s", source, photos))
}
