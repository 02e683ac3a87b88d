package dbm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/internal/machine"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
)

// Work is how any long call runs. The zero value works.
type Work struct {
	Seed uint64
	// Jobs is the number of goroutines, by default one for each core. It changes no result.
	Jobs int
	// Progress, if set, is called as each stage advances, never concurrently.
	Progress func(stage string, done, total int)
	// Unreadable, if set, hears of each item that is left out because it cannot be read.
	Unreadable func(error)
}

func (w Work) forItems(descriptor string) items.Options {
	return items.Options{Descriptor: descriptor, Seed: w.Seed, Jobs: w.Jobs, Progress: w.Progress, Unreadable: w.Unreadable}
}

func (w Work) report(stage string, done, total int) {
	items.Progress(w.Progress).Report(stage, done, total)
}

// Options are the settings of training. The zero value trains an RBM of 500 units.
type Options struct {
	Work
	// Hidden lists the sizes of the hidden layers, from the bottom.
	Hidden []int
	// Units is "binary", "gaussian" or "count". By default the inputs' values decide.
	Units string
	// Descriptor describes pictures; see package describe. By default it is "pixels", but rows of
	// arrays and pictures in memory are taken as they are wherever that would resize them.
	Descriptor string
	// Epochs is by default 30, or for a small set enough for 3,000 batches. Pretraining is the epochs
	// for each layer of a deep machine, by default as many; a negative number means none.
	Epochs, Pretraining int
	// FineTuning, if positive, is the epochs for which a classifier is tuned on the labels.
	FineTuning int
	// Batch counts the items in a step and the persistent chains, by default 100.
	Batch int
	// Rate is the first learning rate, by default 0.2 for an RBM and 0.04 for a deep machine,
	// whose pretraining starts five times as fast, up to 0.2.
	Rate float64
	// Sampler drives the chains; its seed is not used. With no Kind it is Gibbs sampling, which a binary
	// RBM leaves for CAST if its chains get stuck. Steps is how often it advances for each
	// batch: by default 1 for a tempered Kind, and else 3.
	Sampler temper.Options
	Steps   int
	// Acceptance, if set, is the share of tempered moves to aim at: after each epoch, the sampler's lowest beta moves towards it.
	Acceptance float64
	// Checkpoint, if set, is a file to keep the run in. With Resume it goes on from there, to
	// the very model that an unbroken run gives.
	Checkpoint string
	Resume     bool
}

// ErrDiverged is wrapped by the error of a run that ruined its weights. The checkpoint then
// holds the last sound epoch.
var ErrDiverged = machine.ErrDiverged

func (o *Options) check() error {
	const mostUnits = 20000
	if len(o.Hidden) == 0 {
		o.Hidden = []int{500}
	}
	if slices.Min(o.Hidden) < 1 || slices.Max(o.Hidden) > mostUnits {
		return fmt.Errorf("a hidden layer has 1 to %d units", mostUnits)
	}
	if min(o.Epochs, o.Batch, o.Steps) < 0 || !(o.Rate >= 0) {
		return errors.New("the epochs, the batch, the steps and the rate cannot be negative")
	}
	if !(o.Acceptance >= 0 && o.Acceptance < 1) {
		return errors.New("an acceptance lies between 0 and 1")
	}
	return nil
}

func (o *Options) plan(layers []machine.Layer, items int) machine.Plan {
	const leastBatches = 3000
	p := machine.Plan{
		Batch: min(cmp.Or(o.Batch, 100), items), Rate: cmp.Or(o.Rate, 0.2), Steps: cmp.Or(o.Steps, 1),
		Sampler: cmp.Or(o.Sampler.Kind, temper.Gibbs), Levels: o.Sampler.Levels, Lowest: o.Sampler.Lowest, Acceptance: o.Acceptance, Seed: o.Seed,
	}
	p.Epochs = cmp.Or(o.Epochs, max(30, leastBatches/(items/p.Batch)))
	if p.Sampler == temper.Gibbs {
		p.Steps = cmp.Or(o.Steps, 3)
	}
	if o.Sampler.Kind == "" && len(layers) == 2 && layers[0].Unit == machine.Binary {
		p.Sampler = machine.Auto
	}
	if len(o.Hidden) > 1 {
		p.Rate, p.Pretraining = cmp.Or(o.Rate, 0.04), max(cmp.Or(o.Pretraining, p.Epochs), 0)
		p.PretrainingRate = min(5*p.Rate, 0.2)
	}
	return p
}

// Train fits a machine to a set's items. Their labels serve only for fine-tuning.
func Train(ctx context.Context, set *dataset.Examples, options Options) (*Model, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	m, err := train(ctx, set, options, true)
	if errors.Is(err, machine.ErrOtherData) { // the first release kept its runs on tables without margins
		return train(ctx, set, options, false)
	}
	return m, err
}

func train(ctx context.Context, set *dataset.Examples, options Options, margins bool) (*Model, error) {
	m, visible, err := newModel(ctx, set.Items, &options, margins)
	if err != nil {
		return nil, err
	}
	layers := path(nil, m.scaler.Layer(), options.Hidden)
	layers[len(layers)-1].Parent = -1
	data := make(machine.State, len(layers))
	data[0] = visible.Matrix
	if err := m.fit(ctx, layers, data, &options); err != nil || options.FineTuning <= 0 {
		return m, err
	}
	_, labels, classes := items.Labelled(set.Items, visible.Starts)
	if len(classes) < 2 || len(labels) < visible.Rows {
		return nil, fmt.Errorf("%s: fine-tuning needs a class for every item, and at least 2 classes", set.Path)
	}
	inputs, err := m.machine.Inputs(ctx, visible.Matrix)
	if err != nil {
		return nil, err
	}
	m.classes, m.network = items.Names(set.Classes, classes), machine.NewNetwork(m.machine, len(classes))
	return m, m.network.Tune(ctx, inputs, labels, options.FineTuning, machine.NewDice(options.Seed, 1<<20), func(done int) {
		options.report("fine-tuning", done, options.FineTuning)
	})
}

// path appends a visible layer and hidden ones above it, each the parent of the one before.
func path(layers []machine.Layer, visible machine.Layer, hidden []int) []machine.Layer {
	visible.Parent = len(layers) + 1
	layers = append(layers, visible)
	for _, size := range hidden {
		layers = append(layers, machine.Layer{Unit: machine.Binary, Size: size, Parent: len(layers) + 1})
	}
	return layers
}

// newEncoder also returns the shape of pictures that it takes as plain numbers, so as not to resize them.
func newEncoder(ctx context.Context, list []dataset.Example, o *Options) (_ *items.Encoder, shape [3]int, _ error) {
	descriptor := o.Descriptor
	if len(list) > 0 && list[0].IsPicture() {
		descriptor = cmp.Or(descriptor, "pixels")
	}
	e, err := items.NewEncoder(ctx, list, o.forItems(descriptor))
	if err != nil || descriptor == o.Descriptor || filetree.IsPicture(list[0].Path) {
		return e, shape, err
	}
	first, err := list[0].Load()
	if seen := e.Descriptor.Draw(make([]float32, e.Len)); err != nil || seen.Width == first.Width && seen.Height == first.Height {
		return e, shape, err
	}
	return &items.Encoder{Len: len(first.Pix)}, [3]int{first.Width, first.Height, first.Channels}, nil
}

// newModel fits the input, and returns the items' states. With margins, a table of real numbers gets those.
func newModel(ctx context.Context, list []dataset.Example, o *Options, margins bool) (m *Model, _ *items.Rows, err error) {
	const loudness = 3
	m = &Model{}
	if m.encoder, m.shape, err = newEncoder(ctx, list, o); err != nil {
		return nil, nil, err
	}
	rows, err := m.encoder.Encode(ctx, list, o.forItems(""))
	if err != nil {
		return nil, nil, err
	}
	if rows.Rows == 0 {
		return nil, nil, errNothingRead
	}
	if m.shape[0] > 0 && (slices.Min(rows.Data) < 0 || slices.Max(rows.Data) > 1) { // no intensities to draw
		m.shape = [3]int{}
	}
	unit := cmp.Or(machine.Unit(o.Units), machine.UnitFor(rows.Matrix))
	if margins && unit == machine.Gaussian && m.encoder.Descriptor == nil && m.encoder.Clips == nil && m.shape[0] == 0 {
		m.margins = machine.NewMargins(rows.Matrix)
		rows.Matrix = m.margins.Scores(rows.Matrix)
	}
	if m.scaler, err = machine.NewScaler(rows.Matrix, unit, loudness, machine.NewDice(o.Seed, 1<<21).Rand); err != nil {
		return nil, nil, err
	}
	rows.Matrix, err = m.scaler.Apply(rows.Matrix)
	return m, rows, err
}

var errNothingRead = errors.New("no item can be read")

func (m *Model) fit(ctx context.Context, layers []machine.Layer, data machine.State, o *Options) error {
	run, err := machine.Train(ctx, layers, data, o.plan(layers, data.Len()),
		machine.Supervision{Checkpoint: o.Checkpoint, Resume: o.Resume, Jobs: o.Jobs, Progress: o.Progress})
	if err != nil {
		return err
	}
	m.machine = run.Machine
	m.history = run.History
	return nil
}

// TrainTagged fits a machine with a path for a set's pictures and one for their tags, which are
// the classes of the objects in each. The last hidden layer joins the paths, and the tags'
// layers have a quarter as many units. Pictures are described as photos by default.
func TrainTagged(ctx context.Context, set *dataset.Dataset, options Options) (*Model, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.FineTuning > 0 {
		return nil, errors.New("a machine of pictures and tags cannot be fine-tuned")
	}
	options.Descriptor = cmp.Or(options.Descriptor, "patches+hog+gist+colour")
	list := picturesOf(set)
	m, visible, err := newModel(ctx, list, &options, false)
	if err != nil {
		return nil, err
	}
	for c, n := range set.Counts() {
		if n > 0 {
			m.tags = append(m.tags, set.Classes[c])
		}
	}
	if len(m.tags) == 0 {
		return nil, fmt.Errorf("%s has no labelled object to serve as a tag", set.Path)
	}
	below := options.Hidden[:len(options.Hidden)-1]
	narrower := make([]int, len(below))
	for i, size := range below {
		narrower[i] = (size + 3) / 4
	}
	layers := path(nil, m.scaler.Layer(), below)
	tagLayer := len(layers)
	layers = path(layers, machine.Layer{Unit: machine.Binary, Size: len(m.tags)}, narrower)
	layers[tagLayer-1].Parent = len(layers)
	layers = append(layers, machine.Layer{Unit: machine.Binary, Size: options.Hidden[len(below)], Parent: -1})
	data := make(machine.State, len(layers))
	data[0], data[tagLayer] = visible.Matrix, kernel.NewMatrix(visible.Rows, len(m.tags))
	for i, item := range set.Items {
		for _, o := range item.Objects {
			if tag := slices.Index(m.tags, set.Classes[o.Class]); tag >= 0 && visible.Of(i).Rows > 0 {
				data[tagLayer].Row(visible.Starts[i])[tag] = 1
			}
		}
	}
	return m, m.fit(ctx, layers, data, &options)
}

func picturesOf(set *dataset.Dataset) []dataset.Example {
	list := make([]dataset.Example, len(set.Items))
	for i, item := range set.Items {
		list[i] = dataset.Example{Name: item.Name, Path: item.Path, Class: dataset.Unlabelled}
	}
	return list
}
