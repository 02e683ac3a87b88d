package stored

import (
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/tensors"
)

// A linear map is the tensors NAME.weights and NAME.bias, or none if it has no outputs. In a
// rounded model the weights are bytes, with NAME.weights.scales beside them.

// roundedLevels is the most steps each way that a rounded weight takes.
const roundedLevels = 127

// namedMap is a map of a model under the name of its tensors.
type namedMap struct {
	name string
	*linear.Map
}

type writer struct {
	*tensors.Writer
	rounded bool
}

func (w writer) maps(maps []namedMap) {
	for _, m := range maps {
		if len(m.Bias) == 0 {
			continue
		}
		if w.Vector(m.name+".bias", m.Bias); w.rounded {
			w.Rounded(m.name+".weights", linear.Round(m.Matrix(), roundedLevels))
		} else {
			w.Matrix(m.name+".weights", m.Matrix())
		}
	}
}

type reader struct {
	*tensors.Reader
	rounded bool
}

func (r reader) maps(maps []namedMap) {
	for _, m := range maps {
		if !r.Has(m.name + ".bias") {
			continue
		}
		if m.Bias = r.Vector(m.name+".bias", tensors.Any); r.rounded {
			m.Weights = r.Rounded(m.name+".weights", len(m.Bias), tensors.Any).Matrix().Data
		} else {
			m.Weights = r.Array(m.name+".weights", len(m.Bias), tensors.Any)
		}
	}
}

// Round rounds the weights as a compact file holds them.
func (d *Detector) Round() {
	d.Rounded = true
	maps := classifierMaps(d.Classifier, stagePrefix)
	if m, ok := d.Proposer.(*hog.Model); ok {
		maps = append(maps, hogMaps(m)...)
	}
	for _, m := range maps {
		if len(m.Bias) > 0 {
			m.Weights = linear.Round(m.Matrix(), roundedLevels).Matrix().Data
		}
	}
}
