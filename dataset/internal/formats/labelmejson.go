package formats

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

// ReadLabelmeJSON reads one picture's file from the labelme program. Polygons with one
// label and one group are the pieces of one object.
func ReadLabelmeJSON(file string, text []byte) (*Sheet, error) {
	j, err := textfile.NewJSON(file, text)
	if err != nil {
		return nil, err
	}
	s, r := &Sheet{Format: "labelme-json"}, Record{File: file}
	groups, hasShapes := map[[2]scalar]int{}, false
	err = j.Object(func(key string) (err error) {
		var value []byte
		switch key {
		case "imagePath":
			value, err = j.Scalar()
			r.Ref = string(value)
		case "imageData":
			r.Embedded, err = j.Kind() == '"', j.Skip()
		case "imageWidth":
			value, err = j.Scalar()
			r.Width = declaredSize(string(value))
		case "imageHeight":
			value, err = j.Scalar()
			r.Height = declaredSize(string(value))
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
		err = Flaw(file, 0, `a labelme file needs a list of "shapes"`)
	}
	if err != nil {
		return nil, err
	}
	s.Records = []Record{r}
	return s, j.End()
}

func (s *Sheet) addLabelmeShape(r *Record, shape *labelmeShape, line int, groups map[[2]scalar]int) error {
	var xy []float64
	for _, point := range shape.Points {
		if len(point) != 2 {
			return Flaw(r.File, line, "a point has %d numbers, not the two of [x, y]", len(point))
		}
		v, err := numbers(point...)
		if err != nil {
			return Flaw(r.File, line, "a shape of %q: %w", shape.Label, err)
		}
		xy = append(xy, v...)
	}
	l := Label{Class: textfile.Name(string(shape.Label)), Line: line}
	l.Ignore = isSet(string(shape.Difficult)) || isSet(string(shape.Flags["difficult"])) || isSet(string(shape.Flags["ignore"])) || l.Class == "__ignore__"
	l.Truncated = isSet(string(shape.Flags["truncated"])) || isSet(string(shape.Flags["occluded"]))
	kind := cmp.Or(shape.Type, "polygon")
	switch {
	case len(xy) < 4 || strings.HasPrefix(kind, "line") || strings.HasPrefix(kind, "point"):
		s.note(r.File, line, shapeDropped, "a %s of %q encloses no object", kind, l.Class)
		return nil
	case kind == "circle": // the centre, then a point on the rim
		radius := math.Hypot(xy[2]-xy[0], xy[3]-xy[1])
		l.Box = ellipseHull(xy[0], xy[1], radius, radius, 0)
	default:
		l.Box = hull(xy)
	}
	if key := [2]scalar{shape.Label, shape.Group}; kind == "polygon" && shape.Group != "" {
		if at, started := groups[key]; started {
			b := &r.Labels[at].Box
			*b = hull(append(xy, b.X, b.Y, b.X+b.W, b.Y+b.H))
			return nil
		}
		groups[key] = len(r.Labels)
	}
	s.add(r, l)
	return nil
}
