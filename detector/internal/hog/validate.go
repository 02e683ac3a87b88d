package hog

import (
	"errors"
	"fmt"
	"slices"
)

// maxSide bounds every grid, so that no file can ask for absurd amounts of memory.
const maxSide = 64

// Validate is part of [candidate.Proposer].
func (m *Model) Validate(groups int) error {
	if err := errors.Join(m.Coarse.Validate(), m.Crop.Spec.Validate()); err != nil {
		return err
	}
	if m.LevelsPerOctave < 1 || m.LevelsPerOctave > 32 || m.Diagonal < 1 || m.Crop.Side < 3 || m.Crop.Side > maxSide || m.Crop.Unit <= 0 {
		return errors.New("the pyramid or the crop is out of range")
	}
	for i, s := range m.Shapes {
		if min(s.Cols, s.Rows) < 1 || max(s.Cols, s.Rows) > maxSide || min(s.Width, s.Height) < 0.5 || max(s.Width, s.Height) > maxSide {
			return fmt.Errorf("shape %d is out of range", i)
		}
	}
	for i, t := range m.Templates {
		if t.Shape < 0 || t.Shape >= len(m.Shapes) || t.Limit < 1 || t.Limit > 1<<24 || t.MinSize <= 0 || t.MaxSize < t.MinSize || t.MaxSize > 1<<24 {
			return fmt.Errorf("view %d is out of range", i)
		}
		if n := m.WindowLen(t.Shape); !t.Filter.Fits(n, 1) || !t.Place.Fits(n, 0, 4) {
			return fmt.Errorf("the weights of view %d are missing or malformed", i)
		}
	}
	for k := range m.Stages {
		if err := m.Stages[k].validate(groups); err != nil {
			return fmt.Errorf("stage %d: %w", k, err)
		}
	}
	if m.Background != nil && len(m.Background.Mean()) != m.Coarse.Channels() {
		return errors.New("the statistics of the background are malformed")
	}
	return nil
}

func (s *Stage) validate(groups int) error {
	p := s.Parts
	if p != (Parts{}) && (p.Spec.Validate() != nil || min(p.Count, p.Grid, p.Side, p.Reach, p.Margin+1) < 1 ||
		max(p.Count, p.Grid, p.Side, p.Reach, p.Margin) > maxSide) {
		return errors.New("the parts are out of range")
	}
	if r := s.Surround; r != (Surround{}) && (r.Spec.Validate() != nil || r.Side < 1 || r.Side > maxSide || r.Zoom < 1 || r.Zoom > maxSide) {
		return errors.New("the surround is out of range")
	}
	offGrid := func(a [2]int) bool { return min(a[0], a[1]) < 0 || max(a[0], a[1]) > p.Across()-p.Side }
	misplaced := func(anchors [][2]int) bool { return len(anchors) != p.Count || slices.ContainsFunc(anchors, offGrid) }
	if p.Count > 0 && len(s.Anchors) != groups || slices.ContainsFunc(s.Anchors, misplaced) {
		return errors.New("the anchors of the parts are missing or malformed")
	}
	return nil
}
