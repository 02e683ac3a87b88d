package classify

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// AddSibling puts a new class into a group that has others, with a blank row in each stage.
// It changes the model's and the statistics' lists, but no weights that they share.
func AddSibling(m *classifier.Model, s *classifier.Statistics, g int) {
	classes := m.Groups[g].Classes
	for k, stage := range m.Stages {
		w := &m.Stages[k].Groups[g]
		siblings, offsets := linear.Zero(len(classes)+1, stage.Layout.Common), linear.Zero(len(classes)+1, stage.Layout.Len)
		copy(siblings.Weights, w.Siblings.Weights)
		copy(siblings.Bias, w.Siblings.Bias)
		copy(offsets.Weights, w.Offsets.Weights)
		copy(offsets.Bias, w.Offsets.Bias)
		if len(classes) == 1 { // it lies at the centre, so only its prior counts
			siblings.Bias[0] = float32(math.Log(float64(max(s.Classes[classes[0]].Photos, 1))) / 2)
		}
		w.Siblings, w.Offsets = siblings, offsets
	}
	// A class alone was never tempered, so it follows the groups that were.
	var gains []float64
	for k, other := range m.Groups {
		if len(other.Classes) > 1 {
			gains = append(gains, s.Groups[k].Gain)
		}
	}
	if len(classes) == 1 && len(gains) > 0 {
		s.Groups[g].Gain = stats.Median(gains)
	}
	m.Groups[g].Classes = append(slices.Clone(classes), len(s.Classes))
	s.Classes = append(s.Classes, classifier.ClassMean{Mean: s.Groups[g].Centre})
}

// Observe moves the mean of class c, of group g, towards that of more photos, and its row of
// the group's discriminant by as much as that implies. The other rows stay as they are.
func Observe(m *classifier.Model, s *classifier.Statistics, c, g int, more classifier.ClassMean) error {
	old := s.Classes[c]
	now := classifier.ClassMean{Mean: make([]float32, len(more.Mean)), Photos: old.Photos + more.Photos}
	share := float32(more.Photos) / float32(now.Photos)
	kernel.Axpy(now.Mean, share, more.Mean)
	kernel.Axpy(now.Mean, 1-share, old.Mean)
	between := betweenSiblings(m, s, g)
	s.Classes[c] = now
	if len(m.Groups[g].Classes) == 1 {
		s.Groups[g].Centre = now.Mean
		return nil
	}
	before, err := siblingRow(&s.Groups[g], between, old)
	if err != nil {
		return err
	}
	after, err := siblingRow(&s.Groups[g], between, now)
	if err != nil {
		return err
	}
	row := slices.Index(m.Groups[g].Classes, c)
	for k := range m.Stages {
		w := &m.Stages[k].Groups[g].Siblings
		*w = linear.Map{Weights: slices.Clone(w.Weights), Bias: slices.Clone(w.Bias)}
		kernel.Axpy(w.Row(row), 1, after.Weights)
		kernel.Axpy(w.Row(row), -1, before.Weights)
		w.Bias[row] += after.Bias[0] - before.Bias[0]
	}
	return nil
}

// siblingRow returns a class's log-odds among its siblings, as a [discriminant] would.
func siblingRow(group *classifier.Spread, between []float32, class classifier.ClassMean) (linear.Map, error) {
	d := discriminant{along: linear.Zero(1, len(between)), length: []float64{0}, photos: []int{class.Photos}, noise: group.Noise}
	if class.Photos == 0 {
		return d.along, nil
	}
	mu, err := trueOffset(group, between, class)
	if err != nil {
		return d.along, err
	}
	err = d.fit(group.Scatter.Matrix(), group.Ridge, group.Centre, kernel.Matrix{Rows: 1, Cols: len(mu), Stride: len(mu), Data: mu})
	return d.temper(group.Gain), err
}

// betweenSiblings returns B for a group. It follows the group's own classes, and other
// groups' as far as those are few. If no class has a sibling, all are taken for distant ones.
func betweenSiblings(m *classifier.Model, s *classifier.Statistics, g int) []float32 {
	layout := gridOf(m.Stages[0].Layout)
	own, others, ridge := newContrast(layout), newContrast(layout), s.Groups[g].Ridge
	var all []classifier.ClassMean
	for k, group := range m.Groups {
		first := len(all)
		for _, c := range group.Classes {
			all = append(all, s.Classes[c])
		}
		if k == g {
			own.add(all[first:], ridge)
		} else {
			others.add(all[first:], s.Groups[k].Ridge)
		}
	}
	if own.borrow(others, 1); own.freedom == 0 {
		others.add(all, ridge)
		own.borrow(others, tuning.distantSiblings)
	}
	return own.between(ridge)
}
