package detector

import (
	"context"
	"errors"

	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/inside"
)

// Features names what the model looks at: "hog", a published network such as "dinov2", or
// the folder of a network.
//
// A model does not contain its network, and never downloads it: a [Scanner] fails if the weights
// are not on this machine, or are not those that the model was trained on. Package features
// can fetch them.
func (m *Model) Features() string {
	if p, ok := m.content.Proposer.(*network.Model); ok {
		return p.Name
	}
	return "hog"
}

// EnoughPixels is for hdet's own packages. It returns how many of a photo's pixels the model has a use for, or 0 for all.
func (m *Model) EnoughPixels(inside.Pass) float64 {
	if p, ok := m.content.Proposer.(*network.Model); ok && p.Crop.Side == 0 {
		return backbone.EnoughPixels(p.Cells)
	}
	return 0
}

// WithNetwork returns the same model, taking its network's weights from another place: a folder,
// or a published name. It refuses other weights than the model's own.
func (m *Model) WithNetwork(ctx context.Context, name string) (*Model, error) {
	p, ok := m.content.Proposer.(*network.Model)
	if !ok {
		return nil, errors.New("the model is on HOG, and has no network")
	}
	net, err := backbone.Open(ctx, name, backbone.Options{})
	if err == nil {
		err = p.Check(net)
	}
	if err != nil {
		return nil, err
	}
	content, moved := m.content.Clone(), p.Clone()
	if moved.Backbone, err = network.NewBackbone(net); err != nil {
		return nil, err
	}
	content.Proposer = moved
	return New(content)
}
