package similarity

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kmeans"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
)

// learn fits the metrics to the background, or else to the gallery.
func (x *Index) learn(ctx context.Context, gallery, background *dataset.Examples, options *Options) error {
	set, vectors, starts := gallery, x.vectors, x.starts
	if x.catalogue.Teacher = Folders; background != nil {
		rows, err := x.encode(ctx, background.Items, options.forItems())
		if err != nil {
			return err
		}
		set, vectors, starts, x.catalogue.Teacher = background, rows.Matrix, rows.Starts, Background
	}
	how := normalgamma.Options{Progress: func(done, total int) { items.Progress(options.Progress).Report("learning the metrics", done, total) }}
	how.Progress(0, 1)
	rows, labels, classes := items.Labelled(set.Items, starts)
	x.classes = items.Names(set.Classes, classes)
	switch {
	case teaches(labels) && (background != nil || !isSharded(set)):
		vectors = linear.Pick(vectors, rows)
	case background != nil:
		return errTooFewClasses(background)
	default:
		var err error
		if vectors, labels, err = cluster(ctx, vectors, options.random()); err != nil {
			return fmt.Errorf("%s: %w", set.Path, err)
		}
		x.catalogue.Teacher, x.classes, how.Guessed = Clusters, nil, true
		for c := range slices.Max(labels) + 1 {
			x.classes = append(x.classes, fmt.Sprintf("cluster %d", c+1))
		}
	}
	var err error
	if x.model, err = normalgamma.Learn(ctx, vectors, labels, options.random(), how); err != nil {
		return fmt.Errorf("%s: %w", set.Path, err)
	}
	return nil
}

// rate projects the items, and finds how well the known classes explain each.
func (x *Index) rate(ctx context.Context, options *Options) error {
	const chunk = 1024
	x.projected = x.model.Apply(x.vectors)
	for from, rows := 0, x.projected.Rows; from < rows && ctx.Err() == nil; from += chunk {
		to := min(from+chunk, rows)
		x.familiarities = append(x.familiarities, x.model.Familiarities(x.projected.Slice(from, to, 0, x.projected.Cols))...)
		items.Progress(options.Progress).Report("rating the items", to, rows)
	}
	return ctx.Err()
}

func errTooFewClasses(background *dataset.Examples) error {
	return fmt.Errorf("%s: a background needs at least 2 classes, most of them with several items: a folder for each", background.Path)
}

var shardFolders = regexp.MustCompile(`^[0-9a-f]{1,4}(/[0-9a-f]{1,4})*$`)
var hashName = regexp.MustCompile(`^[0-9a-f]{12}`)

// isSharded reports whether folders only spread files by the first digits of their hashed names, and so are no classes.
func isSharded(set *dataset.Examples) bool {
	hashed := false
	for _, it := range set.Items {
		if it.Class == dataset.Unlabelled {
			continue
		}
		folders, name := strings.ToLower(set.Classes[it.Class]), strings.ToLower(filepath.Base(it.Path))
		if !shardFolders.MatchString(folders) || !hashName.MatchString(name) || !strings.HasPrefix(name, strings.ReplaceAll(folders, "/", "")) {
			return false
		}
		hashed = hashed || strings.ContainsAny(name[:12], "abcdef")
	}
	return hashed
}

// teaches reports whether labels can show what varies within a class. Loose files are
// each a class of their own, and cannot.
func teaches(labels []int) bool {
	return len(labels) > 0 && slices.Max(labels) > 0 && len(labels) >= 2*(slices.Max(labels)+1)
}

// cluster makes classes of a sample of the rows, by k-means.
func cluster(ctx context.Context, x kernel.Matrix, rng *rand.Rand) (sample kernel.Matrix, labels []int, err error) {
	const most, rounds = 10000, 10
	sample = linear.Pick(x, rng.Perm(x.Rows)[:min(x.Rows, most)])
	k := int(math.Ceil(math.Sqrt(float64(sample.Rows))))
	_, labels, err = kmeans.Lloyd(ctx, sample, sample.Slice(0, k, 0, sample.Cols), kmeans.Options{Rounds: rounds, DropEmpty: true})
	return sample, labels, err
}
