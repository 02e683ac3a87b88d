package features

import (
	"slices"
	"sync"

	"github.com/hierdet/hdet/internal/kernel"
)

// tileSize is the side, in cells, of the pieces into which a Background cuts its maps.
const tileSize = 32

// Background estimates the statistics of cells in pictures of anything. Its methods
// may be called from several goroutines; the order of the calls to Add affects only
// rounding.
//
// The covariance at an offset is the sum, over all pairs of cells at that offset
// within a tile, of the products of their deviations from the mean, divided by the
// number of cells and not of pairs. That makes every matrix assembled from it
// positive semi-definite. In return it shrinks the covariance at offset (dx, dy) by
// (1 - |dx|/32)(1 - |dy|/32), or more for maps smaller than 32 x 32 cells.
type Background struct {
	channels, reach int

	mu          sync.Mutex
	tiles       []ByteMap
	sums        []uint64
	cells       int
	covariances *covariances // nil until needed, and after Add
}

// NewBackground returns an empty estimate for offsets of up to reach cells each way,
// which serves windows of up to reach+1 cells a side.
func NewBackground(channels, reach int) *Background {
	return &Background{channels: channels, reach: max(reach, 0), sums: make([]uint64, channels)}
}

// Add includes a copy of m, which must have the background's number of channels.
func (b *Background) Add(m *ByteMap) {
	if m.Channels != b.channels {
		panic("features: the map and the background differ in their channels")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	across, down := (m.Cols+tileSize-1)/tileSize, (m.Rows+tileSize-1)/tileSize
	for j := range down {
		for i := range across {
			x0, x1, y0, y1 := i*m.Cols/across, (i+1)*m.Cols/across, j*m.Rows/down, (j+1)*m.Rows/down
			data := make([]uint8, 0, (x1-x0)*(y1-y0)*m.Channels)
			for y := y0; y < y1; y++ {
				data = append(data, m.Data[(y*m.Cols+x0)*m.Channels:(y*m.Cols+x1)*m.Channels]...)
			}
			b.tiles = append(b.tiles, ByteMap{Cols: x1 - x0, Rows: y1 - y0, Channels: m.Channels, Data: data})
		}
	}
	for cell := range m.Cols * m.Rows {
		for c, v := range m.Data[cell*m.Channels:][:m.Channels] {
			b.sums[c] += uint64(v)
		}
	}
	b.cells += m.Cols * m.Rows
	b.covariances = nil
}

// Mean returns the mean cell in feature units, or zeros if nothing has been added.
func (b *Background) Mean() []float32 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mean()
}

func (b *Background) mean() []float32 {
	if b.covariances != nil {
		return slices.Clone(b.covariances.mean)
	}
	mean := make([]float32, b.channels)
	for c, sum := range b.sums {
		mean[c] = float32(float64(sum) / ByteScale / float64(max(b.cells, 1)))
	}
	return mean
}

// estimate returns the statistics of the maps added so far, or nil if they had no cells.
func (b *Background) estimate() *covariances {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.covariances == nil && b.cells > 0 {
		s := newSpectrum(b.mean(), b.reach)
		s.add(b.tiles)
		b.covariances = s.covariances(b.cells)
	}
	return b.covariances
}

// covariances holds the covariance of a cell with the cell (dx, dy) from it, for
// |dx| <= reach and 0 <= dy <= reach.
type covariances struct {
	mean   []float32
	reach  int
	blocks kernel.Matrix // a row for each offset
}

// at returns a square matrix whose element (i, j) is the covariance of channel i
// of the cell at the offset with channel j of the cell at the origin.
func (c *covariances) at(dx, dy int) []float32 {
	return c.blocks.Row(dy*(2*c.reach+1) + dx + c.reach)
}
