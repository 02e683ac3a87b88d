package oneshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/compound"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/tensors"
)

// Options are the settings of this package's calls. The zero value works.
type Options struct {
	// Descriptor describes pictures; see package describe. "none" takes arrays as they are. "dinov2"
	// is a pretrained network, whose weights are fetched if this machine lacks them.
	Descriptor string
	// PerClass, if positive, is the most training items to read of each class.
	PerClass int
	// Deep holds the settings of the methods with a Boltzmann machine, but for its seed, jobs and progress.
	// Clips get a smaller machine and less training by default, and a network's descriptors a larger machine.
	// Unlabelled items join that machine's training.
	Deep       compound.Options
	Unlabelled []dataset.Example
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

func (o *Options) forItems(descriptor string) items.Options {
	return items.Options{Descriptor: descriptor, Network: true, Seed: o.Seed, Jobs: o.Jobs, Progress: o.Progress, Unreadable: o.Unreadable, Warn: o.Warn}
}

// limit returns the first PerClass items of each class.
func (o *Options) limit(list []dataset.Example) []dataset.Example {
	seen := map[int]int{}
	return slices.DeleteFunc(slices.Clone(list), func(item dataset.Example) bool {
		seen[item.Class]++
		return o.PerClass > 0 && seen[item.Class] > o.PerClass
	})
}

// pool is a set's items under one descriptor.
type pool struct {
	options *Options
	encoder *items.Encoder
	rows    *items.Rows
	// training lists the rows that may be learned from without their labels.
	training []int
	machine  *compound.Machine
}

// newPool encodes some items, of which the first training are for training.
func newPool(ctx context.Context, list []dataset.Example, training int, descriptor string, options *Options) (p *pool, err error) {
	p = &pool{options: options}
	if p.encoder, err = items.NewEncoder(ctx, list[:training], options.forItems(descriptor)); err != nil {
		return nil, err
	}
	p.rows, err = p.encoder.EncodeAll(ctx, list, options.forItems(""))
	return p, err
}

// lesson is made of some rows, whose labels count from 0.
func (p *pool) lesson(rows, labels []int) (*lesson, error) {
	if len(labels) == 0 || slices.Max(labels) < 1 {
		return nil, errors.New("learning needs readable items of at least 2 classes: a folder for each")
	}
	l := &lesson{pool: p, x: p.rows.Matrix, labels: labels}
	if len(rows) < p.rows.Rows {
		l.x = linear.Pick(l.x, rows)
	}
	return l, nil
}

// Model is a trained method. It is immutable, so goroutines may share it.
type Model struct {
	name    string
	classes []string
	encoder *items.Encoder
	method  method
}

// Train fits a method to a set's classes. The default is normal-gamma.
func Train(ctx context.Context, set *dataset.Examples, method string, options Options) (*Model, error) {
	name, descriptor, err := parseMethod(cmp.Or(method, "normal-gamma"), &options)
	if err != nil {
		return nil, err
	}
	list := options.limit(set.Items)
	p, err := newPool(ctx, list, len(list), descriptor, &options)
	if err != nil {
		return nil, err
	}
	rows, labels, classes := items.Labelled(list, p.rows.Starts)
	p.training = rows
	m := &Model{name: name, classes: items.Names(set.Classes, classes), encoder: p.encoder}
	l, err := p.lesson(rows, labels)
	if err == nil {
		m.method, err = recipes[name].learn(ctx, l)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", set.Path, err)
	}
	return m, nil
}

// Method returns the method's name.
func (m *Model) Method() string { return m.name }

// Descriptor names what describes pictures, and is "none" for other items.
func (m *Model) Descriptor() string { return m.encoder.Name() }

// Classes returns the names of the known classes.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// Groups returns the known classes by group. A method without a tree has one group.
func (m *Model) Groups() [][]string {
	if m.method.tree() == nil {
		return [][]string{m.Classes()}
	}
	var groups [][]string
	for _, members := range m.method.tree().Groups() {
		groups = append(groups, items.Names(m.classes, members))
	}
	return groups
}

// see encodes items as the method sees them.
func (m *Model) see(ctx context.Context, list []dataset.Example, options *Options) (*items.Rows, error) {
	rows, err := m.encoder.EncodeAll(ctx, list, options.forItems(""))
	if err == nil {
		rows.Matrix, err = m.method.see(ctx, rows.Matrix)
	}
	return rows, err
}

// Label is the class of one item.
type Label struct {
	// Path is the item's file, followed by #ROW for a row of an array.
	Path  string `json:"path"`
	Class string `json:"class"`
	// Score is the chance of that class, if the item is of one of those given.
	Score float64 `json:"score"`
}

// Classify puts each item that can be read into one of the classes of examples.
func (m *Model) Classify(ctx context.Context, examples *dataset.Examples, list []dataset.Example, options Options) ([]Label, error) {
	seen, err := m.see(ctx, examples.Items, &options)
	if err != nil {
		return nil, err
	}
	rows, labels, classes := items.Labelled(examples.Items, seen.Starts)
	if len(classes) == 0 {
		return nil, fmt.Errorf("%s: no example can be read", examples.Path)
	}
	members := make([][]int, len(classes))
	for i, c := range labels {
		members[c] = append(members[c], rows[i])
	}
	probes, err := m.see(ctx, list, &options)
	if err != nil {
		return nil, err
	}
	scores := m.method.score(pickEach(seen.Matrix, members), probes.Matrix)
	byClass := make([][]float32, len(classes))
	for c := range byClass {
		byClass[c] = items.Means(scores.Row(c), probes.Starts)
	}
	found, odds := []Label{}, make([]float64, len(classes))
	for i := range list {
		if probes.Of(i).Rows == 0 {
			continue
		}
		for c := range odds {
			odds[c] = float64(byClass[c][i])
		}
		best := floats.MaxIdx(odds)
		found = append(found, Label{list[i].Where(), examples.Classes[classes[best]], math.Exp(odds[best] - floats.LogSumExp(odds))})
	}
	return found, nil
}

func pickEach(x kernel.Matrix, lists [][]int) []kernel.Matrix {
	picked := make([]kernel.Matrix, len(lists))
	for i, rows := range lists {
		picked[i] = linear.Pick(x, rows)
	}
	return picked
}

// A model on the network is of the second version, and any other still of the first.
const fileKind, plainVersion, networkVersion = "oneshot", 1, 2

// Save writes the model to a file, which is never left half written.
func (m *Model) Save(path string) error {
	w := tensors.NewWriter(fileKind, plainVersion, wireSettings{Method: m.name})
	if m.encoder.Network != nil {
		w.Version = networkVersion
	}
	w.Classes, w.Groups = m.classes, m.Groups()
	m.encoder.Store(w)
	m.method.store(w)
	return w.Save(path)
}

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	var settings wireSettings
	r, err := tensors.Open(path, fileKind, networkVersion, &settings)
	if err != nil {
		return nil, err
	}
	m := &Model{name: settings.Method, classes: r.Classes, encoder: items.Restore(r)}
	if recipe, ok := recipes[m.name]; r.Require(ok && len(m.classes) > 0, "the method") {
		m.method = recipe.restore(r, m.encoder.Len, len(m.classes))
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return m, nil
}
