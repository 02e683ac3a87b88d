package roots

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/linear"
)

// Maps yields every linear map of the model under a name of its own.
func (m *Model) Maps() iter.Seq2[string, *linear.Map] {
	return func(yield func(string, *linear.Map) bool) {
		for i := range m.Groups {
			g, name := &m.Groups[i], fmt.Sprintf("group.%d.", i)
			if !yield(name+"siblings", &g.Siblings) || !yield(name+"offsets", &g.Offsets) || !yield(name+"refine", &g.Refine) {
				return
			}
		}
		for i := range m.Views {
			v, name := &m.Views[i], fmt.Sprintf("view.%d.", i)
			if !yield(name+"template", &v.Template) || !yield(name+"place", &v.Place) || !yield(name+"presence", &v.Presence) {
				return
			}
		}
	}
}

// maxSide bounds every grid, so that no file can ask for absurd amounts of memory.
const maxSide = 64

// Validate checks that the model is whole and fits the given number of classes.
func (m *Model) Validate(classes int) error {
	if err := errors.Join(m.Coarse.Validate(), m.Crop.Spec.Validate()); err != nil {
		return err
	}
	if m.LevelsPerOctave < 1 || m.LevelsPerOctave > 32 || m.Diagonal < 1 || m.Crop.Side < 3 || m.Crop.Side > maxSide {
		return errors.New("the pyramid or the crop is out of range")
	}
	for i, s := range m.Shapes {
		if min(s.Cols, s.Rows) < 1 || max(s.Cols, s.Rows) > maxSide || min(s.Width, s.Height) < 0.5 || max(s.Width, s.Height) > maxSide {
			return fmt.Errorf("shape %d is out of range", i)
		}
	}
	var members []int
	for i, g := range m.Groups {
		siblings := len(g.Classes)
		if siblings == 1 {
			siblings = 0
		}
		if len(g.Classes) == 0 || !fits(g.Siblings, m.Crop.Len(), siblings) || !fits(g.Offsets, m.Crop.Len(), siblings) || !fits(g.Refine, m.Crop.Len(), 0, 4) {
			return fmt.Errorf("the weights of group %d are missing or malformed", i)
		}
		members = append(members, g.Classes...)
	}
	slices.Sort(members)
	if members = slices.Compact(members); len(members) != classes || classes == 0 || members[0] != 0 || members[classes-1] != classes-1 {
		return errors.New("the groups do not hold the classes")
	}
	for i, v := range m.Views {
		if v.Group < 0 || v.Group >= len(m.Groups) || v.Shape < 0 || v.Shape >= len(m.Shapes) ||
			v.Limit < 1 || v.Limit > 1<<24 || v.MinSize <= 0 || v.MaxSize < v.MinSize || v.MaxSize > 1<<24 {
			return fmt.Errorf("view %d is out of range", i)
		}
		if n := m.WindowLen(v.Shape); !fits(v.Template, n, 1) || !fits(v.Place, n, 0, 4) || !fits(v.Presence, m.Crop.Len(), 1) {
			return fmt.Errorf("the weights of view %d are missing or malformed", i)
		}
	}
	return nil
}

// fits reports whether a map is finite, with the given inputs and one of the
// given numbers of outputs.
func fits(m linear.Map, inputs int, outputs ...int) bool {
	wild := func(x float32) bool { return !(math.Abs(float64(x)) < 1e20) }
	return slices.Contains(outputs, len(m.Bias)) && len(m.Weights) == inputs*len(m.Bias) &&
		!slices.ContainsFunc(m.Weights, wild) && !slices.ContainsFunc(m.Bias, wild)
}
