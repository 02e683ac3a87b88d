package dpm

import (
	"image"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
)

const octet = kernel.Octet

// piece is a block of root windows of one level.
type piece struct {
	level int
	roots image.Rectangle
}

// scoreMap is a number for each place of a rectangle.
type scoreMap struct {
	area image.Rectangle
	data []float32
}

// part returns the numbers of a rectangle within the area.
func (m scoreMap) part(r image.Rectangle) kernel.Matrix {
	at := r.Min.Sub(m.area.Min)
	return kernel.Matrix{Rows: r.Dy(), Cols: r.Dx(), Stride: m.area.Dx(), Data: m.data[at.Y*m.area.Dx()+at.X:]}
}

func count(r image.Rectangle) int { return r.Dx() * r.Dy() }

// view is what a sweep computes for a piece.
type view struct {
	// results are the places, in root cells, that matter to the piece and may not be zero.
	results image.Rectangle
	// The responses behind them start at this index, in rows of cols.
	at, cols int
}

// tile is where the cells of a Fourier tile lie.
type tile struct {
	cells []uint8
	kernel.Place
}

// sweeper scores every window of a few pieces. Small pieces go together, so that
// each filter's spectrum is read from memory for many tiles.
type sweeper struct {
	fourier *kernel.Fourier
	// scores holds the map of each star for the first piece, then for the next.
	scores []scoreMap
	memory []float32

	views     []view
	tiles     []tile
	places    []kernel.Place
	pairs     []kernel.TilePair
	responses [kernel.GroupFilters / octet][]float32

	halved, spread, planes []float32
}

// start sets every score to what does not depend on the picture.
func (w *sweeper) start(p *Plan, levels []level, pieces []piece) {
	w.scores = resize(w.scores, len(pieces)*len(p.stars))
	total := 0
	for i := range w.scores {
		pc, s := pieces[i/len(p.stars)], &p.stars[i%len(p.stars)]
		if w.scores[i] = (scoreMap{}); pc.level >= s.firstLevel {
			w.scores[i].area = pc.roots.Intersect(levels[pc.level].windows(s.Root.Cols, s.Root.Rows))
		}
		total += count(w.scores[i].area)
	}
	w.memory = resize(w.memory, total)
	free := w.memory
	for i := range w.scores {
		m, s := &w.scores[i], &p.stars[i%len(p.stars)]
		if m.data, free = free[:count(m.area)], free[count(m.area):]; len(m.data) == 0 {
			continue
		}
		m.data[0] = p.bias(s, pieces[i/len(p.stars)].level) + s.rootConstant + s.limbConstant
		for n := 1; n < len(m.data); n *= 2 {
			copy(m.data[n:], m.data[:n])
		}
	}
}

// add adds a sweep's filters to the scores.
func (w *sweeper) add(s *sweep, pyr *pyramid, pieces []piece) {
	if len(s.groups) == 0 {
		return
	}
	w.layOut(s, pyr, pieces)
	w.pairs = resize(w.pairs, len(w.tiles)/2)
	for i := range w.pairs {
		a, b := w.tiles[2*i], w.tiles[2*i+1]
		w.fourier.Forward(&w.pairs[i], a.cells, a.Place, b.cells, b.Place)
	}
	stars := len(w.scores) / len(pieces)
	for i := range s.groups {
		g := &s.groups[i]
		if !slices.ContainsFunc(g.lanes, func(l lane) bool { return w.wanted(l.star, stars) }) {
			continue
		}
		w.fourier.Correlate(&w.responses, w.places, w.pairs, g.filters)
		for k, v := range w.views {
			for first := 0; first < len(g.lanes) && !v.results.Empty(); first += octet {
				w.results(v, g, first/octet, s.moving)
				n := count(v.results)
				for j, l := range g.lanes[first:min(first+octet, len(g.lanes))] {
					dst, src := w.scores[k*stars+l.star], scoreMap{v.results.Sub(l.offset), w.planes[j*n : (j+1)*n]}
					if both := dst.area.Intersect(src.area); !both.Empty() {
						kernel.Add(dst.part(both), src.part(both))
					}
				}
			}
		}
	}
}

// wanted reports whether a star has windows in any piece.
func (w *sweeper) wanted(star, stars int) bool {
	for i := star; i < len(w.scores); i += stars {
		if len(w.scores[i].data) > 0 {
			return true
		}
	}
	return false
}

// layOut covers the responses that the pieces need with an even number of tiles.
func (w *sweeper) layOut(s *sweep, pyr *pyramid, pieces []piece) {
	w.views, w.tiles, w.places = resize(w.views, len(pieces)), w.tiles[:0], w.places[:0]
	total := 0
	for i, pc := range pieces {
		l := &pyr.levels[pc.level]
		if s.moving {
			l = &pyr.levels[pc.level-pyr.perOctave]
		}
		live := l.windows(kernel.BlockSide, kernel.BlockSide)
		results := image.Rectangle{pc.roots.Min.Add(s.offsets.Min), pc.roots.Max.Add(s.offsets.Max).Sub(image.Pt(1, 1))}
		var needed image.Rectangle
		if s.moving {
			reached := live.Inset(-Reach)
			results = results.Intersect(image.Rect(reached.Min.X>>1, reached.Min.Y>>1, (reached.Max.X+1)>>1, (reached.Max.Y+1)>>1))
			needed = image.Rectangle{results.Min.Mul(2), results.Max.Mul(2)}.Inset(-Reach)
		} else {
			results = results.Intersect(live)
			needed = results
		}
		if w.views[i] = (view{}); results.Empty() {
			continue
		}
		live = live.Intersect(needed)
		across, down := (live.Dx()+kernel.TileStep-1)/kernel.TileStep, (live.Dy()+kernel.TileStep-1)/kernel.TileStep
		stored := needed.Union(image.Rectangle{live.Min, live.Min.Add(image.Pt(across, down).Mul(kernel.TileStep))})
		for k := range across * down {
			corner := live.Min.Add(image.Pt(k%across, k/across).Mul(kernel.TileStep))
			w.tiles = append(w.tiles, tile{l.cells, kernel.Place{At: l.index(corner.X, corner.Y), Cols: l.stride()}})
			corner = corner.Sub(stored.Min)
			w.places = append(w.places, kernel.Place{At: total + corner.Y*stored.Dx() + corner.X, Cols: stored.Dx()})
		}
		w.views[i] = view{results: results, at: total, cols: stored.Dx()}
		total += count(stored)
	}
	if last := len(w.tiles) - 1; last%2 == 0 {
		w.tiles, w.places = append(w.tiles, w.tiles[last]), append(w.places, w.places[last])
	}
	for i := range w.responses {
		if w.responses[i] = resize(w.responses[i], total*octet); s.moving {
			clear(w.responses[i])
		}
	}
}

// results sets planes to the results of an octet of a group's lanes, one after another.
func (w *sweeper) results(v view, g *group, half int, moving bool) {
	cols, rows := v.results.Dx(), v.results.Dy()
	w.planes = resize(w.planes, cols*rows*octet)
	responses := w.responses[half][v.at*octet:]
	if !moving {
		for y := range rows {
			kernel.Transpose(
				kernel.Matrix{Rows: octet, Cols: cols, Stride: cols * rows, Data: w.planes[y*cols:]},
				kernel.Matrix{Rows: cols, Cols: octet, Stride: octet, Data: responses[y*v.cols*octet:]})
		}
		return
	}
	// A few rows at a time stay in the first-level cache.
	const batch = 2
	wide := (2*cols + 2*Reach) * octet
	w.halved, w.spread = resize(w.halved, batch*wide), resize(w.spread, batch*cols*octet)
	for y := 0; y < rows; y += batch {
		n := min(batch, rows-y)
		halved := kernel.Matrix{Rows: n, Cols: wide, Stride: wide, Data: w.halved}
		kernel.SpreadDown(halved, kernel.Matrix{Rows: 2*n + 2*Reach, Cols: wide, Stride: v.cols * octet, Data: responses[2*y*v.cols*octet:]}, &g.down[half])
		kernel.SpreadAcross(kernel.Matrix{Rows: n, Cols: cols * octet, Stride: cols * octet, Data: w.spread}, halved, &g.across[half])
		kernel.Transpose(
			kernel.Matrix{Rows: octet, Cols: n * cols, Stride: cols * rows, Data: w.planes[y*cols:]},
			kernel.Matrix{Rows: n * cols, Cols: octet, Stride: octet, Data: w.spread})
	}
}
