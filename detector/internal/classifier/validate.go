package classifier

import (
	"errors"
	"fmt"
	"slices"
)

// Validate checks that the model is whole and fits the given number of classes.
func (m *Model) Validate(classes int) error {
	var members []int
	for i, g := range m.Groups {
		if len(g.Classes) == 0 {
			return fmt.Errorf("group %d is empty", i)
		}
		members = append(members, g.Classes...)
	}
	slices.Sort(members)
	if members = slices.Compact(members); len(members) != classes || classes == 0 || members[0] != 0 || members[classes-1] != classes-1 {
		return errors.New("the groups do not hold the classes")
	}
	for i, v := range m.Views {
		if v.Group < 0 || v.Group >= len(m.Groups) || v.Reflected && (i == 0 || m.Views[i-1].Reflected || m.Views[i-1].Group != v.Group) {
			return fmt.Errorf("view %d is out of range", i)
		}
	}
	if len(m.Stages) == 0 || !m.Context.Fits(classes, 0, classes) {
		return errors.New("the class weights or the context are missing or malformed")
	}
	for k := range m.Stages {
		if err := m.validateStage(&m.Stages[k]); err != nil {
			return fmt.Errorf("stage %d: %w", k, err)
		}
	}
	return nil
}

func (m *Model) validateStage(s *Stage) error {
	if len(s.Groups) != len(m.Groups) || len(s.Views) != len(m.Views) {
		return errors.New("its groups or views are not the model's")
	}
	n := s.Layout.Len
	for i, g := range s.Groups {
		siblings := len(m.Groups[i].Classes)
		if siblings == 1 {
			siblings = 0
		}
		if !g.Siblings.Fits(s.Layout.Common, siblings) || !g.Offsets.Fits(n, siblings) || !g.Refine.Fits(n, 0, 4) {
			return fmt.Errorf("the weights of group %d are missing or malformed", i)
		}
	}
	for i, v := range s.Views {
		if !m.Views[i].Reflected && !v.Presence.Fits(n, 1) {
			return fmt.Errorf("the weights of view %d are missing or malformed", i)
		}
	}
	return nil
}
