package detector

import "github.com/hierdet/hdet/imaging"

// Templates pictures what the classes of one of [Model.Groups] share. For each view
// it returns the template that is scanned, and then the finer weights and the parts,
// where the model has them.
func (m *Model) Templates(group int) [][]*imaging.Image {
	if m.dpm != nil {
		return m.content.DPM.Draw(group)
	}
	return m.content.Proposer.Draw(group, m.content.Classifier.Presence)
}
