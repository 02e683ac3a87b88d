package detector

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// WeakThreshold keeps every detection that could matter to an AP.
const WeakThreshold = 1e-4

// Detection is an object found in a picture.
type Detection struct {
	Class string
	// Score lies between 0 and 1.
	Score float64
	// Box lies within the picture.
	Box imaging.Box
	// Parts holds the boxes of the deformable parts, if the model has any. They may
	// stick out of the picture.
	Parts []imaging.Box
}

// Options are the settings of a [Scanner]. The zero value works.
type Options struct {
	// Threshold is the least score to report. Zero means [Model.Threshold].
	Threshold float64
	// Exact gives up the shortcuts that trade a little accuracy for speed.
	Exact bool
	// Fast gives up some accuracy for about half of the time. Exact overrides it.
	Fast bool `json:",omitempty"`
	// NoCache keeps a network's cells out of the cache on disk, for pictures that will not come
	// again, such as the frames of a video.
	NoCache bool `json:",omitempty"`
	// Jobs is the number of goroutines that share a picture, by default one for each
	// core. It does not change the result. For a batch, several Scanners of one job
	// each are faster.
	Jobs int
}

// Scanner runs a model. It serves one call at a time.
type Scanner struct {
	model   *Model
	options Options
	// One of the detectors is nil.
	cascade *cascade.Detector
	dpm     *dpm.Detector
}

// NewScanner returns a Scanner for the model.
func (m *Model) NewScanner(options Options) *Scanner {
	options.Threshold = cmp.Or(options.Threshold, m.Threshold())
	options.Fast = options.Fast && !options.Exact
	s := &Scanner{model: m, options: options}
	switch jobs := parallel.Jobs(options.Jobs); {
	case m.dpm == nil:
		s.cascade = m.cascade.NewDetector(jobs)
	case options.Fast:
		s.dpm = m.dpm.Fast().NewDetector(jobs)
	default:
		s.dpm = m.dpm.NewDetector(jobs)
	}
	return s
}

// Detect returns the objects in a picture, best first. A picture smaller than the
// templates has none.
func (s *Scanner) Detect(ctx context.Context, picture *imaging.Image) ([]Detection, error) {
	return s.DetectInto(ctx, nil, picture)
}

// DetectInto is [Scanner.Detect], but overwrites an earlier result, parts included, and
// reuses its memory. Over a stream of like pictures it soon allocates nothing.
func (s *Scanner) DetectInto(ctx context.Context, earlier []Detection, picture *imaging.Image) ([]Detection, error) {
	w, h, channels := picture.Width, picture.Height, picture.Channels
	if w < 0 || h < 0 || channels != 1 && channels != 3 || len(picture.Pix) != w*h*channels {
		return nil, fmt.Errorf("malformed image: %d bytes for %dx%d pixels of %d channels", len(picture.Pix), w, h, channels)
	}
	detections := earlier[:0]
	if w == 0 || h == 0 {
		return detections, nil
	}
	if s.dpm != nil {
		found, err := s.dpm.Detect(ctx, picture, s.options.Threshold, s.options.Exact)
		for _, f := range found {
			detections = s.add(detections, f.Class, f.Probability, f.Box, f.Parts)
		}
		return detections, err
	}
	mode := candidate.Mode{Thorough: s.options.Exact, Float: s.options.Exact, Fast: s.options.Fast, Once: s.options.NoCache}
	found, err := s.cascade.Detect(ctx, picture, s.options.Threshold, mode)
	for _, f := range found {
		detections = s.add(detections, f.Class, f.Score, f.Box, f.Parts)
	}
	return detections, err
}

func (s *Scanner) add(list []Detection, class int, score float64, box imaging.Box, parts []imaging.Box) []Detection {
	if s.model.content.Classes[class].Hidden {
		return list
	}
	list = slices.Grow(list, 1)[:len(list)+1]
	d := &list[len(list)-1]
	*d = Detection{Class: s.model.content.Classes[class].Name, Score: score, Box: box, Parts: append(d.Parts[:0], parts...)}
	return list
}
