package backbone

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/hub"
	"github.com/hierdet/hdet/internal/reduced"
	"github.com/hierdet/hdet/internal/vit"
)

const (
	// Patch is the side of a cell, in the pixels that the network sees.
	Patch = vit.Patch
	// MaxCells is the size of the largest grid.
	MaxCells = 16384
)

// Grid is a number of cells each way.
type Grid struct{ Rows, Cols int }

// GridFor returns the grid for a picture of that size: nearly its shape, and at most so many cells.
func GridFor(width, height, cells int) Grid {
	if width < height {
		g := GridFor(height, width, cells)
		return Grid{g.Cols, g.Rows}
	}
	cells = max(cells, 1)
	aspect := float64(max(width, 1)) / float64(max(height, 1))
	ideal := int(math.Sqrt(float64(cells) / aspect))
	best, least := Grid{1, 1}, math.Inf(1)
	for rows := max(ideal, 1); rows <= min(ideal+1, cells); rows++ {
		for _, cols := range []int{cells / rows, min(cells/rows, int(math.Round(float64(rows)*aspect)))} {
			// Stretching by a share is twice as bad as leaving that share of the cells unused.
			stretch, unused := float64(cols)/float64(rows)/aspect, float64(cells)/float64(rows*cols)
			if loss := max(stretch*stretch, 1/(stretch*stretch)) * unused; loss < least {
				best, least = Grid{rows, cols}, loss
			}
		}
	}
	return best
}

// EnoughPixels returns how many of a photo's pixels serve a grid of so many cells. It is the same
// for all usual grids, so that training, detection and search find each other's cells in the cache.
func EnoughPixels(cells int) float64 {
	const usual, share = 4095, 0.87 // a phone's 12 megapixels are then divided by 4 each way
	return share * float64(max(cells, usual)*Patch*Patch)
}

// View is what the network is shown of a photo.
type View struct {
	Grid
	// Box is stretched to fill the grid. The zero Box is the whole photo.
	Box imaging.Box
	// Mirror swaps left and right.
	Mirror bool
}

// ErrGrid is wrapped by the error for a grid that is empty or too large.
var ErrGrid = errors.New("outside the limits of 1 to 16,384 cells")

func (v View) check() error {
	if v.Rows < 1 || v.Cols < 1 || v.Rows > MaxCells/v.Cols {
		return fmt.Errorf("a grid of %d by %d is %w", v.Rows, v.Cols, ErrGrid)
	}
	if b := v.Box; b != (imaging.Box{}) && !(b.W > 0 && b.H > 0 && math.Abs(b.X)+math.Abs(b.Y)+b.W+b.H < 1e9) {
		return fmt.Errorf("the box %v is empty or far outside the photo", b)
	}
	return nil
}

// Photo is a picture, known by its upright pixels wherever they came from. It is for one goroutine at a time.
type Photo struct {
	// Width and Height are those of the upright picture.
	Width, Height int
	// CutShort marks a JPEG file whose end is missing, and grey.
	CutShort bool

	// path and fileSum are set for a file, which is decoded only when the cache lacks something.
	path, fileSum string
	picture       *imaging.Image
	pixelSum      []byte
	mipmap        *imaging.Mipmap
}

// ReadPhoto reads a file's header and checksum.
func ReadPhoto(path string) (*Photo, error) {
	header, err := imaging.LoadHeader(path)
	if err != nil {
		return nil, err
	}
	sum, err := hub.SHA256(path)
	if err != nil {
		return nil, err
	}
	return &Photo{Width: header.Width, Height: header.Height, CutShort: header.CutShort, path: path, fileSum: sum}, nil
}

// Reduced returns a large JPEG file's photo at [EnoughPixels], which is far quicker to decode. Any other is returned as it is.
func (p *Photo) Reduced() *Photo {
	factor := reduced.Factor(p.Width, p.Height, EnoughPixels(0))
	if p.path == "" || factor == 1 {
		return p
	}
	if m := imaging.LoadReduced(p.path, factor); m != nil {
		return PhotoOf(m)
	}
	return p
}

// PhotoOf returns the photo of a picture, which must not change while that is in use.
func PhotoOf(m *imaging.Image) *Photo { return &Photo{Width: m.Width, Height: m.Height, picture: m} }

// PhotoError is the error of a file whose header could be read, but not its pixels.
type PhotoError struct{ error }

func (p *Photo) decode() (err error) {
	if p.picture != nil {
		return nil
	}
	if p.picture, err = imaging.Load(p.path); err != nil {
		return PhotoError{err}
	}
	return nil
}

// identify finds the checksum of the pixels. For a file, the cache remembers it.
func (p *Photo) identify(cache *cellcache.Cache) error {
	alias := cellcache.KeyOf(fmt.Sprintln(revision, "pixels of", p.fileSum))
	if p.pixelSum == nil && p.path != "" {
		p.pixelSum = cache.Get(alias, sha256.Size)
	}
	if p.pixelSum != nil || cache.Cap == 0 {
		return nil
	}
	if err := p.decode(); err != nil {
		return err
	}
	sum := sha256.Sum256(p.picture.Pix)
	if p.pixelSum = sum[:]; p.path != "" {
		_ = cache.Put(alias, p.pixelSum) // the file is decoded again next time
	}
	return nil
}

// box returns the part of p that v shows.
func (p *Photo) box(v View) imaging.Box {
	if v.Box == (imaging.Box{}) {
		return imaging.Box{W: float64(p.Width), H: float64(p.Height)}
	}
	return v.Box
}

// draw makes dst what the network sees of v.
func (p *Photo) draw(dst *imaging.Image, v View, r *imaging.Resampler) error {
	if err := p.decode(); err != nil {
		return err
	}
	if p.mipmap == nil {
		p.mipmap = imaging.NewMipmap(p.picture)
	}
	r.Sample(dst, p.mipmap, p.box(v), v.Cols*Patch, v.Rows*Patch)
	if v.Mirror {
		for row := range slices.Chunk(dst.Pix, dst.Width) {
			slices.Reverse(row)
		}
	}
	return nil
}
