package dpm

import (
	"image"
	"math"
	"slices"
	"sync"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/kernel"
)

// The scan stores a cell outside the picture as zeros, and flags those inside instead.
// A response is then zero away from the picture, and the rest moves into the bias.

const flagChannel = Channels - 1

// fastLevels was chosen on VOC2007's trainval photos. Stricter stages lose twice as much AP for the time that they save.
const fastLevels = 3

var forbidden = float32(math.Inf(-1))

// Plan is a model's filters, packed for scanning. It is safe to share.
type Plan struct {
	model *Model
	stars []star
	// projection is nil if the model has no cascade.
	projection *kernel.Projection
	// roots and parts are the filters of the exact scan.
	roots, parts func() *sweep
	largest      image.Point // the most cells along each side of a root
	firstLevel   int         // of any root
	// Fast returns the plan of the same model on at most fastLevels levels an octave.
	Fast func() *Plan
}

// star is a packed component.
type star struct {
	*Component
	class, index int // index counts within the class
	firstLevel   int
	root         []float32
	rootConstant float32
	limbs        []limb
	// limbConstant is the sum of the limbs' constants.
	limbConstant float32
	draft        draft
}

// limb is a packed part.
type limb struct {
	*Part
	weights []float32
	bank    *kernel.Bank
	// The part adds constant, its response, and across[dx+Reach] + down[dy+Reach],
	// of which each is at most 0.
	constant     float32
	across, down [moves]float32
}

// NewPlan packs a valid model.
func NewPlan(m *Model) *Plan {
	p := &Plan{model: m, firstLevel: math.MaxInt}
	for class, mixture := range m.Mixtures {
		for i := range mixture.Components {
			s := newStar(&mixture.Components[i])
			s.class, s.index, s.firstLevel = class, i, mixture.Pitch/4*m.LevelsPerOctave
			if m.Basis != nil {
				s.draft = newDraft(s.Component, m.Basis)
			}
			p.stars = append(p.stars, s)
			p.largest = image.Pt(max(p.largest.X, s.Root.Cols), max(p.largest.Y, s.Root.Rows))
			p.firstLevel = min(p.firstLevel, s.firstLevel)
		}
	}
	if m.Basis != nil {
		p.projection = m.Basis.projection()
	}
	p.roots, p.parts = sync.OnceValue(p.packRoots), sync.OnceValue(p.packParts)
	p.Fast = sync.OnceValue(func() *Plan {
		sparse := *m
		sparse.LevelsPerOctave = min(m.LevelsPerOctave, fastLevels)
		return NewPlan(&sparse)
	})
	return p
}

func newStar(c *Component) star {
	s := star{Component: c, limbs: make([]limb, len(c.Parts))}
	s.root, s.rootConstant = forStoredCells(c.Root)
	for i := range s.limbs {
		l := &s.limbs[i]
		l.Part = &c.Parts[i]
		l.weights, l.constant = forStoredCells(l.Filter)
		l.bank = kernel.NewBank([][]float32{l.weights}, l.Cols, l.Rows, Channels, cellSpec.Limits())
		l.constant += l.Across.gains(&l.across) + l.Down.gains(&l.down)
		s.limbConstant += l.constant
	}
	return s
}

// forStoredCells returns the weights of a filter for the bytes of a level, and what
// must be added to their response.
func forStoredCells(f Filter) (weights []float32, constant float32) {
	weights = make([]float32, len(f.Weights))
	for i, w := range f.Weights {
		if i%Channels == flagChannel {
			constant, w = constant+w, -w
		}
		weights[i] = w / features.ByteScale
	}
	return weights, constant
}

// gains sets dst to minus the cost of each move, less the largest of these, which it returns.
func (s Spring) gains(dst *[moves]float32) float32 {
	for i := range dst {
		dst[i] = -s.cost(i - Reach)
	}
	best := slices.Max(dst[:])
	for i := range dst {
		dst[i] -= best
	}
	return best
}

// bias returns the component's bias at a level.
func (p *Plan) bias(s *star, level int) float32 {
	return s.Bias[min((level-s.firstLevel)/p.model.LevelsPerOctave, len(s.Bias)-1)]
}

// sweep is a set of filters that are applied to every window of a level.
type sweep struct {
	// moving is set for parts, and not for the blocks that roots are cut into.
	moving bool
	groups []group
	// offsets bounds those of all lanes.
	offsets image.Rectangle
}

type group struct {
	filters      *kernel.FilterGroup
	lanes        []lane
	across, down [kernel.GroupFilters / kernel.Octet]kernel.Gains
}

// lane is a block of a filter, whose result at p+offset counts for the root at p.
type lane struct {
	star    int
	offset  image.Point
	limb    *limb // nil for a root
	weights []float32
	size    image.Point // of the whole filter
	corner  image.Point // of the block within it
}

func (p *Plan) packRoots() *sweep {
	var lanes []lane
	for i, s := range p.stars {
		for y := 0; y < s.Root.Rows; y += kernel.BlockSide {
			for x := 0; x < s.Root.Cols; x += kernel.BlockSide {
				at := image.Pt(x, y)
				lanes = append(lanes, lane{star: i, offset: at, weights: s.root, size: image.Pt(s.Root.Cols, s.Root.Rows), corner: at})
			}
		}
	}
	return newSweep(lanes, false)
}

func (p *Plan) packParts() *sweep {
	var lanes []lane
	for i, s := range p.stars {
		for j := range s.limbs {
			l := &s.limbs[j]
			lanes = append(lanes, lane{star: i, offset: image.Pt(l.X>>1, l.Y>>1), limb: l, weights: l.weights, size: image.Pt(l.Cols, l.Rows)})
		}
	}
	return newSweep(lanes, true)
}

func newSweep(lanes []lane, moving bool) *sweep {
	s, fourier := &sweep{moving: moving}, new(kernel.Fourier)
	for chunk := range slices.Chunk(lanes, kernel.GroupFilters) {
		g, blocks := group{lanes: chunk}, make([]kernel.Block, len(chunk))
		for i, l := range chunk {
			s.offsets = s.offsets.Union(image.Rectangle{l.offset, l.offset.Add(image.Pt(1, 1))})
			for y := range min(kernel.BlockSide, l.size.Y-l.corner.Y) {
				for x := range min(kernel.BlockSide, l.size.X-l.corner.X) {
					copy(blocks[i][y][x][:], l.weights[((l.corner.Y+y)*l.size.X+l.corner.X+x)*Channels:])
				}
			}
			if moving {
				setGains(&g.across[i/kernel.Octet], i%kernel.Octet, &l.limb.across, l.limb.X&1)
				setGains(&g.down[i/kernel.Octet], i%kernel.Octet, &l.limb.down, l.limb.Y&1)
			}
		}
		g.filters = fourier.NewGroup(blocks)
		s.groups = append(s.groups, g)
	}
	return s
}

// setGains shifts the moves by one for an odd anchor, as the transforms keep even places only.
func setGains(dst *kernel.Gains, lane int, gains *[moves]float32, odd int) {
	dst[0][lane], dst[kernel.Moves-1][lane] = forbidden, forbidden
	for m, gain := range gains {
		dst[m+odd][lane] = gain
	}
}
