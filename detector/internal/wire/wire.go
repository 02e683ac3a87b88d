// Package wire has the stored forms of what the stages of training hand on. Every field
// has a tag, and none has a runtime type, so no rename changes a checkpoint.
package wire

import (
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

// Each converts the items of a list. Nil stays nil.
func Each[A, B any](list []A, convert func(A) B) []B {
	if list == nil {
		return nil
	}
	out := make([]B, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

// Box is an [imaging.Box].
type Box struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	W float64 `json:"w"`
	H float64 `json:"h"`
}

// Map is a [linear.Map].
type Map struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

// Found is a [suppress.Found] without its parts.
type Found struct {
	Class int     `json:"class"`
	Score float64 `json:"score"`
	Box   Box     `json:"box"`
}

// FromFound converts a photo's detections.
func FromFound(list []suppress.Found) []Found {
	return Each(list, func(f suppress.Found) Found { return Found{f.Class, f.Score, Box(f.Box)} })
}

// ToFound undoes FromFound.
func ToFound(list []Found) []suppress.Found {
	return Each(list, func(f Found) suppress.Found {
		return suppress.Found{Class: f.Class, Score: f.Score, Box: imaging.Box(f.Box)}
	})
}

// Summary is a [tree.Summary].
type Summary struct {
	Count  int       `json:"count"`
	Mean   []float32 `json:"mean"`
	Aspect float64   `json:"aspect"`
	Spread float64   `json:"spread"`
	Handed bool      `json:"handed"`
}

// FromSummaries converts those of all classes.
func FromSummaries(list []tree.Summary) []Summary {
	return Each(list, func(s tree.Summary) Summary { return Summary(s) })
}

// ToSummaries undoes FromSummaries.
func ToSummaries(list []Summary) []tree.Summary {
	return Each(list, func(s Summary) tree.Summary { return tree.Summary(s) })
}

// Statistics is a [classifier.Statistics].
type Statistics struct {
	Classes []ClassMean `json:"classes"`
	Groups  []Spread    `json:"groups"`
}

// ClassMean is a [classifier.ClassMean].
type ClassMean struct {
	Mean   []float32 `json:"mean"`
	Photos int       `json:"photos"`
}

// Spread is a [classifier.Spread].
type Spread struct {
	Centre  []float32 `json:"centre"`
	Scatter Rounded   `json:"scatter"`
	Ridge   float32   `json:"ridge"`
	Gain    float64   `json:"gain"`
	Noise   float64   `json:"noise,omitempty"`
}

// Rounded is a [linear.Rounded].
type Rounded struct {
	Bytes  []uint8   `json:"bytes"`
	Scales []float32 `json:"scales"`
}

// FromStatistics converts them.
func FromStatistics(s classifier.Statistics) Statistics {
	return Statistics{
		Each(s.Classes, func(c classifier.ClassMean) ClassMean { return ClassMean(c) }),
		Each(s.Groups, func(g classifier.Spread) Spread {
			return Spread{g.Centre, Rounded(g.Scatter), g.Ridge, g.Gain, g.Noise}
		}),
	}
}

// Statistics undoes FromStatistics.
func (s Statistics) Statistics() classifier.Statistics {
	return classifier.Statistics{
		Classes: Each(s.Classes, func(c ClassMean) classifier.ClassMean { return classifier.ClassMean(c) }),
		Groups: Each(s.Groups, func(g Spread) classifier.Spread {
			return classifier.Spread{Centre: g.Centre, Scatter: linear.Rounded(g.Scatter), Ridge: g.Ridge, Gain: g.Gain, Noise: g.Noise}
		}),
	}
}
