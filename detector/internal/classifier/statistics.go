package classifier

import (
	"slices"

	"github.com/hierdet/hdet/internal/linear"
)

// Statistics sum up the common features of the training boxes, so that siblings can be
// told from a new class without the training photos. They are empty if the proposer's classes are separate.
type Statistics struct {
	Classes []ClassMean
	Groups  []Spread
}

// ClassMean is the mean feature vector of a class, and the number of photos behind it.
type ClassMean struct {
	Mean   []float32
	Photos int
}

// Spread describes how a group's siblings are told apart. Their pooled within-class
// covariance is about Scatter'Scatter + Ridge I, and Gain tempers their log-odds. Noise is what a
// class's untempered log-odds lose, on average, when its mean is taken from one photo.
type Spread struct {
	Centre  []float32
	Scatter linear.Rounded
	Ridge   float32
	Gain    float64
	Noise   float64
}

// Clone returns statistics whose lists can be changed without changing s.
func (s Statistics) Clone() Statistics {
	return Statistics{slices.Clone(s.Classes), slices.Clone(s.Groups)}
}

// Fit reports whether the statistics are whole, and those of a valid model.
func (s Statistics) Fit(m *Model, classes int) bool {
	if m.Stages[0].Layout.Separate {
		return len(s.Classes)+len(s.Groups) == 0
	}
	n := m.Stages[0].Layout.Common
	return len(s.Classes) == classes && len(s.Groups) == len(m.Groups) &&
		!slices.ContainsFunc(s.Classes, func(c ClassMean) bool { return c.Photos < 0 || len(c.Mean) != n }) &&
		!slices.ContainsFunc(s.Groups, func(g Spread) bool {
			return len(g.Centre) != n || len(g.Scatter.Scales) == 0 || len(g.Scatter.Bytes) != len(g.Scatter.Scales)*n || g.Ridge <= 0 || g.Gain <= 0 || g.Noise < 0
		})
}
