package formats

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// YOLOName is the name of the format [YOLO].
const YOLOName = "YOLO"

// YOLO has a reader that knows no names, until the survey has found them.
func YOLO() Format {
	return Format{Name: YOLOName, Read: Whole(new(YOLOConfig).Read), PerPicture: true, Plain: true}
}

var yoloLine = regexp.MustCompile(`^\d+(\.0*)?([ \t,;]+[-+.\d][-+.\deE]*){4}`)

func looksLikeYOLO(head []byte) bool {
	for line := range bytes.Lines(head) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return yoloLine.Match(line)
		}
	}
	return false
}

// maxFraction is further past a picture's edge than any tool goes, so more must be pixels.
const maxFraction = 2

func notAFraction(v float64, format string) error {
	return fmt.Errorf("%g looks like pixels, but %s counts in fractions of the picture, from 0 to 1", v, format)
}

// fraction reads a number in which a comma cannot stand for thousands.
func fraction(text string) (float64, error) {
	return coordinate(strings.Replace(text, ",", ".", 1))
}

// yoloFields splits a line at white space or semicolons, and at commas unless they are decimal ones.
func yoloFields(line string) []string {
	fields := strings.Fields(strings.NewReplacer(";", " ", ", ", " ").Replace(line))
	if len(fields) < 5 {
		return strings.Fields(strings.NewReplacer(";", " ", ",", " ").Replace(line))
	}
	return fields
}

// Read reads one picture's boxes and polygons.
func (c *YOLOConfig) Read(file string, text []byte) (*Sheet, error) {
	s, r := &Sheet{Format: "yolo"}, Record{File: file, Fractions: true}
	err := c.eachObject(file, text, false, func(l Label, shape yoloShape) error {
		if r.Labels = append(r.Labels, l); shape.score > 0 {
			s.Scored++
		}
		if shape.guess != "" && len(s.Problems) == 0 {
			s.note(file, l.Line, "read as a box, not as a polygon", "the line seems to end with %s", shape.guess)
		}
		return nil
	})
	s.Records = []Record{r}
	return s, err
}

// ReadPredictions calls add with each detection in one picture's file, whose box is in fractions.
func (c *YOLOConfig) ReadPredictions(file string, text []byte, add func(l Label, score float64) error) error {
	return c.eachObject(file, text, true, func(l Label, shape yoloShape) error {
		if shape.score == 0 {
			return errors.New("a detection has no score; have the detector save them, as Ultralytics does with save_conf=True")
		}
		return add(l, shape.numbers[shape.score])
	})
}

func (c *YOLOConfig) eachObject(file string, text []byte, scored bool, visit func(Label, yoloShape) error) error {
	return eachLine(file, text, func(number int, line string) error {
		fields := strings.Fields(line)
		if len(fields) < 5 || strings.ContainsAny(line, ",;") {
			fields = yoloFields(line)
		}
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			return nil
		}
		l, shape, err := c.label(fields, scored)
		if l.Line = number; err != nil {
			return err
		}
		return visit(l, shape)
	})
}

// A yoloShape says what the numbers after a line's class are.
type yoloShape struct {
	numbers []float64
	size    int    // 4 if they start with a box, else the length of the polygon, or 0 if they are neither
	score   int    // the position of the score, or 0
	guess   string // what follows the box, where the numbers could be a polygon too
}

// shapeOf decides a line. A score or a track's number may follow a box, and key points do in a set of poses.
func (c *YOLOConfig) shapeOf(v []float64, last string, scored bool) yoloShape {
	n := len(v)
	switch {
	case n == 4:
		return yoloShape{numbers: v, size: 4}
	case c.poses && n > 5 && scored:
		return yoloShape{numbers: v, size: 4, score: n - 1}
	case n == 5 && v[4] <= 1:
		return yoloShape{numbers: v, size: 4, score: 4}
	case n == 5 || c.poses && n > 4:
		return yoloShape{numbers: v, size: 4}
	case n == 6 && v[4] > 0 && v[4] <= 1 && v[5] == math.Trunc(v[5]) && (scored || v[5] > 1 || !strings.ContainsAny(last, ".,") && fitsPicture(v)):
		return yoloShape{v, 4, 4, "a score and the number of a track"}
	case !scored && hasKeyPoints(v):
		return yoloShape{v, 4, 0, "key points; kpt_shape in data.yaml would say so"}
	case n >= 6 && n%2 == 0:
		return yoloShape{numbers: v, size: n}
	case n >= 7 && scored:
		return yoloShape{numbers: v, size: n - 1, score: n - 1}
	}
	return yoloShape{}
}

// fitsPicture reports whether the first four numbers are a box within the picture.
func fitsPicture(v []float64) bool {
	const slack = 0.01
	return min(v[2], v[3]) > 0 && max(math.Abs(v[0]-0.5)+v[2]/2, math.Abs(v[1]-0.5)+v[3]/2) <= 0.5+slack
}

// hasKeyPoints reports whether a box is followed by points that each have a visibility of 0, 1 or 2.
func hasKeyPoints(v []float64) bool {
	if len(v) < 7 || len(v)%3 != 1 {
		return false
	}
	sure := len(v)%2 == 1
	for i := 6; i < len(v); i += 3 {
		if v[i] != 0 && v[i] != 1 && v[i] != 2 {
			return false
		}
		sure = sure || v[i] == 2
	}
	return sure || fitsPicture(v)
}

func (c *YOLOConfig) label(fields []string, scored bool) (l Label, shape yoloShape, err error) {
	index, err := textfile.Number(fields[0])
	if err != nil || index < 0 || index != math.Trunc(index) || index > maxCoordinate {
		return l, shape, fmt.Errorf("%.40q is not the number of a class", fields[0])
	}
	if l.Class = strconv.Itoa(int(index)); c.Names != nil {
		if l.Class = c.Names[int(index)]; l.Class == "" {
			return l, shape, fmt.Errorf("class %s has no name in %s, which lists %d", fields[0], c.File, len(c.Names))
		}
	}
	v := make([]float64, len(fields)-1)
	for i, field := range fields[1:] {
		// What follows a box in labels is passed over, whatever it is.
		if v[i], err = fraction(strings.TrimSuffix(field, ",")); err != nil && (i < 4 || scored || len(v) > 5 && !c.poses) {
			return l, shape, err
		}
	}
	if shape = c.shapeOf(v, fields[len(v)], scored); shape.size == 0 {
		return l, shape, fmt.Errorf("the line has %d numbers after its class, which is neither a box nor a polygon; key points need kpt_shape in data.yaml", len(v))
	}
	if at := slices.IndexFunc(v[:shape.size], func(x float64) bool { return x > maxFraction }); at >= 0 {
		return l, shape, notAFraction(v[at], YOLOName)
	}
	if l.Box = hull(v[:shape.size]); shape.size == 4 {
		l.Box = imaging.Centred(v[0], v[1], v[2], v[3])
	}
	return l, shape, nil
}
