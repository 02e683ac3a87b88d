package kernel

import (
	"encoding/binary"
	"math"
)

// A sketch holds half as many channels as the cells it is projected from, in 7 bits.
// Four channels of eight adjacent cells fill a vector, so a filter scores a patch of
// windows at once, and sums across lanes only in pairs.
const (
	SketchChannels = 16
	SketchTop      = 127 // the largest value in a sketch
	PatchCols      = 8   // windows across a Patch
	PatchRows      = 7   // windows down a Patch

	quad            = 4
	quads           = SketchChannels / quad
	projectionShift = 10
	runSide         = 6 // most cells along a side of a run
)

// Sketch is a map in which channel c of cell (x, y) is Data[((4*y+c/4)*Cols+x)*4+c%4].
type Sketch struct {
	Cols, Rows int
	Data       []uint8
}

// Projection is an affine map from cells of BlockChannels bytes to those of a sketch.
type Projection struct {
	weights [BlockChannels / 2][SketchChannels][2]int16
	bias    [SketchChannels]int32
	blank   [SketchChannels]uint8
}

// NewProjection returns the map that takes a cell of zeros to blank. Weights are
// rounded to 1/1024 and saturate at 32, and results saturate at 0 and SketchTop.
func NewProjection(weights *[SketchChannels][BlockChannels]float32, blank [SketchChannels]uint8) *Projection {
	p := new(Projection)
	for k := range weights {
		p.blank[k] = min(blank[k], SketchTop)
		p.bias[k] = int32(p.blank[k])<<projectionShift + 1<<(projectionShift-1)
		for c, w := range weights[k] {
			p.weights[c/2][k][c%2] = int16(min(max(math.Round(float64(w)*(1<<projectionShift)), math.MinInt16), math.MaxInt16))
		}
	}
	return p
}

// SetRow makes row y of dst the projection of cells from column x on, and of zeros elsewhere.
func (p *Projection) SetRow(dst Sketch, x, y int, cells []uint8) {
	n, stride := len(cells)/BlockChannels, dst.Cols*quad
	if x < 0 || x+n > dst.Cols {
		panic("kernel: SetRow: the cells lie outside the sketch")
	}
	row := dst.Data[y*quads*stride : (y+1)*quads*stride : len(dst.Data)]
	for q := range quads {
		line, blank := row[q*stride:][:stride], binary.LittleEndian.Uint32(p.blank[q*quad:])
		fillQuads(line[:x*quad], blank)
		fillQuads(line[(x+n)*quad:], blank)
	}
	if n > 0 {
		project(row[x*quad:], stride, cells[:n*BlockChannels], p)
	}
}

func fillQuads(dst []uint8, value uint32) {
	for ; len(dst) >= 2*quad; dst = dst[2*quad:] {
		binary.LittleEndian.PutUint64(dst, uint64(value)<<32|uint64(value))
	}
	if len(dst) > 0 {
		binary.LittleEndian.PutUint32(dst, value)
	}
}

func projectGo(dst []uint8, stride int, cells []uint8, p *Projection) {
	for i := range len(cells) / BlockChannels {
		sums, cell := p.bias, cells[i*BlockChannels:][:BlockChannels]
		for pair := range p.weights {
			a, b := int32(cell[2*pair]), int32(cell[2*pair+1])
			for k, w := range &p.weights[pair] {
				sums[k] += a*int32(w[0]) + b*int32(w[1])
			}
		}
		for k, sum := range sums {
			dst[k/quad*stride+i*quad+k%quad] = uint8(min(max(sum>>projectionShift, 0), SketchTop))
		}
	}
}

// Patch is a number for each of a block of adjacent windows.
type Patch [PatchRows][PatchCols]float32

// SketchFilter is a filter packed for sketches. It is immutable, so goroutines may share it.
type SketchFilter struct {
	base       Patch
	cols, rows int
	runs       []run
}

// run is four channels of a block of a filter. Its weights are so small that the sum
// over the first two channels stays within 16 bits, as does that over the last two.
type run struct {
	weights             [runSide][runSide][quad]int8 // by column and row
	x, line, cols, rows int32
	unit                float32
}

// NewSketchFilter packs a filter in which the weight of channel c of cell (x, y) is
// weights[(y*cols+x)*SketchChannels+c]. A window scores its entry of base, plus the
// weights times its cells' excess over centre. Rounding moves a score by a few
// hundredths of the scores' standard deviation.
func NewSketchFilter(weights []float32, cols, rows int, centre [SketchChannels]uint8, base *Patch) *SketchFilter {
	if cols < 1 || rows < 1 || len(weights) != cols*rows*SketchChannels {
		panic("kernel: NewSketchFilter: bad filter shape")
	}
	f, offset := &SketchFilter{base: *base, cols: cols, rows: rows}, 0.0
	across, down := (cols+runSide-1)/runSide, (rows+runSide-1)/runSide
	for i := range across * down * quads {
		q, u, v := i%quads, i/quads%across, i/quads/across
		x, y := cols*u/across, rows*v/down
		r := run{x: int32(x), line: int32(y*quads + q), cols: int32(cols*(u+1)/across - x), rows: int32(rows*(v+1)/down - y)}
		for c, sum := range r.round(weights[(y*cols+x)*SketchChannels+q*quad:], cols*SketchChannels) {
			offset += float64(r.unit) * float64(sum*int(centre[q*quad+c]))
		}
		f.runs = append(f.runs, r)
	}
	for y := range f.base {
		for x := range f.base[y] {
			f.base[y][x] -= float32(offset)
		}
	}
	return f
}

// round sets the weights and the unit from rows that lie stride apart, and returns the
// sum of each channel's weights. Like the quantiser, it passes errors from cell to cell.
func (r *run) round(weights []float32, stride int) (sums [quad]int) {
	const room = math.MaxInt16 / SketchTop
	unit := 1e-30
	for {
		var (
			carry [quad]float64
			loads [quad / 2][2]float64 // the positive and the negative weights that share a sum
			peak  float64
		)
		sums = [quad]int{}
		for i := range int(r.cols*r.rows) * quad {
			c, x, y := i%quad, i/quad%int(r.cols), i/quad/int(r.cols)
			want := float64(weights[y*stride+x*SketchChannels+c])/unit + carry[c]
			got := math.RoundToEven(want)
			r.weights[x][y][c], carry[c], peak = int8(got), want-got, max(peak, math.Abs(got))
			loads[c/2][0], loads[c/2][1], sums[c] = loads[c/2][0]+max(got, 0), loads[c/2][1]-min(got, 0), sums[c]+int(got)
		}
		excess := max(peak/math.MaxInt8, max(loads[0][0], loads[0][1], loads[1][0], loads[1][1])/room)
		if !(excess > 1) {
			r.unit = float32(unit)
			return sums
		}
		unit *= 1.01 * excess
	}
}

// from returns the bytes from the cell (x, y) on, after checking that the sketch holds
// cols x rows windows there.
func (f *SketchFilter) from(s Sketch, x, y, cols, rows int) []uint8 {
	if x < 0 || y < 0 || x+cols+f.cols-1 > s.Cols || y+rows+f.rows-1 > s.Rows || len(s.Data) < s.Cols*s.Rows*SketchChannels {
		panic("kernel: SketchFilter: a window lies outside the sketch")
	}
	return s.Data[(y*quads*s.Cols+x)*quad:]
}

// Best returns the highest score in the patch whose first window starts at cell (x, y).
func (f *SketchFilter) Best(s Sketch, x, y int) float32 {
	var scores [PatchRows * PatchCols]float32
	return scorePatch(scores[:], PatchCols, f.from(s, x, y, PatchCols, PatchRows), s.Cols*quad, f)
}

// Scores sets dst, which is made of whole patches, to the scores of the windows from cell (x, y) on.
func (f *SketchFilter) Scores(dst Matrix, s Sketch, x, y int) {
	if dst.Cols%PatchCols != 0 || dst.Rows%PatchRows != 0 {
		panic("kernel: Scores: the matrix is not made of patches")
	}
	dst.check()
	cells := f.from(s, x, y, dst.Cols, dst.Rows)
	for v := 0; v < dst.Rows; v += PatchRows {
		for u := 0; u < dst.Cols; u += PatchCols {
			scorePatch(dst.Data[v*dst.Stride+u:], dst.Stride, cells[(v*quads*s.Cols+u)*quad:], s.Cols*quad, f)
		}
	}
}

// scorePatchGo also returns the highest score.
func scorePatchGo(dst []float32, dstStride int, cells []uint8, stride int, f *SketchFilter) float32 {
	scores := f.base
	for i := range f.runs {
		r := &f.runs[i]
		for y := range PatchRows {
			var sums [PatchCols]int32
			for v := range int(r.rows) {
				line := cells[(int(r.line)+(y+v)*quads)*stride+int(r.x)*quad:]
				for u := range int(r.cols) {
					w, z := &r.weights[u][v], (*[PatchCols * quad]uint8)(line[u*quad:])
					a, b, c, d := int32(w[0]), int32(w[1]), int32(w[2]), int32(w[3])
					for x := range sums {
						sums[x] += a*int32(z[quad*x]) + b*int32(z[quad*x+1]) + c*int32(z[quad*x+2]) + d*int32(z[quad*x+3])
					}
				}
			}
			for x, sum := range sums {
				scores[y][x] += float32(float32(sum) * r.unit)
			}
		}
	}
	return scores.store(dst, dstStride)
}

// store copies the patch into rows that lie stride apart, and returns its highest number.
func (p *Patch) store(dst []float32, stride int) float32 {
	best := p[0][0]
	for y := range p {
		for x, score := range p[y] {
			dst[y*stride+x], best = score, max(best, score)
		}
	}
	return best
}
