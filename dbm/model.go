package dbm

import (
	"context"
	"errors"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/internal/machine"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/tensors"
)

// Model is a trained machine. It is immutable, so goroutines may share it.
type Model struct {
	history []machine.Epoch
	tags    []string
	classes []string
	encoder *items.Encoder
	// shape is the width, height and channels of pictures that the encoder takes as plain numbers, or zeros.
	shape   [3]int
	margins *machine.Margins // nil but for a table of real numbers
	scaler  *machine.Scaler
	machine *machine.Machine
	network *machine.Network // nil unless fine-tuned
}

// Epoch is a point of the learning curves.
type Epoch struct {
	// Layer is the one that was being pretrained, or 0 for the whole machine.
	Layer int `json:"layer"`
	// Error is the mean squared error with which a layer's input was reconstructed.
	Error float64 `json:"error"`
	// Gap is by how much the chains' mean energy lay above the data's. It is near 0 while they mix.
	Gap     float64      `json:"gap"`
	Sampler temper.Stats `json:"sampler,omitzero"`
}

// Curves returns the epochs of training.
func (m *Model) Curves() (curves []Epoch) {
	for _, e := range m.history {
		curves = append(curves, Epoch(e))
	}
	return curves
}

// Sizes returns the number of units in each layer: the first input's path, then the tags'
// if there is one, then the top.
func (m *Model) Sizes() (sizes []int) {
	for _, l := range m.machine.Layers {
		sizes = append(sizes, l.Size)
	}
	return sizes
}

// Units returns the kind of the first input's units.
func (m *Model) Units() string { return string(m.scaler.Unit) }

// TagNames returns the tags that the machine knows, if any.
func (m *Model) TagNames() []string { return slices.Clone(m.tags) }

// Classes returns the classes of a fine-tuned model.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// given returns a batch in which only the first input is present, and the items' rows.
func (m *Model) given(ctx context.Context, list []dataset.Example, w Work) (machine.State, *items.Rows, error) {
	rows, err := m.encoder.Encode(ctx, list, w.forItems(""))
	if err != nil {
		return nil, nil, err
	}
	if rows.Rows == 0 {
		return nil, nil, errNothingRead
	}
	s, x := make(machine.State, len(m.machine.Layers)), rows.Matrix
	if m.margins != nil {
		x = m.margins.Scores(x)
	}
	s[0], err = m.scaler.Apply(x)
	return s, rows, err
}

// infer returns each item's mean state of a layer, or nil for one that cannot be read.
func (m *Model) infer(ctx context.Context, list []dataset.Example, layer int, w Work) ([][]float32, error) {
	const rounds = 10
	given, rows, err := m.given(ctx, list, w)
	if err != nil {
		return nil, err
	}
	s, err := m.machine.WithJobs(w.Jobs).Infer(ctx, given, rounds, layer)
	if err != nil {
		return nil, err
	}
	return byItem(s[layer], rows.Starts), nil
}

func byItem(x kernel.Matrix, starts []int) [][]float32 {
	means := make([][]float32, len(starts)-1)
	for i := range means {
		if n := starts[i+1] - starts[i]; n > 0 {
			means[i] = make([]float32, x.Cols)
			for row := range n {
				kernel.Axpy(means[i], 1/float32(n), x.Row(starts[i]+row))
			}
		}
	}
	return means
}

// Encode returns each item's features: the mean-field posterior of the top layer. An item
// that cannot be read gets nil.
func (m *Model) Encode(ctx context.Context, list []dataset.Example, w Work) ([][]float32, error) {
	return m.infer(ctx, list, m.machine.Top(), w)
}

// FillTags returns each picture's chance of each of [Model.TagNames], or nil if it cannot be read.
func (m *Model) FillTags(ctx context.Context, list []dataset.Example, w Work) ([][]float32, error) {
	if len(m.tags) == 0 {
		return nil, errNoTags
	}
	return m.infer(ctx, list, m.tagLayer(), w)
}

var errNoTags = errors.New("the machine was trained without tags")

func (m *Model) tagLayer() int { return m.machine.Visible()[1] }

// Classify returns each item's chance of each of [Model.Classes], or nil if it cannot be read.
func (m *Model) Classify(ctx context.Context, list []dataset.Example, w Work) ([][]float32, error) {
	if m.network == nil {
		return nil, errors.New("the machine has not been fine-tuned, so it knows no classes")
	}
	given, rows, err := m.given(ctx, list, w)
	if err != nil {
		return nil, err
	}
	inputs, err := m.machine.WithJobs(w.Jobs).Inputs(ctx, given[0])
	if err != nil {
		return nil, err
	}
	network := machine.Network{Machine: m.network.WithJobs(w.Jobs), Context: m.network.Context}
	return byItem(network.Classify(inputs), rows.Starts), nil
}

// LabelError returns the share of a set's readable items that [Model.Classify] gets wrong.
func (m *Model) LabelError(ctx context.Context, set *dataset.Examples, w Work) (float64, error) {
	chances, err := m.Classify(ctx, set.Items, w)
	var wrong, all float64
	for i, row := range chances {
		if row == nil {
			continue
		}
		if all++; m.classes[slices.Index(row, slices.Max(row))] != set.Classes[set.Items[i].Class] {
			wrong++
		}
	}
	return wrong / max(all, 1), err
}

// A machine with margins is of the second version, and any other still of the first.
const fileKind, plainVersion, tableVersion = "dbm", 1, 2

// Save writes the model to a file, which is never left half written.
func (m *Model) Save(path string) error {
	w := tensors.NewWriter(fileKind, plainVersion, wireSettings{History: machine.NewWireHistory(m.history), Tags: m.tags, Shape: m.shape})
	if m.margins != nil {
		w.Version = tableVersion
		m.margins.Store(w)
	}
	m.encoder.Store(w)
	m.scaler.Store(w)
	m.machine.Store(w, "machine")
	if m.network != nil {
		w.Classes, w.Groups = m.classes, [][]string{m.classes}
		m.network.Store(w)
	}
	return w.Save(path)
}

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	var settings wireSettings
	r, err := tensors.Open(path, fileKind, tableVersion, &settings)
	if err != nil {
		return nil, err
	}
	m := &Model{history: settings.History.Epochs(), tags: settings.Tags, shape: settings.Shape}
	if m.classes, m.encoder, m.machine = r.Classes, items.Restore(r), machine.Restore(r, "machine"); r.Err() != nil {
		return nil, r.Err()
	}
	m.scaler, m.margins = machine.RestoreScaler(r, m.encoder.Len, m.machine), machine.RestoreMargins(r, m.encoder.Len)
	r.Require(m.shape == [3]int{} || slices.Min(m.shape[:]) > 0 && slices.Max(m.shape[:]) <= m.encoder.Len && m.shape[0]*m.shape[1]*m.shape[2] == m.encoder.Len && (m.shape[2] == 1 || m.shape[2] == 3), "the pictures' shape")
	leaves := m.machine.Visible()
	r.Require(len(leaves) == 1+min(len(m.tags), 1) && (len(m.tags) == 0 || m.machine.Layers[leaves[1]].Size == len(m.tags)), "the tags")
	if len(m.classes) > 0 {
		m.network = machine.RestoreNetwork(r, m.machine, len(m.classes))
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return m, nil
}
