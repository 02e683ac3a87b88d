package similarity

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/transductive"
)

// Options are the settings of indexing and of discovery. The zero value works.
type Options struct {
	// Descriptor describes pictures; see package describe. "none" takes arrays as they are. "dinov2"
	// is a pretrained network, whose weights are fetched if this machine lacks them.
	Descriptor string
	Seed       uint64
	// Jobs is the number of goroutines, by default one for each core.
	Jobs int
	// Progress, if set, is called as each stage of the work advances, never concurrently.
	Progress func(stage string, done, total int)
	// Unreadable, if set, hears of each item that is left out because it cannot be read.
	Unreadable func(error)
	// Warn, if set, hears of joints that have no match, where clips of different skeletons meet.
	Warn func(string)
}

func (o *Options) forItems() items.Options {
	return items.Options{Descriptor: o.Descriptor, Network: true, Seed: o.Seed, Jobs: o.Jobs, Progress: o.Progress, Unreadable: o.Unreadable, Warn: o.Warn}
}

func (o *Options) random() *rand.Rand { return rand.New(rand.NewPCG(o.Seed, 0x51a)) }

// Teacher says where an index's known classes came from.
type Teacher string

// The teachers, in the order in which they are preferred. The descriptor "dinov2" has Background or
// Prior, the one that is built in, and the other descriptors any but Prior.
const (
	Background Teacher = "background"
	Prior      Teacher = "prior"
	Folders    Teacher = "folders"
	Clusters   Teacher = "clusters"
)

// Index holds the vectors of a gallery, and the metrics to search them by. It is
// immutable, so goroutines may share it.
type Index struct {
	catalogue catalogue
	entries   []entry
	classes   []string
	encoder   *items.Encoder
	// Once a gallery is large, its vectors are kept only along its principal axes.
	centre []float32
	axes   kernel.Matrix
	// starts holds each entry's first row in the lists below, and then their length.
	starts             []int
	vectors, projected kernel.Matrix
	familiarities      []normalgamma.Familiarity
	model              *normalgamma.Model
	// An index on the network has these in place of all from centre on. regions is nil if it was not read.
	gallery *transductive.Gallery
	regions embedding.Records
}

type catalogue struct {
	// Given is the gallery's folder as it was given, and Absolute the same in full.
	Given    string
	Absolute string
	Teacher  Teacher
}

// entry is one item, with what tells whether its file has changed.
type entry struct {
	Name     string // its path from the root, with #ROW for a row of an array
	Size     int64
	Modified int64
}

// Changes counts what an update did.
type Changes struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
	Kept    int `json:"kept"`
}

// Len returns the number of items.
func (x *Index) Len() int { return len(x.entries) }

// Root returns the gallery's folder, in full, or "" for an index of [BuildFrom].
func (x *Index) Root() string { return x.catalogue.Absolute }

// Paths returns that of each item, as [Match.Path].
func (x *Index) Paths() []string {
	paths, root := make([]string, x.Len()), x.reachableRoot()
	for i, e := range x.entries {
		paths[i] = e.below(root)
	}
	return paths
}

// Source tells where the known classes came from.
func (x *Index) Source() Teacher { return x.catalogue.Teacher }

// Descriptor names the blocks that describe pictures, and is "none" for other items.
func (x *Index) Descriptor() string { return x.encoder.Name() }

// Groups returns the known classes by group.
func (x *Index) Groups() (groups [][]string) {
	if x.gallery != nil {
		return nil
	}
	for _, members := range x.model.Tree.Groups() {
		groups = append(groups, items.Names(x.classes, members))
	}
	return groups
}

// Build describes the items in a folder, or the rows of an array. The metrics are learned
// from background, or if that is nil from the gallery's class folders, or else its clusters.
// On the network, the built-in prior takes the place of those two, and folders mean nothing.
func Build(ctx context.Context, gallery string, background *dataset.Examples, options Options) (*Index, error) {
	x, _, err := (&Index{}).Update(ctx, gallery, background, options)
	return x, err
}

// BuildFrom is [Build] for any set, such as one of [dataset.NewExamples]. Matches have the paths
// that [dataset.Example.Where] gives, and so for items in memory their names.
func BuildFrom(ctx context.Context, gallery, background *dataset.Examples, options Options) (*Index, error) {
	set := *gallery
	x, _, err := (&Index{}).update(ctx, &set, catalogue{}, background, options)
	return x, err
}

// Update returns an index of the gallery as it is now. Only added and changed files are
// read, and the descriptor stays. Metrics from a background stay unless another is given.
func (x *Index) Update(ctx context.Context, gallery string, background *dataset.Examples, options Options) (*Index, Changes, error) {
	if x.gallery != nil && x.regions == nil {
		return nil, Changes{}, errNoBoxes
	}
	set, err := dataset.OpenAll(ctx, gallery)
	if err != nil {
		return nil, Changes{}, err
	}
	options.forItems().ReportProblems(set.Problems)
	place := catalogue{Given: set.Path, Teacher: x.catalogue.Teacher}
	if info, err := os.Stat(set.Path); err == nil && !info.IsDir() {
		place.Given = filepath.Dir(set.Path)
	}
	if place.Absolute, err = filepath.Abs(place.Given); err != nil {
		return nil, Changes{}, err
	}
	return x.update(ctx, set, place, background, options)
}

func (x *Index) update(ctx context.Context, set *dataset.Examples, place catalogue, background *dataset.Examples, options Options) (_ *Index, _ Changes, err error) {
	next := &Index{catalogue: place, classes: x.classes, encoder: x.encoder, centre: x.centre, axes: x.axes, model: x.model}
	if next.encoder == nil {
		if next.encoder, err = items.NewEncoder(ctx, set.Items, options.forItems()); err != nil {
			return nil, Changes{}, err
		}
	}
	if next.encoder.Network != nil {
		changes, err := next.updateOnNetwork(ctx, set, background, x, &options)
		if err != nil {
			return nil, changes, err
		}
		return next, changes, nil
	}
	changes, err := next.describe(ctx, set, x, &options)
	if err != nil {
		return nil, changes, err
	}
	if background != nil || x.catalogue.Teacher != Background && changes != (Changes{Kept: next.Len()}) {
		if err := next.learn(ctx, set, background, &options); err != nil {
			return nil, changes, err
		}
	}
	if err := next.rate(ctx, &options); err != nil {
		return nil, changes, err
	}
	return next, changes, nil
}

// describe fills in the entries and their vectors, and leaves in the set only their items.
func (x *Index) describe(ctx context.Context, set *dataset.Examples, old *Index, options *Options) (Changes, error) {
	const chunk = 2048 // items described at once, which bounds the memory
	at, named := map[entry]int{}, map[string]bool{}
	for i, e := range old.entries {
		at[e], named[e.Name] = i, true
	}
	entries, vectors := make([]entry, len(set.Items)), make([]kernel.Matrix, len(set.Items))
	records := make([]embedding.Record, len(set.Items))
	var fresh []int
	for i := range set.Items {
		entries[i] = x.entryOf(&set.Items[i])
		if was, ok := at[entries[i]]; ok {
			if vectors[i] = old.rowsOf(was); old.regions != nil {
				records[i] = old.regions.At(was)
			}
		} else {
			fresh = append(fresh, i)
		}
	}
	// The first chunk gives the principal axes, so it must come from all over the gallery.
	options.random().Shuffle(len(fresh), func(a, b int) { fresh[a], fresh[b] = fresh[b], fresh[a] })
	for part := range slices.Chunk(fresh, chunk) {
		slices.Sort(part)
	}
	list := make([]dataset.Example, len(fresh))
	for k, i := range fresh {
		list[k] = set.Items[i]
	}
	if err := x.encoder.EncodeInParts(ctx, list, chunk, options.forItems(), func(from int, rows *items.Rows) error {
		x.shorten(rows)
		for k := range len(rows.Starts) - 1 {
			vectors[fresh[from+k]], records[fresh[from+k]] = rows.Of(k), rows.Records[k]
		}
		return x.reduce(vectors, chunk-chunk/8, options)
	}); err != nil {
		return Changes{}, err
	}
	var changes Changes
	all := set.Items
	if set.Items, x.starts = nil, []int{0}; x.encoder.Network != nil {
		x.regions = make(embedding.Records, 0, len(all)*embedding.RecordLen)
	}
	for i, e := range entries {
		if vectors[i].Rows == 0 {
			continue
		}
		x.entries, set.Items, x.regions = append(x.entries, e), append(set.Items, all[i]), append(x.regions, records[i]...)
		x.starts = append(x.starts, x.starts[len(x.starts)-1]+vectors[i].Rows)
		if _, ok := at[e]; ok {
			changes.Kept++
		} else if named[e.Name] {
			changes.Changed++
		} else {
			changes.Added++
		}
	}
	if changes.Removed, x.vectors = old.Len()-changes.Kept-changes.Changed, linear.Stack(vectors); x.Len() == 0 {
		return changes, fmt.Errorf("%s: no item can be read", set.Path)
	}
	return changes, nil
}

// rowsOf returns the vectors of item i.
func (x *Index) rowsOf(i int) kernel.Matrix {
	if x.gallery != nil {
		return x.gallery.Vectors.Pick([]int{i})
	}
	return x.vectors.Slice(x.starts[i], x.starts[i+1], 0, x.vectors.Cols)
}

func (x *Index) entryOf(item *dataset.Example) entry {
	name := item.Where()
	if x.catalogue.Given != "" {
		name, _ = filepath.Rel(x.catalogue.Given, name) // it was found below the root
	}
	e := entry{Name: filepath.ToSlash(name)}
	if info, err := os.Stat(item.Path); err == nil {
		e.Size, e.Modified = info.Size(), info.ModTime().UnixNano()
	}
	return e
}

// encode returns the vectors of some items, as the index keeps them.
func (x *Index) encode(ctx context.Context, list []dataset.Example, settings items.Options) (*items.Rows, error) {
	rows, err := x.encoder.EncodeAll(ctx, list, settings)
	if err == nil && len(list) > 0 {
		x.shorten(rows)
	}
	return rows, err
}

// shorten keeps rows only along the principal axes, once there are any.
func (x *Index) shorten(rows *items.Rows) {
	if x.centre != nil {
		rows.Matrix = normalgamma.Reduce(rows.Matrix, x.centre, x.axes)
	}
}

// reduce fixes the principal axes once there are enough long vectors, and reduces those.
func (x *Index) reduce(vectors []kernel.Matrix, enough int, options *Options) (err error) {
	if x.centre != nil || x.encoder.Len <= normalgamma.Rank {
		return nil
	}
	all := linear.Stack(vectors)
	if all.Rows < enough {
		return nil
	}
	if x.centre, x.axes, err = normalgamma.Principal(all, options.random()); err != nil {
		return err
	}
	all, at := normalgamma.Reduce(all, x.centre, x.axes), 0
	for i, v := range vectors {
		vectors[i], at = all.Slice(at, at+v.Rows, 0, all.Cols), at+v.Rows
	}
	if x.model != nil {
		x.model = x.model.After(x.centre, x.axes)
	}
	return nil
}
