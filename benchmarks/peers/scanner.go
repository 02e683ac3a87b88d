package peers

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/hierdet/hdet/imaging"
)

// The geometry of a [Scanner].
const (
	ScanCell     = 8  // pixels across a cell
	ScanTemplate = 12 // cells across a template
)

// Level is one level of dlib's pyramid.
type Level struct {
	Width, Height int // in pixels
	Cols, Rows    int // in cells, with the padding that lets templates overhang the picture
}

// Scanner is a running dlib process that holds one picture and works on one thread.
type Scanner struct {
	Levels []Level
	*session
}

// NewScanner compiles and starts the driver, with a colour picture and a number of
// random full-rank templates. Close stops and removes it.
func NewScanner(ctx context.Context, m *imaging.Image, templates int) (*Scanner, error) {
	if m.Channels != 3 {
		return nil, errors.New("dlib's scanner needs a colour picture")
	}
	session, err := open(ctx, "dlib_scan", dlib, strconv.Itoa(m.Width), strconv.Itoa(m.Height), strconv.Itoa(templates))
	if err != nil {
		return nil, err
	}
	s := &Scanner{session: session}
	if err := s.start(m); err != nil {
		return nil, errors.Join(fmt.Errorf("starting dlib's scanner: %w", err), s.Close())
	}
	return s, nil
}

func (s *Scanner) start(m *imaging.Image) error {
	if _, err := s.input.Write(m.Pix); err != nil {
		return err
	}
	var count int
	if _, err := fmt.Fscan(s.output, &count); err != nil {
		return err
	}
	s.Levels = make([]Level, count)
	for i := range s.Levels {
		l := &s.Levels[i]
		if _, err := fmt.Fscan(s.output, &l.Width, &l.Height, &l.Cols, &l.Rows); err != nil {
			return err
		}
	}
	return nil
}

// HOG times one call of extract_fhog_features, in its faster, planar form.
func (s *Scanner) HOG() (time.Duration, error) { return s.run("hog") }

// Scan times one call of evaluate_detectors, which builds the pyramid and scans it.
func (s *Scanner) Scan() (time.Duration, error) { return s.run("scan") }

func (s *Scanner) run(name string) (time.Duration, error) {
	seconds, err := s.ask(name, nil)
	return duration(seconds), err
}
