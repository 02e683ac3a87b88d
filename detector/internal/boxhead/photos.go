package boxhead

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

// Photo is the cells of a photo or a tile, and its labels.
type Photo struct {
	Cells *backbone.Cells
	// Region is what the cells show, in the pixels of the boxes. Boxes may reach outside it.
	Region imaging.Box
	// Boxes are the objects. What lies in Ignored is neither object nor background.
	Boxes, Ignored []imaging.Box
	// Partial says that objects of other kinds are unlabelled, and should still be proposed.
	Partial bool
}

// Photos is a training set.
type Photos struct {
	Len int
	// Get returns photo i, which it may share between calls. It is called as by parallel.For.
	Get func(ctx context.Context, worker, i int) (Photo, error)
}

// checked returns a Get that refuses photos which a head of so many channels cannot read.
func (s Photos) checked(channels int) Photos {
	return Photos{s.Len, func(ctx context.Context, worker, i int) (Photo, error) {
		photo, err := s.Get(ctx, worker, i)
		switch {
		case err != nil:
		case photo.Cells.Channels != channels:
			err = fmt.Errorf("the box head reads cells of %d channels, and photo %d has %d", channels, i+1, photo.Cells.Channels)
		case !(photo.Region.W > 0 && photo.Region.H > 0):
			err = fmt.Errorf("the cells of photo %d show an empty region", i+1)
		}
		return photo, err
	}}
}

// mostCells bounds a training window, since likeness costs the square of it.
const mostCells = 768

// randomWindow mirrors half of the photos, and crops half of them and all large ones.
func randomWindow(g backbone.Grid, rng *rand.Rand) window {
	w := window{Grid: g, mirror: rng.IntN(2) == 0}
	if rng.IntN(2) == 0 {
		w.Cols -= rng.IntN(g.Cols/3 + 1)
		w.Rows -= rng.IntN(g.Rows/3 + 1)
	}
	if shrink := math.Sqrt(mostCells / float64(w.Rows*w.Cols)); shrink < 1 {
		w.Cols, w.Rows = max(1, int(float64(w.Cols)*shrink)), max(1, int(float64(w.Rows)*shrink))
	}
	w.col, w.row = rng.IntN(g.Cols-w.Cols+1), rng.IntN(g.Rows-w.Rows+1)
	return w
}

// truth returns the labels as a window shows them. An object that lies mostly outside is ignored.
func (p *Photo) truth(w window) *truth {
	t, bounds := &truth{partial: p.Partial}, boundsOf(w.Grid)
	add := func(boxes []imaging.Box, ignored bool) {
		for _, b := range boxes {
			r := rectOf(b, p.Region, p.Cells.Grid)
			r = rect{r[0] - float32(w.col), r[1] - float32(w.row), r[2] - float32(w.col), r[3] - float32(w.row)}
			if w.mirror {
				r[0], r[2] = bounds[2]-r[2], bounds[2]-r[0]
			}
			switch seen := r.shared(&bounds); {
			case !(seen > 0):
			case ignored || seen < 0.4*r.area():
				t.ignored = append(t.ignored, r.within(bounds))
			default:
				t.objects = append(t.objects, r.within(bounds))
			}
		}
	}
	add(p.Boxes, false)
	add(p.Ignored, true)
	return t
}
