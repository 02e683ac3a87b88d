package dataset

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// A sheet is what a reader makes of one label file. Readers see only text: finding
// pictures and repairing boxes is the same for all formats, and comes afterwards.
type sheet struct {
	format     string
	categories []category // the classes that the file declares, if it does
	records    []record
	problems   []Problem
	partial    bool // the file leaves out pictures that have no boxes
}

const shapeDropped = "shape dropped"

func problem(file string, line int, action, format string, args ...any) Problem {
	return Problem{File: file, Line: line, Message: fmt.Sprintf(format, args...), Action: action}
}

func (s *sheet) note(file string, line int, action, format string, args ...any) {
	s.problems = append(s.problems, problem(file, line, action, format, args...))
}

// add gives a label to a record.
func (s *sheet) add(r *record, l label) {
	if l.class == "" {
		// Something is there, so it must not be taken for background.
		l.class, l.Ignore = "unnamed", true
		s.note(r.file, l.line, "unnamed object ignored", "an object has no name")
	}
	r.labels = append(r.labels, l)
}

type category struct {
	name string
	id   ID
}

// A record is what a label file says of one picture.
type record struct {
	file string
	line int
	// ref is the picture's path as written, and folder the folder that is declared for it.
	ref, folder   string
	id            ID
	width, height int // as declared; 0 if not
	labels        []label
	unlabelled    bool
	broken        bool   // its label file is there but cannot be read
	fractions     bool   // its boxes are in fractions of the picture's width and height
	split         string // where one file holds several
	otherRef      string // the name that the picture had before a tool changed it

	name   string   // becomes Item.Name
	search []lookup // where its picture may be, in order
}

// A label is an object whose class is still a name and whose box is unchecked.
type label struct {
	class string
	line  int
	Object
}

func flaw(file string, line int, format string, args ...any) error {
	return &textfile.Error{File: file, Line: line, Err: fmt.Errorf(format, args...)}
}

// corners returns the box between two opposite corners.
func corners(x0, y0, x1, y1 float64) imaging.Box {
	return imaging.Box{X: min(x0, x1), Y: min(y0, y1), W: math.Abs(x1 - x0), H: math.Abs(y1 - y0)}
}

// hull returns the box around one or more points, given as x, y, x, y, ...
func hull(xy []float64) imaging.Box {
	x0, y0, x1, y1 := xy[0], xy[1], xy[0], xy[1]
	for i := 2; i+1 < len(xy); i += 2 {
		x0, x1 = min(x0, xy[i]), max(x1, xy[i])
		y0, y1 = min(y0, xy[i+1]), max(y1, xy[i+1])
	}
	return corners(x0, y0, x1, y1)
}

// maxCoordinate is past the edge of any picture, and keeps sums and areas finite.
const maxCoordinate = 1e9

func coordinate(text string) (float64, error) {
	return coordinateBytes([]byte(text))
}

func coordinateBytes(text []byte) (float64, error) {
	if len(text) == 0 {
		return 0, errors.New("a coordinate is null or empty")
	}
	v, err := textfile.NumberBytes(text)
	if err == nil && math.Abs(v) > maxCoordinate {
		return 0, fmt.Errorf("%g is too large for a coordinate", v)
	}
	return v, err
}

// coordinates reads the named children or attributes of e.
func coordinates(file string, e *textfile.Element, names ...string) ([]float64, error) {
	values := make([]float64, len(names))
	for i, name := range names {
		line := e.Line
		if child := e.Child(name); child != nil {
			line = child.Line
		}
		text := e.Field(name)
		if text == "" {
			return nil, flaw(file, line, "<%s> has no %s", e.Name, name)
		}
		var err error
		if values[i], err = coordinate(text); err != nil {
			return nil, flaw(file, line, "%s: %w", name, err)
		}
	}
	return values, nil
}

// declaredSize reads a width or height. The picture has the last word, so one that
// makes no sense counts as absent.
func declaredSize(text string) int {
	v, err := coordinate(text)
	if err != nil || v < 0 {
		return 0
	}
	return int(math.Round(v))
}

// isSet reads a yes-or-no field.
func isSet(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "y":
		return true
	case "", "0", "false":
		return false
	}
	v, err := textfile.Number(text)
	return err == nil && v != 0
}
