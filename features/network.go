package features

import (
	"context"
	"sync"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

// NetworkOptions are the settings of [OpenNetwork]. The zero value works, and never downloads.
type NetworkOptions struct {
	// Download allows fetching weights that the Hugging Face hub's cache lacks.
	Download bool
	// Progress, unless nil, is told a download's bytes so far and in all.
	Progress func(done, total int64)
	// Cells is the most cells that a picture is resized to, up to 16,384. The default is 256, but
	// a picture whose sides are multiples of 14 keeps its size: in [Network.Describe], only if
	// that gives 64 to 1,369 cells.
	Cells int
	// Exact computes in float32, several times more slowly, in place of 8 bits.
	Exact bool
	// NoCache leaves the cache of cells on disk alone.
	NoCache bool
	// Jobs is the number of goroutines for one picture, by default one for each core. For many
	// pictures it is faster to give 1, and to call from several goroutines.
	Jobs int
}

// Network is a frozen DINOv2. Goroutines may share it.
type Network struct {
	net      *backbone.Network
	cells    int
	scanners sync.Pool
}

// OpenNetwork returns "dinov2", "dinov2-base" or "dinov2-registers", or the network in a
// folder that holds a config.json and a model.safetensors.
func OpenNetwork(ctx context.Context, name string, options NetworkOptions) (*Network, error) {
	net, err := backbone.Open(ctx, name, backbone.Options{
		Download: options.Download, Progress: options.Progress, Exact: options.Exact, NoCache: options.NoCache,
	})
	if err != nil {
		return nil, err
	}
	return &Network{net, options.Cells, sync.Pool{New: func() any { return net.NewScanner(options.Jobs) }}}, nil
}

// Describe returns one vector for a whole picture: the class token after the final LayerNorm.
func (n *Network) Describe(ctx context.Context, m *imaging.Image) ([]float32, error) {
	s := n.scanners.Get().(*backbone.Scanner)
	defer n.scanners.Put(s)
	return s.Describe(ctx, backbone.PhotoOf(m), n.cells)
}

// Cells returns the last block's cells after the final LayerNorm. The grid covers the whole picture evenly.
func (n *Network) Cells(ctx context.Context, m *imaging.Image) (*Map, error) {
	s := n.scanners.Get().(*backbone.Scanner)
	defer n.scanners.Put(s)
	grid, values, err := s.Export(ctx, backbone.PhotoOf(m), n.cells)
	if err != nil {
		return nil, err
	}
	return &Map{Cols: grid.Cols, Rows: grid.Rows, Channels: n.net.Channels(), Data: values}, nil
}
