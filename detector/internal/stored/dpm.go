package stored

import (
	"fmt"

	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/detector/internal/wire"
)

// filterTensor names that of a filter, which has rows, columns and channels.
func filterTensor(id dpm.FilterID) string {
	if id.Part == dpm.Root {
		return fmt.Sprintf("star.%d.%d.root", id.Class, id.Component)
	}
	return fmt.Sprintf("star.%d.%d.part.%d", id.Class, id.Component, id.Part)
}

func (w writer) dpm(m *dpm.Model) *wireDPM {
	for id, f := range m.Filters() {
		w.Array(filterTensor(id), f.Weights, f.Rows, f.Cols, dpm.Channels)
	}
	part := func(p dpm.Part) wirePart {
		return wirePart{p.Cols, p.Rows, p.X, p.Y, wireSpring(p.Across), wireSpring(p.Down)}
	}
	component := func(c dpm.Component) wireComponent {
		return wireComponent{wireFilter{c.Root.Cols, c.Root.Rows}, c.Bias, wire.Each(c.Parts, part), c.Regression, c.Cascade}
	}
	mixture := func(m dpm.Mixture) wireMixture {
		return wireMixture{m.Pitch, m.Floor, m.Slope, m.Intercept, wire.Each(m.Components, component)}
	}
	return &wireDPM{m.LevelsPerOctave, wire.Each(m.Mixtures, mixture), (*wireBasis)(m.Basis)}
}

func (r reader) dpm(s *wireDPM) *dpm.Model {
	part := func(p wirePart) dpm.Part {
		return dpm.Part{Filter: dpm.Filter{Cols: p.Cols, Rows: p.Rows}, X: p.X, Y: p.Y, Across: dpm.Spring(p.Across), Down: dpm.Spring(p.Down)}
	}
	component := func(c wireComponent) dpm.Component {
		root := dpm.Filter{Cols: c.Root.Cols, Rows: c.Root.Rows}
		return dpm.Component{Root: root, Bias: c.Bias, Parts: wire.Each(c.Parts, part), Regression: c.Regression, Cascade: c.Cascade}
	}
	mixture := func(m wireMixture) dpm.Mixture {
		return dpm.Mixture{Pitch: m.Pitch, Floor: m.Floor, Slope: m.Slope, Intercept: m.Intercept, Components: wire.Each(m.Components, component)}
	}
	m := &dpm.Model{LevelsPerOctave: s.LevelsPerOctave, Mixtures: wire.Each(s.Mixtures, mixture), Basis: (*dpm.Basis)(s.Basis)}
	for id, f := range m.Filters() {
		f.Weights = r.Array(filterTensor(id), f.Rows, f.Cols, dpm.Channels)
	}
	return m
}
