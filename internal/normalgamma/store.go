package normalgamma

import (
	"slices"

	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/tensors"
)

// Store writes the projection into a file.
func (p *Projection) Store(w *tensors.Writer) {
	w.Vector("projection.centre", p.Centre)
	w.Matrix("projection.axes", p.Axes)
	w.Vector("projection.length", []float32{p.Length})
	w.Vector("projection.spread", p.Spread)
}

// RestoreProjection reads a projection of vectors of the given length.
func RestoreProjection(r *tensors.Reader, inputs int) *Projection {
	p := &Projection{Centre: r.Vector("projection.centre", inputs), Axes: r.Matrix("projection.axes", tensors.Any, inputs)}
	p.Length, p.Spread = r.Vector("projection.length", 1)[0], r.Vector("projection.spread", p.Axes.Rows)
	r.Require(p.Axes.Rows > 0, "the projection")
	return p
}

// Store writes the model, with its projection, into a file.
func (m *Model) Store(w *tensors.Writer) {
	m.Projection.Store(w)
	w.Ints("metric.tree", m.Tree)
	w.Vector("metric.hyper", []float32{float32(m.Alpha), float32(m.Gamma), float32(m.Strangers)})
	w.Vector("metric.class_level", m.ClassLevel)
	w.Matrix("metric.group_means", m.GroupMeans)
	w.Matrix("metric.group_doubts", m.GroupDoubts)
	w.Matrix("metric.group_scales", m.GroupScales)
	centres, scales := kernel.NewMatrix(len(m.Known), len(m.ClassLevel)), kernel.NewMatrix(len(m.Known), len(m.ClassLevel))
	freedoms := make([]float32, len(m.Known))
	for c, class := range m.Known {
		copy(centres.Row(c), class.Centre)
		copy(scales.Row(c), class.Scale)
		freedoms[c] = float32(class.Freedom)
	}
	w.Matrix("metric.class_centres", centres)
	w.Matrix("metric.class_scales", scales)
	w.Vector("metric.class_freedoms", freedoms)
}

// Restore reads a model of vectors of the given length, which knows so many classes.
func Restore(r *tensors.Reader, inputs, classes int) *Model {
	m := &Model{Projection: RestoreProjection(r, inputs), Tree: r.Ints("metric.tree", classes, classes)}
	dims, rows := m.Axes.Rows, len(hierprior.NewTree(m.Tree).Groups())+1
	hyper := r.Vector("metric.hyper", 3)
	m.Alpha, m.Gamma, m.Strangers = float64(hyper[0]), float64(hyper[1]), float64(hyper[2])
	m.ClassLevel = r.Vector("metric.class_level", dims)
	m.GroupMeans, m.GroupDoubts = r.Matrix("metric.group_means", rows, dims), r.Matrix("metric.group_doubts", rows, dims)
	m.GroupScales = r.Matrix("metric.group_scales", rows, dims)
	centres, scales := r.Matrix("metric.class_centres", classes, dims), r.Matrix("metric.class_scales", classes, dims)
	freedoms := r.Vector("metric.class_freedoms", classes)
	if !r.Require(classes > 0 && slices.Equal(m.Tree, hierprior.NewTree(m.Tree)), "the tree") {
		return m
	}
	for c, k := range m.Tree {
		m.Known = append(m.Known, Class{Centre: centres.Row(c), Scale: scales.Row(c), Freedom: float64(freedoms[c]), Group: k})
		m.Known[c].normalise()
	}
	return m
}
