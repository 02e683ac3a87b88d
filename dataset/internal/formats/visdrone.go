package formats

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/hierdet/hdet/imaging"
)

var visDroneLine = regexp.MustCompile(`^(-?\d+, *){4}[01], *\d\d?, *-?\d, *-?\d,?$`)

func visDroneClasses() []string {
	return []string{"ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle", "awning-tricycle", "bus", "motor", "others"}
}

// commaNumbers reads a line of numbers that commas or spaces part.
func commaNumbers(line string) ([]float64, error) {
	return allCoordinates(strings.FieldsFunc(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
}

// newVisDroneSheet declares the ten classes that are scored, under VisDrone's own numbers.
func newVisDroneSheet() *Sheet {
	s := &Sheet{Format: "visdrone"}
	for i, name := range visDroneClasses()[1:11] {
		s.Categories = append(s.Categories, Category{Name: name, ID: Numbered(i + 1)})
	}
	return s
}

// visDroneLabel takes a box, whether it counts, its category, its truncation and its occlusion.
func visDroneLabel(v []float64, line int) (Label, error) {
	names := visDroneClasses()
	if len(v) != 8 {
		return Label{}, fmt.Errorf("the line has %d numbers for its object, and VisDrone has 8", len(v))
	}
	category := int(v[5])
	if category < 0 || category >= len(names) {
		return Label{}, fmt.Errorf("VisDrone's categories run from 0 to 11, not to %g", v[5])
	}
	l := Label{Class: names[category], Line: line, Object: Object{Box: imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}, Ignore: v[4] == 0, Truncated: v[6] > 0 || v[7] > 0}}
	if category == 0 || category == 11 {
		l.Object = region(l.Box)
	}
	return l, nil
}

// ReadVisDrone reads one picture's file of VisDrone's detection task.
func ReadVisDrone(file string, text []byte) (*Sheet, error) {
	s, r := newVisDroneSheet(), Record{File: file}
	err := eachLine(file, text, func(number int, line string) error {
		v, err := commaNumbers(line)
		if err != nil {
			return err
		}
		l, err := visDroneLabel(v, number)
		r.Labels = append(r.Labels, l)
		return err
	})
	s.Records = []Record{r}
	return s, err
}
