package dataset

import (
	"cmp"
	"math"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

type labelmeShape struct {
	Label     scalar            `json:"label"`
	Points    [][]scalar        `json:"points"`
	Type      string            `json:"shape_type"`
	Group     scalar            `json:"group_id"`
	Flags     map[string]scalar `json:"flags"`
	Difficult scalar            `json:"difficult"`
}

// readLabelmeJSON reads one picture's file from the labelme program. Polygons with one
// label and one group are the pieces of one object.
func readLabelmeJSON(file string, text []byte) (*sheet, error) {
	j, err := textfile.NewJSON(file, text)
	if err != nil {
		return nil, err
	}
	s, r := &sheet{format: "labelme-json"}, record{file: file}
	groups, hasShapes := map[[2]scalar]int{}, false
	err = j.Object(func(key string) (err error) {
		var value []byte
		switch key {
		case "imagePath":
			value, err = j.Scalar()
			r.ref = string(value)
		case "imageWidth":
			value, err = j.Scalar()
			r.width = declaredSize(string(value))
		case "imageHeight":
			value, err = j.Scalar()
			r.height = declaredSize(string(value))
		case "shapes":
			hasShapes = true
			err = j.List(func() error {
				var shape labelmeShape
				line := j.Line()
				if err := j.Decode(&shape); err != nil {
					return err
				}
				return s.addLabelmeShape(&r, &shape, line, groups)
			})
		default:
			err = j.Skip()
		}
		return err
	})
	if err == nil && !hasShapes {
		err = flaw(file, 0, `a labelme file needs a list of "shapes"`)
	}
	if err != nil {
		return nil, err
	}
	s.records = []record{r}
	return s, j.End()
}

func (s *sheet) addLabelmeShape(r *record, shape *labelmeShape, line int, groups map[[2]scalar]int) error {
	var xy []float64
	for _, point := range shape.Points {
		if len(point) != 2 {
			return flaw(r.file, line, "a point has %d numbers, not the two of [x, y]", len(point))
		}
		v, err := numbers(point...)
		if err != nil {
			return flaw(r.file, line, "a shape of %q: %w", shape.Label, err)
		}
		xy = append(xy, v...)
	}
	l := label{class: textfile.Name(string(shape.Label)), line: line}
	l.Ignore = isSet(string(shape.Difficult)) || isSet(string(shape.Flags["difficult"])) || isSet(string(shape.Flags["ignore"])) || l.class == "__ignore__"
	l.Truncated = isSet(string(shape.Flags["truncated"])) || isSet(string(shape.Flags["occluded"]))
	kind := cmp.Or(shape.Type, "polygon")
	switch {
	case len(xy) < 4 || strings.HasPrefix(kind, "line") || strings.HasPrefix(kind, "point"):
		s.note(r.file, line, shapeDropped, "a %s of %q encloses no object", kind, l.class)
		return nil
	case kind == "circle": // the centre, then a point on the rim
		radius := math.Hypot(xy[2]-xy[0], xy[3]-xy[1])
		l.Box = ellipseHull(xy[0], xy[1], radius, radius, 0)
	default:
		l.Box = hull(xy)
	}
	if key := [2]scalar{shape.Label, shape.Group}; kind == "polygon" && shape.Group != "" {
		if at, started := groups[key]; started {
			b := &r.labels[at].Box
			*b = hull(append(xy, b.X, b.Y, b.X+b.W, b.Y+b.H))
			return nil
		}
		groups[key] = len(r.labels)
	}
	s.add(r, l)
	return nil
}
