package formats

import (
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// looksLikeVisDrone reports whether a row has a box in pixels, a score of 0 or 1, and three more whole numbers.
func looksLikeVisDrone(v []float64) bool {
	return len(v) == 8 && slices.Max(v[:4]) > maxFraction && (v[4] == 0 || v[4] == 1) && !slices.ContainsFunc(v[4:], func(x float64) bool { return x != math.Trunc(x) }) &&
		max(v[2], v[3]) >= 1 && max(v[6], v[7]) <= 2
}

func visDroneClasses() []string {
	return []string{"ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle", "awning-tricycle", "bus", "motor", "others"}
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
	err := eachNumberRow(file, text, func(number int, v []float64) error {
		l, err := visDroneLabel(v, number)
		r.Labels = append(r.Labels, l)
		return err
	})
	s.Records = []Record{r}
	return s, err
}
