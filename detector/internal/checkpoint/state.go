package checkpoint

import (
	"github.com/hierdet/hdet/detector/internal/calibrate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
)

// State is the outputs of the finished stages, as far as later ones need them.
type State struct {
	// Stages counts those that are finished.
	Stages int
	propose.Layout
	Candidates propose.Candidates
	Classified
}

// Classified is the class weights, calibrated.
type Classified struct {
	Classifier *classifier.Model
	Statistics classifier.Statistics
	// Detections are those of the Trials, in the photos that each left out.
	Trials     propose.Trials
	Detections calibrate.Detections
}

// Model returns the detector so far.
func (s *State) Model() cascade.Model {
	return cascade.Model{Proposer: s.Proposer, Classifier: s.Classifier}
}

type wireState struct {
	Stages    int            `json:"stages"`
	Set       wire.Set       `json:"set"`
	Summaries []wire.Summary `json:"summaries"`
	ViewBoxes []int          `json:"view_boxes"`
	// Model and each of the Trials, by fold, are a detector's file, or empty.
	Model      []byte             `json:"model"`
	Trials     [][]byte           `json:"trials"`
	Candidates propose.Candidates `json:"candidates"`
	Statistics wire.Statistics    `json:"statistics"`
	Tried      []int              `json:"tried"`
	Found      [][]wire.Found     `json:"found"`
	Warnings   []string           `json:"warnings"`
}

func newWireState(s State, warnings []string) (w wireState, err error) {
	w = wireState{
		Stages: s.Stages, Set: wire.FromSet(s.Set), Summaries: wire.FromSummaries(s.Summaries), ViewBoxes: s.ViewBoxes,
		Trials: make([][]byte, len(s.Trials)), Candidates: s.Candidates, Statistics: wire.FromStatistics(s.Statistics),
		Tried: s.Detections.Photos, Found: wire.Each(s.Detections.Found, wire.FromFound), Warnings: warnings,
	}
	if s.Proposer != nil {
		w.Model, err = stored.Cascade(s.Model()).MarshalBinary()
	}
	for fold, trial := range s.Trials {
		if trial != nil && err == nil {
			w.Trials[fold], err = stored.Cascade{Proposer: s.Proposer, Classifier: trial}.MarshalBinary()
		}
	}
	return w, err
}

func (w wireState) state() (s State, err error) {
	s = State{
		Stages: w.Stages, Candidates: w.Candidates,
		Layout: propose.Layout{Set: w.Set.Set(), Summaries: wire.ToSummaries(w.Summaries), ViewBoxes: w.ViewBoxes},
		Classified: Classified{
			Statistics: w.Statistics.Statistics(), Detections: calibrate.Detections{Photos: w.Tried, Found: wire.Each(w.Found, wire.ToFound)},
		},
	}
	var m stored.Cascade
	if len(w.Model) > 0 {
		err = m.UnmarshalBinary(w.Model)
		s.Proposer, s.Classifier = m.Proposer, m.Classifier
	}
	for fold, data := range w.Trials[:min(len(w.Trials), len(s.Trials))] {
		if len(data) > 0 && err == nil {
			err = m.UnmarshalBinary(data)
			s.Trials[fold] = m.Classifier
		}
	}
	return s, err
}
