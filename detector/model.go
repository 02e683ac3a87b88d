package detector

import (
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/modelfile"
)

// Model is a trained or imported detector.
type Model struct {
	content *stored.Detector
	// One of the plans is nil.
	cascade *cascade.Plan
	dpm     *dpm.Plan
}

// New is how the packages below this one hand over a model. Other programs use
// [Load], or the packages detector/train and detector/importer.
func New(content *stored.Detector) (*Model, error) {
	if err := content.Validate(); err != nil {
		return nil, err
	}
	slices.Sort(content.Fingerprints)
	if content.DPM != nil {
		return &Model{content: content, dpm: dpm.NewPlan(content.DPM)}, nil
	}
	return &Model{content: content, cascade: cascade.NewPlan(content.Model)}, nil
}

// Content is how hdet's own packages read a model, which they must not change. Other programs cannot call it.
func (m *Model) Content(inside.Pass) *stored.Detector { return m.content }

// Load reads a model that [Model.Save] wrote, in this or any earlier release.
func Load(path string) (*Model, error) {
	f, err := modelfile.Read(path)
	if err != nil {
		return nil, err
	}
	return fromFile(path, f)
}

func fromFile(path string, f *modelfile.File) (*Model, error) {
	content, err := stored.FromFile(path, f)
	if err != nil {
		return nil, err
	}
	m, err := New(content)
	if err != nil {
		return nil, fmt.Errorf("%s: damaged model: %w", path, err)
	}
	return m, nil
}

// Save writes the model. An earlier file at path stays whole until the new one is.
func (m *Model) Save(path string) error {
	f, err := m.content.File()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return modelfile.Write(path, f)
}

// Classes returns the names of the classes.
func (m *Model) Classes() []string { return m.content.Names() }

// Groups returns the tree: the names of the classes in each group.
func (m *Model) Groups() [][]string { return m.content.Groups() }

// Counts returns the number of training boxes of each class, or 0 where an imported
// file did not say.
func (m *Model) Counts() []int {
	var counts []int
	for _, c := range m.content.Classes {
		if !c.Hidden {
			counts = append(counts, c.Boxes)
		}
	}
	return counts
}

// Threshold returns the suggested least score: the one that best balanced misses
// and false alarms on photos left out of training. For an imported model it is 0.3.
func (m *Model) Threshold() float64 { return m.content.Threshold }

// TrainedOn reports whether a picture was among the training photos. Most are known by their
// pixels. Large JPEG photos are known by their files, so give the path if there is one.
func (m *Model) TrainedOn(picture *imaging.Image, path string) bool {
	_, found := slices.BinarySearch(m.content.Fingerprints, stored.Fingerprint(picture))
	if file, ok := stored.FileFingerprint(path); ok && !found {
		_, found = slices.BinarySearch(m.content.Fingerprints, file)
	}
	return found
}
