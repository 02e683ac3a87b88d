package machine

import (
	"fmt"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/tensors"
)

// Store writes the machine into a file, under names that start with prefix.
func (m *Machine) Store(w *tensors.Writer, prefix string) {
	layers := make([]wireLayer, len(m.Layers))
	for l, layer := range m.Layers {
		layers[l] = wireLayer{Unit: string(layer.Unit), Size: layer.Size, Draws: layer.Draws, Parent: layer.Parent}
		w.Vector(fmt.Sprintf("%s.%d.bias", prefix, l), layer.Bias)
		w.Vector(fmt.Sprintf("%s.%d.usual", prefix, l), layer.Usual)
		if l < m.Top() {
			w.Matrix(fmt.Sprintf("%s.%d.weights", prefix, l), layer.W)
		}
	}
	tensors.PutJSON(w, prefix+".layers", layers)
}

// Restore reads what Store wrote. The result is of no use if the reader has failed.
func Restore(r *tensors.Reader, prefix string) *Machine {
	m := &Machine{}
	for _, l := range tensors.GetJSON[[]wireLayer](r, prefix+".layers") {
		m.Layers = append(m.Layers, Layer{Unit: Unit(l.Unit), Size: l.Size, Draws: l.Draws, Parent: l.Parent})
	}
	r.Require(len(m.Layers) >= 2, "the layers")
	for l := range m.Layers {
		layer := &m.Layers[l]
		joined := layer.Parent > l && layer.Parent <= m.Top() && m.Layers[layer.Parent].Unit != Gaussian || l == m.Top() && layer.Parent == -1
		if !r.Require(joined && layer.sound(), "the layers") {
			return m
		}
		layer.Bias, layer.Usual = r.Vector(fmt.Sprintf("%s.%d.bias", prefix, l), layer.Size), r.Vector(fmt.Sprintf("%s.%d.usual", prefix, l), layer.Size)
		if l < m.Top() {
			layer.W = r.Matrix(fmt.Sprintf("%s.%d.weights", prefix, l), layer.Size, m.Layers[layer.Parent].Size)
		}
	}
	return m
}

func (l *Layer) sound() bool {
	return l.Size > 0 && slices.Contains([]Unit{Binary, Gaussian, Count}, l.Unit) && (l.Unit == Count) == (l.Draws > 0) && l.Draws <= mostDraws
}

// Store writes the scaler into a file.
func (s *Scaler) Store(w *tensors.Writer) {
	tensors.PutJSON(w, "scaler", wireScaler{Unit: string(s.Unit), Len: s.Len, Draws: s.Draws})
	if s.Unit == Gaussian {
		w.Vector("scaler.centre", s.Centre)
		w.Matrix("scaler.axes", s.Axes)
	}
}

// RestoreScaler reads a scaler from vectors of some length to a machine's first layer.
func RestoreScaler(r *tensors.Reader, inputs int, m *Machine) *Scaler {
	stored := tensors.GetJSON[wireScaler](r, "scaler")
	s := Scaler{Unit: Unit(stored.Unit), Len: stored.Len, Draws: stored.Draws}
	if s.Unit == Gaussian {
		s.Centre, s.Axes = r.Vector("scaler.centre", inputs), r.Matrix("scaler.axes", tensors.Any, inputs)
	}
	if r.Err() == nil {
		have, want := s.Layer(), m.Layers[0]
		r.Require(s.Len == inputs && have.Unit == want.Unit && have.Size == want.Size && have.Draws == want.Draws, "the input")
	}
	return &s
}

// Store writes the network into a file.
func (n *Network) Store(w *tensors.Writer) {
	n.Machine.Store(w, "network")
	for l := 1; l < len(n.Context); l++ {
		w.Matrix(fmt.Sprintf("network.%d.context", l), n.Context[l])
	}
}

// RestoreNetwork reads the network of a machine, which tells so many classes apart.
func RestoreNetwork(r *tensors.Reader, m *Machine, classes int) *Network {
	n := &Network{Machine: Restore(r, "network")}
	if !r.Require(n.Top() == m.Top()+1 && n.Layers[max(n.Top(), 0)].Size == classes, "the classifier") {
		return n
	}
	n.Context = make([]kernel.Matrix, m.Top())
	for l := range m.Layers {
		r.Require(n.Layers[l].Size == m.Layers[l].Size && n.Layers[l].Parent == l+1, "the classifier")
		if l > 0 && l < m.Top() {
			n.Context[l] = r.Matrix(fmt.Sprintf("network.%d.context", l), m.Layers[l].Size, m.Layers[l+1].Size)
		}
	}
	return n
}
