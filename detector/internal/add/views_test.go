package add

import (
	"math"
	"testing"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/internal/linear"
)

func TestGroupsThatWereNotJoinedLendByTheirChances(t *testing.T) {
	along := func(i int) linear.Map {
		m := linear.Zero(1, 4)
		m.Weights[i] = 1
		return m
	}
	m := &classifier.Model{Views: candidate.Views{{Group: 0}, {Group: 1}, {Group: 2}}, Stages: make([]classifier.Stage, 1)}
	for v := range m.Views {
		m.Stages[0].Views = append(m.Stages[0].Views, classifier.ViewWeights{Presence: along(v), Slope: 1})
	}
	c := &class{photos: 1, byGroup: []float64{-2, -2, -2}, examples: []Example{{logOdds: []float64{-2, -2, -2}}}}
	w := c.withOtherGroups(m, along(3), 0, []int{0}, []float64{0.6, 0.3, 0.1}, 1-0.6*c.borrowed(0)).Weights
	if w[0] != 0 || math.Abs(float64(w[1]/w[2]-3)) > 1e-4 || w[3] <= 0 || math.Abs(float64(w[1]+w[2]+w[3]-1)) > 1e-4 {
		t.Errorf("the three groups and the class itself have the shares %v", w)
	}
	if sure := c.withOtherGroups(m, along(3), 0, []int{0}, nil, 0.1).Weights; sure[3] != 1 {
		t.Errorf("in a given group, the shares are %v", sure)
	}
}
