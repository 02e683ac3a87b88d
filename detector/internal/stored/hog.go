package stored

import (
	"fmt"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/features"
)

const hogStagePrefix, backgroundTensor = "judge", "notes.background"

func hogMaps(m *hog.Model) (maps []namedMap) {
	for i := range m.Templates {
		t, name := &m.Templates[i], fmt.Sprintf("view.%d.", i)
		maps = append(maps, namedMap{name + "template", &t.Filter}, namedMap{name + "place", &t.Place})
	}
	return maps
}

func (w writer) hog(m *hog.Model, weights *classifier.Model) *wireHOG {
	if w.maps(hogMaps(m)); m.Background != nil {
		w.Binary(backgroundTensor, m.Background)
	}
	c := w.classifier(weights, hogStagePrefix)
	out := &wireHOG{
		Coarse: wireSpec(m.Coarse), LevelsPerOctave: m.LevelsPerOctave, Diagonal: m.Diagonal,
		Crop: wireCrop{wireSpec(m.Crop.Spec), m.Crop.Side, m.Crop.Unit}, Groups: c.Groups, Overlapping: c.Overlapping,
		Shapes: wire.Each(m.Shapes, func(s hog.Shape) wireShape { return wireShape(s) }),
		Templates: wire.Each(m.Templates, func(t hog.Template) wireTemplate {
			return wireTemplate{t.Group, t.Shape, t.Reflected, t.MinSize, t.MaxSize, t.Threshold, t.Limit}
		}),
	}
	for k, stage := range c.Stages {
		s, p, anchors := m.Stages[k].Surround, m.Stages[k].Parts, make([]wireAnchors, len(c.Groups))
		for g, ofGroup := range m.Stages[k].Anchors {
			anchors[g].Anchors = ofGroup
		}
		out.Stages = append(out.Stages, wireHOGStage{
			wireSurround{wireSpec(s.Spec), s.Side, s.Zoom}, wireParts{p.Count, wireSpec(p.Spec), p.Grid, p.Margin, p.Side, p.Reach},
			stage.Trust, stage.Support, anchors, stage.Views,
		})
	}
	return out
}

// hog reads the background if there is one, or if the model needs one for adding classes.
func (r reader) hog(s *wireHOG, extensible bool) (*hog.Model, *classifier.Model) {
	m := &hog.Model{
		Coarse: features.Spec(s.Coarse), LevelsPerOctave: s.LevelsPerOctave, Diagonal: s.Diagonal,
		Crop:   hog.Crop{Spec: features.Spec(s.Crop.Spec), Side: s.Crop.Side, Unit: s.Crop.Unit},
		Shapes: wire.Each(s.Shapes, func(s wireShape) hog.Shape { return hog.Shape(s) }),
		Templates: wire.Each(s.Templates, func(t wireTemplate) hog.Template {
			return hog.Template{
				View: candidate.View{Group: t.Group, Reflected: t.Reflected}, Shape: t.Shape,
				MinSize: t.MinSize, MaxSize: t.MaxSize, Threshold: t.Threshold, Limit: t.Limit,
			}
		}),
		Stages: make([]hog.Stage, max(len(s.Stages), 1)), // the crop is there before any weights are
	}
	c := &wireClassifier{Groups: s.Groups, Overlapping: s.Overlapping}
	for k, stage := range s.Stages {
		around, p := stage.Surround, stage.Parts
		m.Stages[k].Surround = hog.Surround{Spec: features.Spec(around.Spec), Side: around.Side, Zoom: around.Zoom}
		m.Stages[k].Parts = hog.Parts{Count: p.Count, Spec: features.Spec(p.Spec), Grid: p.Grid, Margin: p.Margin, Side: p.Side, Reach: p.Reach}
		if p.Count > 0 {
			m.Stages[k].Anchors = wire.Each(stage.Groups, func(g wireAnchors) [][2]int { return g.Anchors })
		}
		c.Stages = append(c.Stages, wireStage{Trust: stage.Trust, Support: stage.Support, Views: stage.Views})
	}
	if r.maps(hogMaps(m)); extensible || r.Has(backgroundTensor) {
		m.Background = new(features.Background)
		r.Binary(backgroundTensor, m.Background)
	}
	return m, r.classifier(c, hogStagePrefix, m)
}
