package formats

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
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
	for i, line := range strings.Split(string(text), "\n") {
		fields := strings.Fields(line)
		if len(fields) < 5 || strings.ContainsAny(line, ",;") {
			fields = yoloFields(line)
		}
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		l, err := c.label(fields)
		if err != nil {
			return nil, Flaw(file, i+1, "%w", err)
		}
		l.Line = i + 1
		r.Labels = append(r.Labels, l)
	}
	s.Records = []Record{r}
	return s, nil
}

func (c *YOLOConfig) label(fields []string) (l Label, err error) {
	index, err := textfile.Number(fields[0])
	if err != nil || index < 0 || index != math.Trunc(index) || index > maxCoordinate {
		return l, fmt.Errorf("%.40q is not the number of a class", fields[0])
	}
	if l.Class = strconv.Itoa(int(index)); c.Names != nil {
		if l.Class = c.Names[int(index)]; l.Class == "" {
			return l, fmt.Errorf("class %s has no name in %s, which lists %d", fields[0], c.File, len(c.Names))
		}
	}
	// A score or a track's number may follow a box, and key points do in a set of poses.
	fields = fields[1:]
	isBox := len(fields) == 4 || len(fields) == 5 || c.poses && len(fields) > 4
	if isBox {
		fields = fields[:4]
	} else if len(fields) < 6 || len(fields)%2 == 1 {
		return l, fmt.Errorf("the line has %d numbers after its class, which is neither a box nor a polygon", len(fields))
	}
	v := make([]float64, len(fields))
	for i, field := range fields {
		if v[i], err = fraction(field); err != nil {
			return l, err
		}
		if v[i] > maxFraction {
			return l, notAFraction(v[i], YOLOName)
		}
	}
	if l.Box = hull(v); isBox {
		l.Box = imaging.Centred(v[0], v[1], v[2], v[3])
	}
	return l, nil
}
