package photos

import (
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

// Cache keeps decoded photos for as long as it has Room, in bytes. It is safe to share.
type Cache struct {
	Room   int
	mu     sync.Mutex
	images map[cacheKey]*imaging.Image
}

type cacheKey struct{ item, turn int }

func (c *Cache) get(key cacheKey) *imaging.Image {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.images[key]
}

// Offer keeps a photo's picture, as training sees it, if there is room.
func (c *Cache) Offer(p *Photo, m *imaging.Image) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.images == nil {
		c.images = map[cacheKey]*imaging.Image{}
	}
	if key := (cacheKey{p.Item, p.Turn}); len(m.Pix) <= c.Room && c.images[key] == nil {
		c.Room -= len(m.Pix)
		c.images[key] = m
	}
}

// Picture returns a photo as training sees it: shrunk, and turned if it is a copy.
func (c *Cache) Picture(p *Photo, shrink int) (*imaging.Image, error) {
	m := c.get(cacheKey{p.Item, p.Turn})
	if m != nil {
		return m, nil
	}
	if m = c.get(cacheKey{p.Item, 0}); m == nil {
		m = p.LoadReduced(shrink)
	}
	if m == nil {
		whole, err := p.Load()
		if err != nil {
			return nil, err
		}
		m = Reduce(whole, shrink)
	}
	m = TurnImage(m, p.Turn)
	c.Offer(p, m)
	return m, nil
}

// Load decodes the photo's file.
func (p *Photo) Load() (*imaging.Image, error) {
	return (&dataset.Item{Path: p.Path, Stored: p.Stored}).Load()
}

// LoadReduced is the quick way to load and reduce a photo. It returns nil if it does not apply.
func (p *Photo) LoadReduced(shrink int) *imaging.Image {
	if shrink == 1 || p.Stored {
		return nil
	}
	return imaging.LoadReduced(p.Path, shrink)
}

// Reduce returns a picture that is shrink times smaller.
func Reduce(m *imaging.Image, shrink int) *imaging.Image {
	if shrink == 1 {
		return m
	}
	return imaging.Resize(m, max(m.Width/shrink, 1), max(m.Height/shrink, 1))
}
