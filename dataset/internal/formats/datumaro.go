package formats

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// datumaroCategories tells Datumaro's files from COCO's, whose categories are a list.
var datumaroCategories = regexp.MustCompile(`"categories"\s*:\s*\{\s*"(label|points|mask)"\s*:\s*\{`)

type datumaroFile struct {
	Categories struct {
		Label struct{ Labels []struct{ Name scalar } }
	}
	Items []struct {
		ID    scalar
		Image struct {
			Path scalar
			Size [2]scalar // height, width
		}
		Annotations []datumaroShape
	}
}

type datumaroShape struct {
	Type            string
	Label           scalar `json:"label_id"`
	BBox, Points    []scalar
	RLE, Attributes json.RawMessage
}

// ReadDatumaro reads a subset in Datumaro's own JSON, which CVAT exports.
func ReadDatumaro(file string, j *textfile.JSON) (*Sheet, error) {
	var f datumaroFile
	if err := j.Decode(&f); err != nil {
		return nil, err
	}
	s := &Sheet{Format: "datumaro"}
	for i, l := range f.Categories.Label.Labels {
		s.Categories = append(s.Categories, Category{Name: cmp.Or(textfile.Name(string(l.Name)), "unnamed"), ID: Numbered(i + 1)})
	}
	for _, item := range f.Items {
		r := Record{
			File: file, Ref: string(cmp.Or(item.Image.Path, item.ID)), Folder: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)),
			Width: declaredSize(string(item.Image.Size[1])), Height: declaredSize(string(item.Image.Size[0])),
		}
		if r.Ref == "" {
			return nil, Flaw(file, 0, `an item needs an "id"`)
		}
		for _, shape := range item.Annotations {
			if err := s.addDatumaroShape(&r, &shape); err != nil {
				return nil, Flaw(file, 0, "a %s in %s: %w", shape.Type, r.Ref, err)
			}
		}
		s.Records = append(s.Records, r)
	}
	return s, nil
}

func (s *Sheet) addDatumaroShape(r *Record, shape *datumaroShape) (err error) {
	attributes := parseAttributes(shape.Attributes)
	l := Label{Object: Object{Ignore: attributes.ignored(), Truncated: isSet(string(attributes.Occluded))}}
	if n, err := coordinate(string(shape.Label)); err == nil && n >= 0 && int(n) < len(s.Categories) {
		l.Class = s.Categories[int(n)].Name
	}
	var v []float64
	switch {
	case shape.Type == "label" || shape.Type == "caption":
		return nil
	case shape.Type == "bbox" && len(shape.BBox) == 4:
		if v, err = numbers(shape.BBox...); err == nil {
			l.Box = attributes.turn(imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]})
		}
	case (shape.Type == "polygon" || shape.Type == "ellipse") && len(shape.Points) >= 4:
		if v, err = numbers(shape.Points...); err == nil {
			l.Box = hull(v)
		}
	case shape.Type == "mask":
		l.Box, err = maskHull(shape.RLE)
	default:
		s.note(r.File, 0, shapeDropped, "a %s of %q in %s encloses no object", shape.Type, l.Class, r.Ref)
		return nil
	}
	s.add(r, l)
	return err
}
