package similarity

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/transductive"
)

// Assignment is the class that an item was put into.
type Assignment struct {
	// Path is the item's file, followed by #ROW for a row of an array.
	Path string `json:"path"`
	// Category is a known class, or "new 1", "new 2" and so on, largest first.
	Category string `json:"category"`
	Novel    bool   `json:"novel"`
}

// Discoverer knows some classes, and how far to trust their metrics. It is immutable, so
// goroutines may share it.
type Discoverer struct {
	classes []string
	encoder *items.Encoder
	// sort returns a label for each item, from its rows: a known class, or after those a new one.
	sort func(context.Context, []kernel.Matrix, *rand.Rand) ([]int, error)
}

// NewDiscoverer learns from labelled items.
func NewDiscoverer(ctx context.Context, background *dataset.Examples, options Options) (*Discoverer, error) {
	encoder, err := items.NewEncoder(ctx, background.Items, options.forItems())
	if err != nil {
		return nil, err
	}
	encoded, err := encoder.EncodeAll(ctx, background.Items, options.forItems())
	if err != nil {
		return nil, err
	}
	rows, labels, classes := items.Labelled(background.Items, encoded.Starts)
	if !teaches(labels) {
		return nil, errTooFewClasses(background)
	}
	d := &Discoverer{classes: items.Names(background.Classes, classes), encoder: encoder}
	if encoder.Network != nil {
		return d, d.sortOnNetwork(linear.Pick(encoded.Matrix, rows), labels, options.Jobs)
	}
	if encoder.Clips != nil {
		d.sort = newLinker(encoded, rows, labels).sort
		return d, nil
	}
	items.Progress(options.Progress).Report("learning the metrics", 0, 1)
	sorter, err := normalgamma.NewSorter(ctx, linear.Pick(encoded.Matrix, rows), labels, options.random())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", background.Path, err)
	}
	d.sort = func(ctx context.Context, list []kernel.Matrix, rng *rand.Rand) ([]int, error) {
		return sorter.Sort(ctx, sorter.Apply(linear.Stack(list)), rng)
	}
	return d, nil
}

// sortOnNetwork has d seek new classes among the items that no known class accepts.
func (d *Discoverer) sortOnNetwork(examples kernel.Matrix, classes []int, jobs int) error {
	prior, err := embedding.BuiltIn()
	d.sort = func(ctx context.Context, list []kernel.Matrix, rng *rand.Rand) ([]int, error) {
		x := linear.Stack(list)
		verdicts, err := transductive.Classify(ctx, prior.Photos, examples, classes, x, jobs, rng)
		labels := make([]int, len(verdicts))
		var strangers []int
		for i, v := range verdicts {
			if labels[i] = v.Class; v.Stranger() {
				strangers = append(strangers, i)
			}
		}
		if len(strangers) == 0 {
			return labels, err
		}
		found, _, err := transductive.Discover(ctx, prior.Photos, linear.Pick(x, strangers), jobs, rng)
		for k, label := range found {
			labels[strangers[k]] = len(d.classes) + label
		}
		return labels, err
	}
	return err
}

// Descriptor is as [Index.Descriptor].
func (d *Discoverer) Descriptor() string { return d.encoder.Name() }

// readable returns an assignment, with no category yet, and the rows of each item that has any.
func readable(list []dataset.Example, rows *items.Rows) (found []Assignment, points []kernel.Matrix) {
	found = []Assignment{}
	for i := range list {
		if of := rows.Of(i); of.Rows > 0 {
			found = append(found, Assignment{Path: list[i].Where()})
			points = append(points, of)
		}
	}
	return found, points
}

// Discover puts each item that can be read into a known class, or into one of as many new
// ones as the items call for.
func (d *Discoverer) Discover(ctx context.Context, list []dataset.Example, options Options) ([]Assignment, error) {
	rows, err := d.encoder.EncodeAll(ctx, list, options.forItems())
	if err != nil {
		return nil, err
	}
	found, points := readable(list, rows)
	if len(found) == 0 {
		return found, nil
	}
	items.Progress(options.Progress).Report("sorting the items", 0, 1)
	labels, err := d.sort(ctx, points, options.random())
	if err != nil {
		return nil, err
	}
	names, number := slices.Clone(d.classes), 0
	for len(names) <= slices.Max(labels) {
		if number++; !slices.Contains(d.classes, fmt.Sprint("new ", number)) {
			names = append(names, fmt.Sprint("new ", number))
		}
	}
	for i, label := range labels {
		found[i].Category, found[i].Novel = names[label], label >= len(d.classes)
	}
	return found, nil
}
