package stored

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/tensors"
)

// The kind of file, and the newest version of its layout.
const (
	Kind    = "detector"
	Version = 2
)

const fingerprintsTensor = "fingerprints"

// File lays the detector out: settings as JSON, and weights as tensors.
func (d *Detector) File() (*modelfile.File, error) {
	f, err := d.encode()
	if err == nil {
		f.Classes, f.Groups = d.Names(), d.Groups()
	}
	return f, err
}

func (d *Detector) encode() (_ *modelfile.File, err error) {
	w := writer{tensors.NewWriter(Kind, 1, struct{}{}), d.Rounded}
	settings := wireDetector{
		Classes: wire.Each(d.Classes, func(c Class) wireClass { return wireClass(c) }),
		Prior:   d.Prior, Threshold: d.Threshold, Rounded: d.Rounded,
	}
	if d.Tree != nil && !slices.Equal(d.Tree, d.Classifier.Tree()) {
		settings.Tree = d.Tree
	}
	w.Uint64s(fingerprintsTensor, d.Fingerprints)
	switch p := d.Proposer.(type) {
	case nil:
		settings.DPM = w.dpm(d.DPM)
	case *hog.Model:
		settings.HOG = w.hog(p, d.Classifier)
	case Proposer:
		w.Version, settings.Proposer, settings.Classifier = 2, &wireProposer{Kind: p.Kind()}, w.classifier(d.Classifier, stagePrefix)
		settings.Proposer.Settings, err = p.Store(w.Writer)
	default:
		err = fmt.Errorf("a proposer of type %T cannot be stored", p)
	}
	if d.Summaries != nil {
		settings.Statistics = w.statistics(d.Summaries, d.Statistics)
	}
	if err == nil {
		w.Settings, err = json.Marshal(settings)
	}
	return &w.File, errors.Join(err, w.Err())
}

// FromFile reads what File wrote. The result is not yet validated. Errors start with the name.
func FromFile(name string, f *modelfile.File) (*Detector, error) {
	var s wireDetector
	opened, err := tensors.NewReader(name, f, Kind, Version, &s)
	if err != nil {
		return nil, err
	}
	r := reader{opened, s.Rounded}
	d := &Detector{
		Classes: wire.Each(s.Classes, func(c wireClass) Class { return Class(c) }),
		Prior:   s.Prior, Tree: s.Tree, Threshold: s.Threshold, Rounded: s.Rounded, Fingerprints: r.Uint64s(fingerprintsTensor, tensors.Any),
	}
	descriptorLen := tensors.Any
	switch {
	case s.DPM != nil && s.HOG == nil && s.Proposer == nil && s.Statistics == nil:
		d.DPM = r.dpm(s.DPM)
	case s.HOG != nil && s.DPM == nil && s.Proposer == nil:
		proposer, weights := r.hog(s.HOG, s.Statistics != nil)
		d.Model, descriptorLen = cascade.Model{Proposer: proposer, Classifier: weights}, proposer.Warp().Cells()
	case s.Proposer != nil && s.Classifier != nil && s.HOG == nil && s.DPM == nil:
		load := loaders[s.Proposer.Kind]
		if load == nil {
			return nil, fmt.Errorf("%s: the model is on features of the kind %q, which this hdet lacks; install a newer hdet", name, s.Proposer.Kind)
		}
		if d.Proposer = load(s.Proposer.Settings, opened); r.Err() == nil {
			d.Classifier = r.classifier(s.Classifier, stagePrefix, d.Proposer)
		}
	default:
		return nil, fmt.Errorf("%s: damaged model: it holds no templates, or two kinds of them", name)
	}
	if s.Statistics != nil {
		d.Summaries, d.Statistics = r.statistics(s.Statistics, descriptorLen)
	}
	return d, r.Err()
}

// Cascade is a model in training, as a checkpoint or a task's input holds it. Its classifier
// may be nil, which reads back as one without groups.
type Cascade cascade.Model

// MarshalBinary returns the bytes of a detector's file without classes.
func (c Cascade) MarshalBinary() ([]byte, error) {
	if c.Classifier == nil {
		c.Classifier = &classifier.Model{}
	}
	f, err := (&Detector{Model: cascade.Model(c)}).encode()
	if err != nil {
		return nil, err
	}
	return modelfile.Encode(f)
}

// UnmarshalBinary undoes MarshalBinary.
func (c *Cascade) UnmarshalBinary(data []byte) error {
	const name = "the model in training"
	f, err := modelfile.Decode(name, data)
	if err != nil {
		return err
	}
	d, err := FromFile(name, f)
	if err == nil {
		*c = Cascade(d.Model)
	}
	return err
}
