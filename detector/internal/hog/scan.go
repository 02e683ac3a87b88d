package hog

import (
	"cmp"
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/boxgrid"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
)

// Position names a window of the pyramid by its level and its top left cell.
type Position struct{ Level, X, Y int }

// Peak is a window that scores at least as high as its eight neighbours.
type Peak struct {
	Position
	View  int
	Score float32
	// Box is the object's box after the view's Place, within the picture.
	Box imaging.Box
	// Window holds the window's features, if the Query asked for them.
	Window []uint8
}

// strongerFirst is a total order, so that no result depends on the order of tiles.
func strongerFirst(a, b Peak) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return cmp.Or(a.View-b.View, a.Level-b.Level, a.Y-b.Y, a.X-b.X)
}

// Query changes what a scan returns. The zero Query is that of detection.
type Query struct {
	// Exact scores every window with unrounded weights.
	Exact bool
	// Fast scans every other level.
	Fast bool
	// Windows asks for each peak's features.
	Windows bool
	// Accept, if set, leaves out the peaks for which it returns false. It sees
	// their boxes before Place.
	Accept func(Peak) bool
}

// Scan is the scratch space of the scan. It serves one call at a time.
type Scan struct {
	*Plan
	workers  []scanWorker
	scanning *parallel.Loop
	spans    []span
	limits   []int
	tiles    []tile
	query    Query
	picture  *imaging.Mipmap
}

type scanWorker struct {
	extractor *features.Extractor
	cells     features.ByteMap
	scores    []float32
	above     []int32
	window    []uint8
	peaks     [][]Peak  // by view
	floors    []float32 // by view: a weaker peak cannot be among the best
}

// NewScan returns a Scan that divides each picture among jobs goroutines.
func (p *Plan) NewScan(jobs int) *Scan {
	views := len(p.model.Templates)
	s := &Scan{Plan: p, workers: make([]scanWorker, jobs), spans: make([]span, views), limits: make([]int, views)}
	for i := range s.workers {
		s.workers[i] = scanWorker{
			extractor: features.NewExtractor(p.model.Coarse),
			peaks:     make([][]Peak, views),
			floors:    make([]float32, views),
		}
	}
	s.scanning = parallel.NewLoop(jobs, s.scanTile)
	return s
}

// Peaks returns each view's best peaks above its threshold, strongest first. The
// result is valid until the next call.
func (s *Scan) Peaks(ctx context.Context, picture *imaging.Mipmap, q Query) ([][]Peak, error) {
	m, bounds := s.model, picture.Image().Bounds()
	s.query, s.picture = q, picture
	typicalPhotos := max(1, 2*bounds.Area()/(m.Diagonal*m.Diagonal))
	for v := range m.Templates {
		s.spans[v] = m.levels(&m.Templates[v], bounds)
		s.limits[v] = int(float64(m.Templates[v].Limit) * typicalPhotos)
		for i := range s.workers {
			s.workers[i].peaks[v] = s.workers[i].peaks[v][:0]
			s.workers[i].floors[v] = m.Templates[v].Threshold
		}
	}
	s.tiles = m.appendTiles(s.tiles[:0], s.spans, bounds)
	if q.Fast {
		s.tiles = slices.DeleteFunc(s.tiles, func(t tile) bool { return t.level%2 != 0 })
	}
	if err := s.scanning.Run(ctx, len(s.tiles)); err != nil {
		return nil, err
	}
	peaks := s.workers[0].peaks
	for v := range peaks {
		for i := 1; i < len(s.workers); i++ {
			peaks[v] = append(peaks[v], s.workers[i].peaks[v]...)
		}
		slices.SortFunc(peaks[v], strongerFirst)
		peaks[v] = peaks[v][:min(len(peaks[v]), s.limits[v])]
	}
	return peaks, nil
}

func (s *Scan) scanTile(worker, index int) error {
	w, t, m := &s.workers[worker], s.tiles[index], s.model
	pitch := m.Pitch(t.level)
	region := imaging.Box{X: float64(t.x0 - 1), Y: float64(t.y0 - 1), W: float64(t.cols), H: float64(t.rows)}
	w.extractor.Region(&w.cells, s.picture, region.Scale(pitch, pitch), t.cols, t.rows)

	for _, b := range s.banks {
		if !slices.ContainsFunc(b.views, func(v int) bool { return s.spans[v].holds(t.level) }) {
			continue
		}
		shape := m.Shapes[b.shape]
		cols, rows := t.cols-shape.Cols+1, t.rows-shape.Rows+1
		n := cols * rows
		w.scores = slices.Grow(w.scores[:0], n*len(b.views))[:n*len(b.views)]
		if s.query.Exact {
			b.filters.CorrelateExact(w.scores, w.cells.Data, t.cols, t.rows)
		} else {
			b.filters.Correlate(w.scores, w.cells.Data, t.cols, t.rows)
		}
		for i, v := range b.views {
			if s.spans[v].holds(t.level) {
				s.findPeaks(w, t, v, w.scores[i*n:(i+1)*n], cols, rows)
			}
		}
	}
	return nil
}

// findPeaks collects a view's peaks from its scores over a tile.
func (s *Scan) findPeaks(w *scanWorker, t tile, v int, scores []float32, cols, rows int) {
	const slack = 1e-4 // keeps ties with the floor, whatever the rounding
	view := &s.model.Templates[v]
	shape, bias := s.model.Shapes[view.Shape], view.Filter.Bias[0]
	pitch, bounds := s.model.Pitch(t.level), s.picture.Image().Bounds()
	for y := 1; y < min(rows-1, t.y1-t.y0+1); y++ {
		w.above = kernel.Above(w.above[:0], scores[y*cols+1:][:min(cols-2, t.x1-t.x0)], w.floors[v]-bias-slack)
		for _, i := range w.above {
			x := int(i) + 1
			if !isPeak(scores, y*cols+x, cols) {
				continue
			}
			p := Peak{Position: Position{t.level, t.x0 - 1 + x, t.y0 - 1 + y}, View: v, Score: scores[y*cols+x] + bias}
			object := shape.Object(float64(p.X)*pitch, float64(p.Y)*pitch, pitch)
			p.Box = object.Intersect(bounds)
			if p.Score < w.floors[v] || p.Box.Area() < MinVisible*object.Area() || s.query.Accept != nil && !s.query.Accept(p) {
				continue
			}
			w.window = AppendWindow(w.window[:0], &w.cells, x, y, shape)
			if p.Box = candidate.Correct(p.Box, view.Place, w.window, false, bounds); p.Box.Area() < 1 {
				continue
			}
			if s.query.Windows {
				p.Window = slices.Clone(w.window)
			}
			w.keep(p, s.limits[v])
		}
	}
}

// isPeak gives a tie to the first of the windows, so that a flat stretch of the
// picture has no peaks.
func isPeak(scores []float32, i, cols int) bool {
	s := scores[i]
	return s > scores[i-1] && s >= scores[i+1] &&
		s > max(scores[i-cols-1], scores[i-cols], scores[i-cols+1]) &&
		s >= max(scores[i+cols-1], scores[i+cols], scores[i+cols+1])
}

func (w *scanWorker) keep(p Peak, limit int) {
	w.peaks[p.View] = append(w.peaks[p.View], p)
	if peaks := w.peaks[p.View]; len(peaks) >= 2*limit {
		slices.SortFunc(peaks, strongerFirst)
		w.peaks[p.View], w.floors[p.View] = peaks[:limit], peaks[limit-1].Score
	}
}

// AppendWindow appends the cells of the window whose top left cell is (x, y).
func AppendWindow(dst []uint8, cells *features.ByteMap, x, y int, shape Shape) []uint8 {
	for row := y; row < y+shape.Rows; row++ {
		dst = append(dst, cells.Data[(row*cells.Cols+x)*cells.Channels:][:shape.Cols*cells.Channels]...)
	}
	return dst
}

// distinctIoU is the overlap above which two peaks of a view are one candidate.
const distinctIoU = 0.65

// Distinct drops, in place, each peak that repeats a stronger one. The peaks must
// be those of one view, strongest first. The grid is scratch space.
func Distinct(peaks []Peak, grid *boxgrid.Grid) []Peak {
	kept := peaks[:0]
	grid.Reset(len(peaks))
	for _, p := range peaks {
		if !slices.ContainsFunc(grid.Near(0, boxgrid.Box(p.Box), distinctIoU), func(k int) bool { return kept[k].Box.IoU(p.Box) > distinctIoU }) {
			grid.Add(0, boxgrid.Box(p.Box))
			kept = append(kept, p)
		}
	}
	return kept
}
