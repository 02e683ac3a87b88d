package stored

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/internal/modelfile"
)

// The kind of file, and the newest version of its layout.
const (
	Kind    = "detector"
	Version = 1
)

const fingerprintsTensor = "fingerprints"

// File lays the detector out: settings as JSON, and weights as tensors.
func (d *Detector) File() (*modelfile.File, error) {
	settings, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	var prints []uint8
	for _, p := range d.Fingerprints {
		prints = binary.LittleEndian.AppendUint64(prints, p)
	}
	f := &modelfile.File{
		Kind: Kind, Version: Version, Classes: d.Names(), Groups: d.Groups(), Settings: settings,
		Floats: map[string]modelfile.Tensor[float32]{},
		Bytes:  map[string]modelfile.Tensor[uint8]{fingerprintsTensor: {Shape: []int{len(d.Fingerprints), 8}, Data: prints}},
	}
	if d.Stars != nil {
		d.putStars(f)
		return f, nil
	}
	return f, d.putRoots(f)
}

// FromFile reads what File wrote. The result is not yet validated.
func FromFile(f *modelfile.File) (*Detector, error) {
	var d Detector
	if err := json.Unmarshal(f.Settings, &d); err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	if (d.Roots == nil) == (d.Stars == nil) {
		return nil, errors.New("it holds no templates, or two kinds of them")
	}
	for p := range slices.Chunk(f.Bytes[fingerprintsTensor].Data, 8) {
		if len(p) == 8 {
			d.Fingerprints = append(d.Fingerprints, binary.LittleEndian.Uint64(p))
		}
	}
	if d.Stars != nil {
		d.getStars(f)
		return &d, nil
	}
	return &d, d.getRoots(f)
}

// Validate checks everything that detection relies on.
func (d *Detector) Validate() error {
	if d.Threshold <= 0 || d.Threshold > 1 {
		return fmt.Errorf("the suggested threshold %g is not a probability", d.Threshold)
	}
	switch {
	case d.Stars == nil:
		return d.validateRoots()
	case d.Notes != nil:
		return errors.New("an imported model has statistics for adding classes")
	}
	return d.Stars.Validate(len(d.Classes))
}
