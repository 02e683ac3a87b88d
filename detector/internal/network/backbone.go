package network

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/hierdet/hdet/internal/backbone"
)

// Backbone names the network that a model was trained on, and opens it when it is first
// needed. It never downloads. Goroutines may share it.
type Backbone struct {
	// Name is that of a published network, or else the path of a folder.
	Name, SHA256 string
	Channels     int

	mu     sync.Mutex
	opened map[backboneMode]*backbone.Network
}

type backboneMode struct{ float, uncached bool }

// NewBackbone takes a network that was opened in the usual way.
func NewBackbone(net *backbone.Network) (_ *Backbone, err error) {
	b := &Backbone{Name: net.Name(), SHA256: net.SHA256(), Channels: net.Channels(), opened: map[backboneMode]*backbone.Network{{}: net}}
	if !backbone.Known(b.Name) {
		b.Name, err = filepath.Abs(b.Name)
	}
	return b, err
}

// Check refuses a network that is not the model's.
func (b *Backbone) Check(net *backbone.Network) error {
	if net.SHA256() != b.SHA256 || net.Channels() != b.Channels {
		return fmt.Errorf("%s holds other weights than the model was trained on: their SHA-256 is %.12s, not %.12s", net.Name(), net.SHA256(), b.SHA256)
	}
	return nil
}

func (b *Backbone) open(ctx context.Context, mode backboneMode) (*backbone.Network, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if net := b.opened[mode]; net != nil {
		return net, nil
	}
	net, err := backbone.Open(ctx, b.Name, backbone.Options{Exact: mode.float, NoCache: mode.uncached})
	if err != nil {
		return nil, fmt.Errorf("the model's network: %w", err)
	}
	if err := b.Check(net); err != nil {
		return nil, err
	}
	if b.opened == nil {
		b.opened = map[backboneMode]*backbone.Network{}
	}
	b.opened[mode] = net
	return net, nil
}
