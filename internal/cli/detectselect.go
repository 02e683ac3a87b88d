package cli

import (
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
)

// A selection says which detections to report, and how to draw them.
type selection struct {
	// Least holds the least score of each class that is wanted. Nil keeps all that the scan gives.
	Least     map[string]float64 `json:",omitempty"`
	Doubt     bool               `json:",omitempty"`
	DrawParts bool               `json:",omitempty"`
}

func (s selection) keep(found []detector.Detection) []detector.Detection {
	if s.Least == nil {
		return found
	}
	return slices.DeleteFunc(found, func(d detector.Detection) bool {
		least, wanted := s.Least[d.Class]
		return !wanted || d.Score < least
	})
}

// drawn returns the detections as they are to be drawn.
func (s selection) drawn(found []detector.Detection) []detector.Detection {
	found = slices.Clone(found)
	for i := range found {
		if !s.DrawParts {
			found[i].Parts = nil
		}
	}
	return found
}

// least returns the threshold for a scan, where 0 would mean the model's own.
func (p probability) least(model *detector.Model) float64 {
	switch {
	case !p.given:
		return model.Threshold()
	case p.value == 0:
		return detector.WeakThreshold
	}
	return p.value
}

// selectDetections applies the flags that choose classes and scores. It returns the threshold to scan at.
func (f *detectFlags) selectDetections(model *detector.Model) (s selection, threshold float64, _ error) {
	s.DrawParts, threshold = f.drawParts, f.threshold.least(model)
	if len(f.classes)+len(f.classThresholds) == 0 {
		return s, threshold, nil
	}
	wanted := classNames(f.classes)
	named := slices.Clone(wanted)
	if s.Least = map[string]float64{}; len(wanted) == 0 {
		wanted = model.Classes()
	}
	for _, name := range wanted {
		s.Least[name] = threshold
	}
	for _, pair := range f.classThresholds {
		var p probability
		at := strings.LastIndex(pair, "=")
		name := classNames([]string{pair[:max(at, 0)]})
		if len(name) == 0 || p.Set(strings.TrimSpace(pair[at+1:])) != nil {
			return s, 0, usagef("--class-threshold takes a class and a score from 0 to 1, as in car=0.6, not %q", pair)
		}
		if named = append(named, name[0]); slices.Contains(wanted, name[0]) {
			s.Least[name[0]], threshold = p.least(model), min(threshold, p.least(model))
		}
	}
	if unknown := missingFrom(model.Classes(), named); len(unknown) > 0 {
		return s, 0, usagef("the model has no class %s; it has %s, as `hdet inspect` lists", someOf(unknown), someOf(model.Classes()))
	}
	return s, threshold, nil
}

// withClasses returns d without its pictures, and with the classes that it lacks after its own.
// A class then has one number, whatever is found.
func withClasses(d *dataset.Dataset, classes []string) *dataset.Dataset {
	all := *d
	all.Items, all.Classes = nil, slices.Concat(d.Classes, missingFrom(d.Classes, classes))
	return &all
}

func classNumbers(d *dataset.Dataset) map[string]int {
	numbers := map[string]int{}
	for c, n := range d.ClassNumbers() {
		numbers[d.Classes[c]] = n
	}
	return numbers
}
