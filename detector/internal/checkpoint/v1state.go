package checkpoint

import (
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

func (k v1Key) key() key {
	s := k.Settings
	return key{
		Settings: Settings{Prior: s.Prior, Tree: s.Tree, Classes: s.Only, Mirror: s.Mirror, Turn: s.Turn, Parts: s.Parts, Memory: s.Memory, Seed: s.Seed},
		Classes:  k.Classes, Items: wire.Each(k.Items, func(it v1ItemKey) itemKey { return itemKey(it) }),
	}
}

func (old v1State) state() State {
	s := State{Stages: old.Stages, Layout: propose.Layout{Set: old.set(), ViewBoxes: old.ViewBoxes}}
	proposer := old.Model.proposer()
	proposer.Background = old.Background
	s.Proposer, s.Classifier = proposer, old.Model.classifier()
	for _, fit := range old.Trials {
		s.Trials[fit.Without] = fit.Model.classifier()
	}
	for i, p := range old.Photos {
		s.Candidates.Scanned = append(s.Candidates.Scanned, p.Scanned)
		s.Candidates.Records = append(s.Candidates.Records, wire.Each(p.Candidates, func(c v1Candidate) propose.Record {
			return propose.Record{View: c.View, X: c.X, Y: c.Y, W: c.W, H: c.H, Margin: c.Margin}
		}))
		if p.Tried {
			s.Detections.Photos = append(s.Detections.Photos, i)
			s.Detections.Found = append(s.Detections.Found, wire.Each(old.Found[i], func(f v1Found) suppress.Found {
				return suppress.Found{Class: f.Class, Score: f.Score, Box: imaging.Box(f.Box)}
			}))
		}
	}
	s.Summaries = wire.Each(old.Notes.Classes, func(c v1ClassNotes) tree.Summary { return tree.Summary(c.Likeness) })
	s.Statistics = v1Statistics(wire.Each(old.Notes.Classes, func(c v1ClassNotes) v1ClassMean { return c.Crop }), old.Notes.Groups)
	return s
}

func (old v1State) set() *photos.Set {
	return &photos.Set{
		Shrink: old.Shrink, Colour: old.Model.Coarse.Colour, Unreadable: old.Unreadable,
		Classes: wire.Each(old.Classes, func(c v1Class) photos.Class {
			return photos.Class{Name: c.Name, Boxes: c.Boxes, Training: c.Taught, Group: c.Group, Mirrored: c.Mirrored, Turned: c.Turned}
		}),
		Instances: wire.Each(old.Instances, func(in v1Instance) photos.Instance {
			return photos.Instance{Class: in.Class, Photo: in.Photo, Box: imaging.Box(in.Box), Views: in.Views}
		}),
		Photos: wire.Each(old.Photos, func(p v1Photo) photos.Photo {
			return photos.Photo{
				Item: p.Item, Stored: p.Stored, Turn: p.Turn, Bounds: imaging.Box(p.Bounds), Fingerprint: p.Fingerprint, Fold: p.Fold, First: p.First, End: p.End,
				Objects: wire.Each(p.Objects, func(o v1Object) photos.Object { return photos.Object{Class: o.Class, Box: imaging.Box(o.Box)} }),
				Ignored: wire.Each(p.Ignored, func(b v1Box) imaging.Box { return imaging.Box(b) }),
			}
		}),
	}
}

func v1Statistics(means []v1ClassMean, groups []v1GroupNotes) classifier.Statistics {
	return classifier.Statistics{
		Classes: wire.Each(means, func(m v1ClassMean) classifier.ClassMean { return classifier.ClassMean(m) }),
		Groups: wire.Each(groups, func(g v1GroupNotes) classifier.Spread {
			return classifier.Spread{Centre: g.Centre, Scatter: linear.Rounded(g.Scatter), Ridge: g.Ridge, Gain: g.Gain}
		}),
	}
}

func (old *v1Model) proposer() *hog.Model {
	m := &hog.Model{
		Coarse: old.Coarse, LevelsPerOctave: old.LevelsPerOctave, Diagonal: old.Diagonal, Crop: hog.Crop(old.Crop),
		Shapes: wire.Each(old.Shapes, func(s v1Shape) hog.Shape { return hog.Shape(s) }), Stages: make([]hog.Stage, max(len(old.Judges), 1)),
		Templates: wire.Each(old.Views, func(v v1View) hog.Template {
			return hog.Template{
				View: candidate.View{Group: v.Group, Reflected: v.Reflected}, Shape: v.Shape, MinSize: v.MinSize, MaxSize: v.MaxSize,
				Threshold: v.Threshold, Limit: v.Limit, Filter: linear.Map(v.Template), Place: linear.Map(v.Place),
			}
		}),
	}
	for k, j := range old.Judges {
		m.Stages[k] = hog.Stage{
			Surround: hog.Surround(j.Surround), Parts: hog.Parts(j.Parts),
			Anchors: wire.Each(j.Groups, func(g v1GroupWeights) [][2]int { return g.Anchors }),
		}
	}
	return m
}

// classifier leaves out the views and the layouts, which are not stored.
func (old *v1Model) classifier() *classifier.Model {
	return &classifier.Model{
		Overlapping: old.Overlapping, Groups: wire.Each(old.Groups, func(g v1Group) classifier.Group { return classifier.Group(g) }),
		Stages: wire.Each(old.Judges, func(j v1Judge) classifier.Stage {
			return classifier.Stage{
				Trust: j.Trust, Support: j.Support,
				Groups: wire.Each(j.Groups, func(g v1GroupWeights) classifier.GroupWeights {
					return classifier.GroupWeights{Siblings: linear.Map(g.Siblings), Offsets: linear.Map(g.Offsets), Refine: linear.Map(g.Refine)}
				}),
				Views: wire.Each(j.Views, func(v v1ViewWeights) classifier.ViewWeights {
					return classifier.ViewWeights{Presence: linear.Map(v.Presence), Floor: v.Floor, Slope: v.Slope, Intercept: v.Intercept}
				}),
			}
		}),
	}
}
