package stored

import (
	"fmt"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/tensors"
)

// stagePrefix starts the names of a stage's tensors, except in a model on HOG.
const stagePrefix = "stage"

func classifierMaps(m *classifier.Model, prefix string) []namedMap {
	maps := []namedMap{{"context", &m.Context}}
	for k, s := range m.Stages {
		for i := range s.Groups {
			g, name := &s.Groups[i], fmt.Sprintf("%s.%d.group.%d.", prefix, k, i)
			maps = append(maps, namedMap{name + "siblings", &g.Siblings}, namedMap{name + "offsets", &g.Offsets}, namedMap{name + "refine", &g.Refine})
		}
		for i := range s.Views {
			maps = append(maps, namedMap{fmt.Sprintf("%s.%d.view.%d.presence", prefix, k, i), &s.Views[i].Presence})
		}
	}
	return maps
}

func (w writer) classifier(m *classifier.Model, prefix string) *wireClassifier {
	w.maps(classifierMaps(m, prefix))
	return &wireClassifier{
		Overlapping: m.Overlapping,
		Groups:      wire.Each(m.Groups, func(g classifier.Group) wireGroup { return wireGroup(g) }),
		Stages: wire.Each(m.Stages, func(s classifier.Stage) wireStage {
			return wireStage{s.Trust, s.Support, wire.Each(s.Views, func(v classifier.ViewWeights) wireCurve {
				return wireCurve{v.Floor, v.Slope, v.Intercept, v.Unweighted}
			}), s.Soft}
		}),
	}
}

func (r reader) classifier(s *wireClassifier, prefix string, p candidate.Proposer) *classifier.Model {
	m := &classifier.Model{
		Views: p.Views(), Overlapping: s.Overlapping,
		Groups: wire.Each(s.Groups, func(g wireGroup) classifier.Group { return classifier.Group(g) }),
	}
	layouts := p.Layouts()
	if !r.Require(len(s.Stages) <= len(layouts), "the stages") {
		return m
	}
	for k, stage := range s.Stages {
		m.Stages = append(m.Stages, classifier.Stage{
			Layout: layouts[k], Trust: stage.Trust, Support: stage.Support, Soft: stage.Soft, Groups: make([]classifier.GroupWeights, len(m.Groups)),
			Views: wire.Each(stage.Views, func(v wireCurve) classifier.ViewWeights {
				return classifier.ViewWeights{Floor: v.Floor, Slope: v.Slope, Intercept: v.Intercept, Unweighted: v.Unweighted}
			}),
		})
	}
	r.maps(classifierMaps(m, prefix))
	return m
}

// The tensors of the statistics, by the number of a class or a group.
const (
	descriptorTensor = "notes.class.%d.portrait"
	meanTensor       = "notes.class.%d.crop"
	centreTensor     = "notes.group.%d.centre"
	scatterTensor    = "notes.group.%d.scatter"
)

func (w writer) statistics(summaries []tree.Summary, statistics classifier.Statistics) *wireStatistics {
	out := &wireStatistics{}
	for c, s := range summaries {
		w.Vector(fmt.Sprintf(descriptorTensor, c), s.Mean)
		out.Classes = append(out.Classes, wireSummary{Count: s.Count, Aspect: s.Aspect, Spread: s.Spread, Handed: s.Handed})
		if c < len(statistics.Classes) {
			w.Vector(fmt.Sprintf(meanTensor, c), statistics.Classes[c].Mean)
			out.Classes[c].Mean.Photos = statistics.Classes[c].Photos
		}
	}
	for g, s := range statistics.Groups {
		w.Vector(fmt.Sprintf(centreTensor, g), s.Centre)
		w.Rounded(fmt.Sprintf(scatterTensor, g), s.Scatter)
		out.Groups = append(out.Groups, wireSpread{s.Ridge, s.Gain, s.Noise})
	}
	return out
}

func (r reader) statistics(s *wireStatistics, descriptorLen int) (summaries []tree.Summary, statistics classifier.Statistics) {
	r.Require(len(s.Classes) > 0, "the statistics for adding classes")
	for c, class := range s.Classes {
		mean := r.Vector(fmt.Sprintf(descriptorTensor, c), descriptorLen)
		summaries = append(summaries, tree.Summary{Count: class.Count, Mean: mean, Aspect: class.Aspect, Spread: class.Spread, Handed: class.Handed})
		if len(s.Groups) > 0 {
			statistics.Classes = append(statistics.Classes, classifier.ClassMean{Mean: r.Vector(fmt.Sprintf(meanTensor, c), tensors.Any), Photos: class.Mean.Photos})
		}
	}
	for g, group := range s.Groups {
		statistics.Groups = append(statistics.Groups, classifier.Spread{
			Centre:  r.Vector(fmt.Sprintf(centreTensor, g), tensors.Any),
			Scatter: r.Rounded(fmt.Sprintf(scatterTensor, g), tensors.Any, tensors.Any), Ridge: group.Ridge, Gain: group.Gain, Noise: group.Noise,
		})
	}
	return summaries, statistics
}
