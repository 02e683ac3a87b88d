package dpm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

func randomFilter(r *rand.Rand, cols, rows int) Filter {
	f := Filter{Cols: cols, Rows: rows, Weights: make([]float32, cols*rows*Channels)}
	for i := range f.Weights {
		f.Weights[i] = 0.05 * float32(r.NormFloat64())
	}
	return f
}

// randomModel has roots of several blocks, small parts, odd and negative anchors, a
// component without parts, and a class that starts an octave lower.
func randomModel() *Model {
	r := rand.New(rand.NewPCG(1, 2))
	spring := func() Spring { return Spring{0.002 + 0.03*r.Float32(), 0.04 * float32(r.NormFloat64())} }
	component := func(cols, rows, parts int) Component {
		c := Component{Root: randomFilter(r, cols, rows), Bias: [3]float32{-0.1, 0.1, 0.2}}
		for i := range parts {
			c.Parts = append(c.Parts, Part{randomFilter(r, 6-i%2, 6-i%3), r.IntN(2*cols) - 3, r.IntN(2*rows) - 3, spring(), spring()})
		}
		return c
	}
	return &Model{LevelsPerOctave: 2, Mixtures: []Mixture{
		{Pitch: 8, Floor: 1, Slope: 1, Components: []Component{component(13, 4, 9), component(3, 7, 0)}},
		{Pitch: 4, Floor: 1, Slope: 2, Intercept: -2, Components: []Component{component(5, 8, 8)}},
	}}
}

// scene is a clutter of rectangles.
func scene(seed uint64, width, height int) *imaging.Image {
	r, m := rand.New(rand.NewPCG(seed, 3)), imaging.New(width, height, 1)
	for range width * height / 60 {
		x, y, w, h, grey := r.IntN(width), r.IntN(height), 2+r.IntN(20), 2+r.IntN(20), uint8(r.Uint32())
		for i := range w * h {
			m.Pix[min(y+i/w, height-1)*width+min(x+i%w, width-1)] = grey
		}
	}
	return m
}

// reference scores windows straight from the package's definition.
type reference struct {
	model     *Model
	picture   *imaging.Mipmap
	levels    map[int]*features.ByteMap
	responses map[responseKey]float64
}

type responseKey struct {
	filter      *Filter
	level, x, y int
}

func newReference(m *Model, picture *imaging.Image) *reference {
	return &reference{m, imaging.NewMipmap(picture), map[int]*features.ByteMap{}, map[responseKey]float64{}}
}

// inner returns the cells of a level from (1, 1) on that count as inside the picture.
func (r *reference) inner(level int) *features.ByteMap {
	if r.levels[level] == nil {
		n, spec, m := r.model.LevelsPerOctave, features.Spec{Cell: 8, Area: true}, r.picture.Image()
		pitch := 2 * math.Exp2(float64(level)/float64(n))
		if level < 2*n {
			spec.Cell = 4
		}
		cols, rows := math.Round(float64(m.Width)/pitch)-2, math.Round(float64(m.Height)/pitch)-2
		r.levels[level] = new(features.ByteMap)
		features.NewExtractor(spec).Region(r.levels[level], r.picture, imaging.Box{X: 1, Y: 1, W: cols, H: rows}.Scale(pitch, pitch), int(cols), int(rows))
	}
	return r.levels[level]
}

func (r *reference) response(f *Filter, level, x, y int) float64 {
	key := responseKey{f, level, x, y}
	sum, ok := r.responses[key]
	if ok {
		return sum
	}
	cells := r.inner(level)
	for i := range f.Cols * f.Rows {
		u, v, weights := x+i%f.Cols-1, y+i/f.Cols-1, f.Weights[i*Channels:][:Channels]
		if u < 0 || v < 0 || u >= cells.Cols || v >= cells.Rows {
			sum += float64(weights[Channels-1])
			continue
		}
		for c, value := range cells.Data[(v*cells.Cols+u)*Channels:][:Channels] {
			sum += float64(weights[c]) * float64(value) * (1.0 / features.ByteScale)
		}
	}
	r.responses[key] = sum
	return sum
}

// score also returns the top left cell of each part.
func (r *reference) score(m *Mixture, c *Component, level, x, y int) (score float64, corners [][2]int) {
	n := r.model.LevelsPerOctave
	score = float64(c.Bias[min(level/n-m.Pitch/4, 2)]) + r.response(&c.Root, level, x, y)
	for i := range c.Parts {
		p, best, corner := &c.Parts[i], math.Inf(-1), [2]int{}
		for dy := -Reach; dy <= Reach; dy++ {
			for dx := -Reach; dx <= Reach; dx++ {
				u, v := float32(dx), float32(dy)
				cost := p.Across.Quadratic*u*u + p.Across.Linear*u + p.Down.Quadratic*v*v + p.Down.Linear*v
				if s := r.response(&p.Filter, level-n, 2*x+p.X+dx, 2*y+p.Y+dy) - float64(cost); s > best {
					best, corner = s, [2]int{2*x + p.X + dx, 2*y + p.Y + dy}
				}
			}
		}
		score, corners = score+best, append(corners, corner)
	}
	return score, corners
}

// open gives the model a cascade that drops nothing.
func open(t *testing.T, m *Model) *Model {
	t.Helper()
	var moments Moments
	moments.Add(scene(100, 160, 120))
	basis, err := moments.Basis(m)
	if err != nil {
		t.Fatal(err)
	}
	m.Open(basis)
	return m
}

// confine projects every cell of every filter on the model's basis, so that the sketch loses nothing.
func confine(m *Model) {
	for _, f := range m.Filters() {
		for w := range slices.Chunk(f.Weights, Channels) {
			var kept [flagChannel]float32
			for k := range rank {
				kernel.Axpy(kept[:], kernel.Dot(m.Basis.Synthesis[k][:], w), m.Basis.Analysis[k][:])
			}
			copy(w, kept[:])
		}
	}
}
