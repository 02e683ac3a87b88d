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
	"github.com/hierdet/hdet/imaging"
)

// Detector is the content of a model.
type Detector struct {
	Classes []Class
	// Prior names the prior that it was trained under.
	Prior string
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

// Class is what is known of a class apart from its weights.
type Class struct {
	Name string
	// Boxes counts its training boxes.
	Boxes    int
	Mirrored bool
}

// Groups names the classes of each group. An imported class is alone in its own.
func (d *Detector) Groups() [][]string {
	if d.DPM != nil {
		return slices.Collect(slices.Chunk(d.Names(), 1))
	}
	groups := make([][]string, len(d.Classifier.Groups))
	for g := range groups {
		for _, c := range d.Classifier.Groups[g].Classes {
			groups[g] = append(groups[g], d.Classes[c].Name)
		}
	}
	return groups
}

// Names lists the classes.
func (d *Detector) Names() []string {
	names := make([]string, len(d.Classes))
	for c := range names {
		names[c] = d.Classes[c].Name
	}
	return names
}

// Validate checks everything that detection and adding classes rely on.
func (d *Detector) Validate() error {
	if d.Threshold <= 0 || d.Threshold > 1 {
		return fmt.Errorf("the suggested threshold %g is not a probability", d.Threshold)
	}
	if d.DPM != nil {
		return d.DPM.Validate(len(d.Classes))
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
