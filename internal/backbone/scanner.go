package backbone

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/vit"
)

const (
	// Depths is the number of blocks after which cells are kept: each quarter of the network.
	Depths = 4
	// CellScale is what a cell's values are multiplied by before they are rounded.
	CellScale = vit.CellScale

	// revision changes with the way in which a view is drawn, or an entry laid out.
	revision = 1
)

// Cells is what the network makes of a view.
type Cells struct {
	Grid
	Channels int
	// Depth holds, for each quarter, channel c of a cell at (row*Cols+col)*Channels+c. A cell is
	// layer-normalised with no affine map, multiplied by CellScale, and clamped to ±127.
	Depth [Depths][]int8
	// Token is the class token after the final LayerNorm.
	Token []float32
}

// Scanner is the scratch space for running a network, for one goroutine at a time.
type Scanner struct {
	net       *Network
	jobs      int
	pass      *vit.Pass
	resampler imaging.Resampler
	picture   imaging.Image
}

// NewScanner returns a scanner that spreads each photo over jobs threads, or over all cores for 0.
// For many photos, a scanner of one thread on each core is faster.
func (n *Network) NewScanner(jobs int) *Scanner { return &Scanner{net: n, jobs: jobs} }

// entry returns the key and size of a view in the cache. It holds the depths, and then the token.
func (n *Network) entry(p *Photo, v View) (_ cellcache.Key, size int, err error) {
	if err = v.check(); err == nil {
		err = p.identify(n.cache)
	}
	key := cellcache.KeyOf(fmt.Sprintln(revision, vit.Revision, n.sum, n.config, n.options.Exact, p.Width, p.Height, p.pixelSum, v.Grid, p.box(v), v.Mirror))
	return key, (Depths*v.Rows*v.Cols + 4) * n.Channels(), err
}

// Cached reports whether the cache seems to hold a view.
func (s *Scanner) Cached(p *Photo, v View) bool {
	key, size, err := s.net.entry(p, v)
	return err == nil && s.net.cache.Has(key, size)
}

// Cells returns a view's cells, from the cache if they are there. They are the caller's to keep.
func (s *Scanner) Cells(ctx context.Context, p *Photo, v View) (*Cells, error) {
	n := s.net
	key, size, err := n.entry(p, v)
	if err != nil {
		return nil, err
	}
	data := n.cache.Get(key, size)
	found := data != nil
	if !found {
		data = make([]byte, size)
	}
	c := &Cells{Grid: v.Grid, Channels: n.Channels(), Token: make([]float32, n.Channels())}
	out, each := vit.Output{Token: c.Token}, v.Rows*v.Cols*c.Channels
	for d := range c.Depth {
		c.Depth[d] = unsafe.Slice((*int8)(unsafe.Pointer(&data[d*each])), each)
		out.Taps = append(out.Taps, vit.Tap{Block: (d + 1) * n.config.Blocks / Depths, Cells: c.Depth[d]})
	}
	if found {
		_, err := binary.Decode(data[Depths*each:], binary.LittleEndian, c.Token)
		return c, err
	}
	if err := s.run(ctx, p, v, out); err != nil {
		return nil, err
	}
	if _, err := binary.Encode(data[Depths*each:], binary.LittleEndian, c.Token); err != nil {
		return nil, err
	}
	if err := n.cache.Put(key, data); err != nil {
		n.warned.Do(func() {
			n.options.Notify(fmt.Sprintf("cells are not being cached (%v); HDET_CACHE names another place", err))
		})
	}
	return c, nil
}

// Final returns a view's cells after the last block and the final LayerNorm, unrounded, laid out
// as a depth of [Cells]. The cache does not hold these.
func (s *Scanner) Final(ctx context.Context, p *Photo, v View) ([]float32, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	channels := s.net.Channels()
	out := vit.Output{Token: make([]float32, channels), Cells: make([]float32, v.Rows*v.Cols*channels)}
	if err := s.run(ctx, p, v, out); err != nil {
		return nil, err
	}
	return out.Cells, nil
}

func (s *Scanner) run(ctx context.Context, p *Photo, v View, out vit.Output) error {
	err := p.draw(&s.picture, v, &s.resampler)
	if err != nil {
		return err
	}
	if s.pass == nil {
		m, err := s.net.Model(ctx, s.jobs)
		if err != nil {
			return err
		}
		s.pass = m.NewPass(s.jobs)
	}
	if err = s.pass.Run(ctx, &s.picture, out); errors.Is(err, vit.ErrNotFinite) {
		return fmt.Errorf("%s: %w", s.net.weights, err)
	}
	return err
}
