package items

import (
	"context"
	"errors"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/transductive"
)

// Network describes pictures as package embedding does. It is safe to share.
type Network struct {
	// Regions, if set, is the space in which each picture's regions are kept too.
	Regions *transductive.Space

	mu     sync.Mutex
	opened *backbone.Network
}

// Open returns the network. The first call fetches its weights, if this machine lacks them.
func (n *Network) Open(ctx context.Context) (_ *backbone.Network, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.opened == nil {
		n.opened, err = backbone.Open(ctx, embedding.Name, backbone.Options{Download: true})
	}
	return n.opened, err
}

// NewNetworkEncoder returns the encoder of [embedding.Name].
func NewNetworkEncoder() *Encoder { return &Encoder{Network: &Network{}, Len: embedding.Len} }

// describe returns a picture's vector, and its regions if those are kept.
func (n *Network) describe(ctx context.Context, item *dataset.Example, w *worker) ([]float32, embedding.Record, error) {
	if w.scanner == nil {
		net, err := n.Open(ctx)
		if err != nil {
			return nil, nil, fatal{err}
		}
		w.scanner = net.NewScanner(1)
	}
	photo, err := embedding.Open(item)
	if err != nil {
		return nil, nil, err
	}
	cells, err := embedding.Cells(ctx, w.scanner, photo, embedding.FullCells)
	if _, unreadable := errors.AsType[backbone.PhotoError](err); unreadable {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, fatal{err}
	}
	if n.Regions == nil {
		return embedding.Vector(cells), nil, nil
	}
	return embedding.Vector(cells), embedding.NewRecord(cells, photo.Width, photo.Height, *n.Regions), nil
}
