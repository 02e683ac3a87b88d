// Package stored is what a detector's file holds, and how it is laid out there.
//
// The settings are the JSON of the types in wire.go, and the weights are tensors. Version 1
// holds a model on HOG or an imported one. Version 2 holds a model on any other proposer,
// which stores its own part and names its kind.
package stored

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
)

// Detector is the content of a model.
type Detector struct {
	Classes []Class
	// Prior names the prior that it was trained under.
	Prior string
	// Tree is that prior's. It is nil if it has the classifier's groups.
	Tree hierprior.Tree
	// Threshold is the suggested least score.
	Threshold float64
	// Fingerprints identify the training photos.
	Fingerprints []uint64
	// A trained model has a proposer and a classifier, and an imported one DPM.
	cascade.Model
	DPM *dpm.Model
	// Rounded is set if the weights are stored in 8 bits.
	Rounded bool
	// Summaries and Statistics let the model learn more without its training photos. They
	// are empty if classes cannot be added.
	Summaries  []tree.Summary
	Statistics classifier.Statistics
}

// NoPrior is the Prior of a model whose classes share nothing.
const NoPrior = "none"

// Class is what is known of a class apart from its weights.
type Class struct {
	Name string
	// Boxes counts its training boxes.
	Boxes    int
	Mirrored bool
	// Hidden is set for a class that still competes with the others, but is never reported.
	Hidden bool
}

// PriorTree returns each class's group in the prior. An imported class is alone in its own.
func (d *Detector) PriorTree() hierprior.Tree {
	switch {
	case d.DPM != nil:
		return hierprior.Singletons(len(d.Classes))
	case d.Tree != nil:
		return d.Tree
	}
	return d.Classifier.Tree()
}

// ShownGroups lists the classes of each group, but for the hidden ones.
func (d *Detector) ShownGroups() (shown [][]int) {
	for _, classes := range d.PriorTree().Groups() {
		if classes = slices.DeleteFunc(classes, func(c int) bool { return d.Classes[c].Hidden }); len(classes) > 0 {
			shown = append(shown, classes)
		}
	}
	return shown
}

// Groups names the classes of the ShownGroups.
func (d *Detector) Groups() [][]string {
	return wire.Each(d.ShownGroups(), func(classes []int) []string {
		return wire.Each(classes, func(c int) string { return d.Classes[c].Name })
	})
}

// Names lists the classes that are not hidden.
func (d *Detector) Names() []string {
	shown := []string{}
	for _, c := range d.Classes {
		if !c.Hidden {
			shown = append(shown, c.Name)
		}
	}
	return shown
}

// Class returns the number of the class with a name, hidden or not, or -1.
func (d *Detector) Class(name string) int {
	return slices.IndexFunc(d.Classes, func(c Class) bool { return c.Name == name })
}

// Validate checks everything that detection and adding classes rely on.
func (d *Detector) Validate() error {
	if d.Threshold <= 0 || d.Threshold > 1 {
		return fmt.Errorf("the suggested threshold %g is not a probability", d.Threshold)
	}
	if len(d.Names()) == 0 && len(d.Classes) > 0 {
		return errors.New("all its classes are hidden")
	}
	if d.DPM != nil {
		return d.DPM.Validate(len(d.Classes))
	}
	if d.Tree != nil && (len(d.Tree) != len(d.Classes) || !slices.Equal(d.Tree, hierprior.NewTree(d.Tree))) {
		return errors.New("the tree is not that of the classes")
	}
	if err := d.Model.Validate(len(d.Classes)); err != nil || d.Summaries == nil {
		return err
	}
	malformed := func(s tree.Summary) bool { return s.Count < 1 || len(s.Mean) != len(d.Summaries[0].Mean) }
	if len(d.Summaries) != len(d.Classes) || slices.ContainsFunc(d.Summaries, malformed) || !d.Statistics.Fit(d.Classifier, len(d.Classes)) {
		return errors.New("the statistics for adding classes are missing or malformed")
	}
	return nil
}

// Clone returns a trained detector whose classes can be changed without changing d. The two
// share their weights and their proposer.
func (d *Detector) Clone() *Detector {
	c := *d
	c.Classes, c.Fingerprints, c.Summaries = slices.Clone(d.Classes), slices.Clone(d.Fingerprints), slices.Clone(d.Summaries)
	c.Classifier, c.Statistics = d.Classifier.Clone(), d.Statistics.Clone()
	return &c
}

// Variants returns those whose first model is d, which must be a trained one.
func (d *Detector) Variants() *cascade.Variants { return cascade.NewVariants(d.Model) }

// Fingerprint identifies a picture by its pixels, whatever its file is called.
func Fingerprint(m *imaging.Image) uint64 { return fingerprint(m.Pix) }

// FileFingerprint stands in for that of a photo that was never decoded at its full size.
func FileFingerprint(path string) (_ uint64, ok bool) {
	data, err := os.ReadFile(path)
	return fingerprint(data), err == nil
}

func fingerprint(data []byte) uint64 {
	return uint64(crc32.ChecksumIEEE(data))<<32 | uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}
