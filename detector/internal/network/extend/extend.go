// Package extend is the [add.Extender] of the network's proposer. A new class gets a template,
// the mean of its boxes' descriptors, and more boxes of a known class move that mean.
package extend

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/add"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

type extender struct{ model *network.Model }

// New returns the extender of a model.
func New(m *network.Model) add.Extender { return extender{m.Clone()} }

func (e extender) Proposer() candidate.Proposer { return e.model }

func (e extender) Study(items []*dataset.Item, _ int, _ float64) add.Study {
	return &study{model: e.model, items: items, byItem: make([][]example, len(items)), surroundings: make([][]float32, len(items))}
}

type study struct {
	model  *network.Model
	items  []*dataset.Item
	byItem [][]example
	// surroundings is by item, and nil for one that was not seen.
	surroundings [][]float32
	template     network.Template
	// shortfall is the lower median of the labelled examples'.
	shortfall float64
	labelled  float64 // their number
}

type example struct {
	add.Example
	object    []float32
	samples   []uint8
	shortfall float64
}

func (s *study) Look(ctx context.Context, item int, seen add.Seen, examples []add.Example) (err error) {
	photo, pooled := seen.Scanner.(*network.Scanner), make([]float32, s.model.PooledLen())
	for _, e := range examples {
		own := example{e, make([]float32, s.model.Channels), photo.Sample(e.Box), photo.Shortfall(e.Box)}
		photo.Pool(pooled, e.Box)
		photo.Object(own.object, e.Box, pooled)
		for v := range e.Opinions {
			e.Opinions[v].Unsuited = true // no class's views ever find another
		}
		s.byItem[item] = append(s.byItem[item], own)
	}
	s.surroundings[item], err = photo.Surroundings(ctx, wire.Each(examples, func(e add.Example) imaging.Box { return e.Box }))
	return err
}

// Summary is that of the labelled boxes. The template's mean has the matches too.
func (s *study) Summary() (summary tree.Summary, _ error) {
	all, whitener := slices.Concat(s.byItem...), s.model.Whitener()
	labelled := slices.DeleteFunc(slices.Clone(all), func(e example) bool { return e.Weight < 1 })
	objects := func(examples []example) kernel.Matrix {
		return linear.FromList(wire.Each(examples, func(e example) []float32 { return e.object }), s.model.Channels)
	}
	boxes, samples := wire.Each(labelled, func(e example) imaging.Box { return e.Box }), wire.Each(labelled, func(e example) []uint8 { return e.samples })
	s.template, summary = whitener.Template(objects(labelled), boxes, samples)
	s.shortfall = stats.Quantile(wire.Each(labelled, func(e example) float64 { return e.shortfall }), 0.49)
	s.labelled = s.template.Boxes
	descriptors := whitener.Descriptors(objects(all))
	for i, e := range all {
		if e.Weight < 1 {
			s.template.Boxes += e.Weight
			s.template.Mean = blend(s.template.Mean, descriptors.Row(i), e.Weight/s.template.Boxes)
		}
	}
	return summary, nil
}

func blend(old, now []float32, share float64) []float32 {
	mean := make([]float32, len(old))
	kernel.Axpy(mean, float32(1-share), old)
	kernel.Axpy(mean, float32(share), now)
	return mean
}

// meanSurroundings gives the labelled photos and the unlabelled ones an equal say.
func (s *study) meanSurroundings() []float32 {
	var labelled, others, means [][]float32
	for i, x := range s.surroundings {
		switch {
		case x == nil:
		case s.items[i].Unlabelled:
			others = append(others, x)
		default:
			labelled = append(labelled, x)
		}
	}
	for _, rows := range [][][]float32{labelled, others} {
		if rows != nil {
			means = append(means, linear.MeanRow(linear.FromList(rows, s.model.Channels)))
		}
	}
	return linear.MeanRow(linear.FromList(means, s.model.Channels))
}

func (s *study) Join(_ context.Context, p add.Place) (add.Own, error) {
	more, lent := s.template, make([]float32, s.model.Channels)
	kernel.Axpy(lent[:len(p.Lent)], float32(s.labelled/more.Boxes), p.Lent)
	more.Added = network.NewAdded(lent, s.meanSurroundings(), s.shortfall)
	if p.Class == len(s.model.Templates) {
		s.model.Templates = append(s.model.Templates, more)
		return add.Own{}, nil
	}
	t := &s.model.Templates[p.Class]
	share := more.Boxes / (t.Boxes + more.Boxes)
	if old, now := t.Added, more.Added; old != nil {
		t.Added = &network.Added{Lent: blend(old.Lent, now.Lent, share), Origin: blend(old.Origin, now.Origin, share), Shift: old.Shift + share*(now.Shift-old.Shift)}
	}
	t.Mean, t.Heat, t.Boxes = blend(t.Mean, more.Mean, share), blend(t.Heat, more.Heat, share), t.Boxes+more.Boxes
	return add.Own{}, nil
}
