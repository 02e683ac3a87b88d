package detector

import (
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// Templates pictures what the classes of one of [Model.Groups] share. For each view
// it returns the template that is scanned, and then the finer weights and the parts,
// where the model has them. For a model on a network, it returns for each class a map of
// where in its box the cells look most like it.
func (m *Model) Templates(group int) [][]*imaging.Image {
	if m.dpm != nil {
		return m.content.DPM.Draw(group)
	}
	var views [][]*imaging.Image
	classes := m.content.ShownGroups()[group]
	for g, scanned := range m.content.Classifier.Groups {
		if slices.ContainsFunc(scanned.Classes, func(c int) bool { return slices.Contains(classes, c) }) {
			views = append(views, m.content.Proposer.Draw(g, m.content.Classifier.Presence)...)
		}
	}
	return views
}
