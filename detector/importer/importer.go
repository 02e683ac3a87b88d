// Package importer turns published deformable part models into a [detector.Model].
//
// It reads the mixtures of stars that voc-release5 saves as MATLAB files, and those of
// OpenCV's dpm module in XML. Each file holds one class, and all share one pyramid.
//
// Without a data set the model is always exact, and one fixed curve turns the scores of
// all classes into probabilities. With one, each class learns its own curve from a sample
// of the photos, and a cascade that makes the default scan several times faster.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/internal/matfile"
	"github.com/hierdet/hdet/internal/textfile"
)

// Options are the settings of [Import]. The zero value works.
type Options struct {
	// Levels is the number of pyramid levels in an octave, by default the most that a file asks for.
	Levels int
	// Dataset, if set, holds at least 20 photos like those that the model will meet.
	Dataset *dataset.Dataset
	// Photos is the size of the sample, 150 by default.
	Photos int
	// Caution sets how many standard deviations below the expected partial score the
	// cascade drops a window, 1.5 by default. Less is faster and finds less.
	Caution float64
	// Seed chooses the sample.
	Seed uint64
	// Jobs is the number of photos scanned at once, by default one for each core.
	Jobs int
	// Progress, if set, hears of each photo scanned, one call at a time.
	Progress func(done, total int)
}

// Validate returns an error if a setting is out of range.
func (o *Options) Validate() error {
	switch {
	case o.Levels < 0 || o.Levels > dpm.MaxLevels:
		return fmt.Errorf("the levels in an octave must be from 1 to %d", dpm.MaxLevels)
	case o.Photos != 0 && o.Photos < leastPhotos:
		return fmt.Errorf("a cascade needs at least %d photos", leastPhotos)
	case !(o.Caution >= 0 && o.Caution <= 10):
		return errors.New("the caution must be above 0 and at most 10")
	}
	return nil
}

// Result is an imported model.
type Result struct {
	Model *detector.Model
	// Levels is the number of pyramid levels in an octave.
	Levels int
	// Photos is the number that the cascade learned from, or 0 if there is none.
	Photos int
	// Unreadable holds an error for each photo of the sample that was left out.
	Unreadable []error
}

const (
	maxClasses         = 20000
	suggestedThreshold = 0.3

	// highestFloor is where voc-release5's evaluation stops, unless a file names a lower score.
	highestFloor = -1.1

	// The usual curve is about the mean of those of the twenty VOC2007 classes.
	usualSlope, usualIntercept = 5.0, 2.0
)

// source is the content of a file.
type source struct {
	name          string
	boxes, levels int
	mixture       dpm.Mixture
}

// newMixture returns a mixture without components, given a file's threshold.
func newMixture(threshold float64) dpm.Mixture {
	return dpm.Mixture{Pitch: 8, Floor: min(threshold, highestFloor), Slope: usualSlope, Intercept: usualIntercept}
}

// Import reads files into one model, whose classes are in their order. A class is named
// as in its file, or else after it.
func Import(ctx context.Context, paths []string, options Options) (*Result, error) {
	switch {
	case len(paths) == 0:
		return nil, errors.New("no file to import")
	case len(paths) > maxClasses:
		return nil, fmt.Errorf("%d files exceed the limit of %d classes", len(paths), maxClasses)
	}
	if err := options.Validate(); err != nil {
		return nil, err
	}
	content := &stored.Detector{Prior: "none", Threshold: suggestedThreshold, DPM: new(dpm.Model)}
	pathOf, levels := map[string]string{}, 0
	for _, path := range paths {
		s, err := read(path)
		if err != nil {
			return nil, err
		}
		if other, ok := pathOf[s.name]; ok {
			return nil, fmt.Errorf("%s: the class %q is also in %s; import one of them", path, s.name, other)
		}
		pathOf[s.name], levels = path, max(levels, s.levels)
		content.Classes = append(content.Classes, stored.Class{Name: s.name, Boxes: s.boxes, Mirrored: true})
		content.DPM.Mixtures = append(content.DPM.Mixtures, s.mixture)
	}
	result := &Result{Levels: cmp.Or(options.Levels, levels)}
	content.DPM.LevelsPerOctave = result.Levels
	if options.Dataset != nil {
		photos, unreadable, err := survey(ctx, content.DPM, options)
		if err != nil {
			return nil, err
		}
		learn(content, photos, options)
		result.Photos, result.Unreadable = len(photos), unreadable
	}
	var err error
	result.Model, err = detector.New(content)
	return result, err
}

// read recognises a file by its content.
func read(path string) (*source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, 4096))
	if err != nil {
		return nil, err
	}
	var s *source
	switch {
	case matfile.Recognise(head):
		variables, readErr := matfile.Read(path)
		if readErr != nil {
			return nil, readErr
		}
		s, err = fromRelease5(variables)
	case textfile.XMLRoot(textfile.Decode(head)) == "opencv_storage":
		root, readErr := readXML(path)
		if readErr != nil {
			return nil, readErr
		}
		s, err = fromOpenCV(root)
	default:
		err = errors.New("neither a voc-release5 model (.mat) nor one of OpenCV's dpm module (.xml)")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.name = cmp.Or(textfile.Name(s.name), textfile.Name(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), "object")
	return s, nil
}

func readXML(path string) (*textfile.Element, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return textfile.ParseXML(path, text)
}
