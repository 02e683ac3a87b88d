package formats

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// A Sheet is what a reader makes of one label file. Readers see only text: finding
// pictures and repairing boxes is the same for all formats, and comes afterwards.
type Sheet struct {
	Format     string
	Categories []Category // the classes that the file declares, if it does
	Records    []Record
	Problems   []Problem
	Partial    bool // the file leaves out pictures that have no boxes
	Uploads    bool // Label Studio wrote it, and may have changed the pictures' names
	Scored     int  // the boxes that have a score, as a detector's do
}

const shapeDropped = "shape dropped"

// Problem is a flaw in a file that did not stop it from being read, and what was done about it.
type Problem struct {
	File            string
	Line            int
	Message, Action string
}

func (s *Sheet) note(file string, line int, action, format string, args ...any) {
	s.Problems = append(s.Problems, Problem{File: file, Line: line, Message: fmt.Sprintf(format, args...), Action: action})
}

// add gives a label to a record.
func (s *Sheet) add(r *Record, l Label) {
	if l.Class == "" {
		// Something is there, so it must not be taken for background.
		l.Class, l.Ignore = "unnamed", true
		s.note(r.File, l.Line, "unnamed object ignored", "an object has no name")
	}
	r.Labels = append(r.Labels, l)
}

// A Category is a class that a file declares.
type Category struct {
	Name string
	ID   ID
	// Frequency is LVIS's "r", "c" or "f", or "".
	Frequency string
}

// A Record is what a label file says of one picture.
type Record struct {
	File string
	Line int
	// Ref is the picture's path as written, and folder the folder that is declared for it.
	Ref, Folder   string
	ID            ID
	Width, Height int // as declared; 0 if not
	Labels        []Label
	Unlabelled    bool
	Fractions     bool   // its boxes are in fractions of the picture's width and height
	Split         string // where one file holds several
	Dir           string // the folder of the picture, where the reader has seen it
	Optional      bool   // it has no boxes, and is no part of the set unless its picture is there
	Embedded      bool   // the label file holds the picture too
	// Partly marks a picture whose boxes are complete only for the classes in Checked.
	Partly  bool
	Checked []string
}

// A Label is an object whose class is still a name and whose box is unchecked.
type Label struct {
	Class string
	Line  int
	Object
}

// Object is a box and its marks, which mean what those of dataset.Object do.
type Object struct {
	Box                      imaging.Box
	Ignore, Crowd, Truncated bool
	AnyClass                 bool
	Area                     float64
}

// region returns a part of a picture that was not labelled, for any class.
func region(box imaging.Box) Object {
	return Object{Box: box, Ignore: true, Crowd: true, AnyClass: true}
}

// Flaw returns an error that names a file, and a line unless that is 0.
func Flaw(file string, line int, format string, args ...any) error {
	return &textfile.Error{File: file, Line: line, Err: fmt.Errorf(format, args...)}
}

// Corners returns the box between two opposite corners.
func Corners(x0, y0, x1, y1 float64) imaging.Box {
	return imaging.Box{X: min(x0, x1), Y: min(y0, y1), W: math.Abs(x1 - x0), H: math.Abs(y1 - y0)}
}

// hull returns the box around one or more points, given as x, y, x, y, ...
func hull(xy []float64) imaging.Box {
	x0, y0, x1, y1 := xy[0], xy[1], xy[0], xy[1]
	for i := 2; i+1 < len(xy); i += 2 {
		x0, x1 = min(x0, xy[i]), max(x1, xy[i])
		y0, y1 = min(y0, xy[i+1]), max(y1, xy[i+1])
	}
	return Corners(x0, y0, x1, y1)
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
			return nil, Flaw(file, line, "<%s> has no %s", e.Name, name)
		}
		var err error
		if values[i], err = coordinate(text); err != nil {
			return nil, Flaw(file, line, "%s: %w", name, err)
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

// SplitNamed returns the usual name of a split, or "" if word names none.
func SplitNamed(word string) string {
	switch strings.ToLower(word) {
	case "train", "training":
		return "train"
	case "val", "valid", "validation":
		return "val"
	case "test", "testing":
		return "test"
	case "trainval":
		return "trainval"
	}
	return ""
}

// MaxClasses is the most classes that a set may have.
const MaxClasses = 20_000

// ErrTooManyClasses says that a set is over [MaxClasses].
var ErrTooManyClasses = errors.New("the set is over the limit of 20,000 classes")

// Splits returns the splits that a sheet's records are in.
func (s *Sheet) Splits() (has []string) {
	for i := range s.Records {
		if split := s.Records[i].Split; split != "" && !slices.Contains(has, split) {
			has = append(has, split)
		}
	}
	slices.Sort(has)
	return has
}
