package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

type viaShape struct {
	Name                                          string
	X, Y, Width, Height, CX, CY, R, RX, RY, Theta scalar
	XS                                            []scalar `json:"all_points_x"`
	YS                                            []scalar `json:"all_points_y"`
}

type viaRegion struct {
	Shape      viaShape                   `json:"shape_attributes"`
	Attributes map[string]json.RawMessage `json:"region_attributes"`
}

// viaRegions are a list, or before version 2 an object whose keys are numbers.
type viaRegions []viaRegion

func (list *viaRegions) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]viaRegion)(list))
	}
	var byNumber map[string]viaRegion
	err := json.Unmarshal(data, &byNumber)
	for _, key := range slices.SortedFunc(maps.Keys(byNumber), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		*list = append(*list, byNumber[key])
	}
	return err
}

type viaPicture struct {
	Filename scalar
	Regions  viaRegions
	line     int
}

// ReadVIA reads the annotations or the project of the VGG Image Annotator, versions 1 and 2.
func ReadVIA(file string, j *textfile.JSON) (*Sheet, error) {
	var pictures []viaPicture
	picture := func() error {
		p := viaPicture{line: j.Line()}
		err := j.Decode(&p)
		pictures = append(pictures, p)
		return err
	}
	var err error
	if j.Kind() == '[' {
		err = j.List(picture)
	} else {
		err = j.Object(func(key string) error {
			if key == "_via_img_metadata" {
				return j.Object(func(string) error { return picture() })
			} else if strings.HasPrefix(key, "_via_") {
				return j.Skip()
			}
			return picture()
		})
	}
	if err != nil {
		return nil, err
	}
	return viaSheet(file, pictures)
}

var viaShapeColumn = regexp.MustCompile(`(?i)region[ _-]?shape[ _-]?attributes`)

// viaColumns returns where a header has the picture, the shape and the attributes, or -1.
func viaColumns(cells []string) (columns [3]int) {
	plain := strings.NewReplacer("_", "", "-", "", " ", "", "#", "")
	for i, name := range []string{"filename", "regionshapeattributes", "regionattributes"} {
		columns[i] = slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(plain.Replace(cell), name) })
	}
	return columns
}

// ReadVIATable reads the annotator's CSV, which has a row for each region and JSON in its cells.
func ReadVIATable(file string, text []byte) (*Sheet, error) {
	var pictures []viaPicture
	var columns []int
	byName, separator := map[string]int{}, ','
	if at := viaShapeColumn.FindIndex(text); at != nil {
		header, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:at[0]], '\n')+1:], []byte("\n"))
		if i := bytes.IndexAny(header, textfile.Separators); i >= 0 {
			separator = rune(header[i])
		}
	}
	err := textfile.Rows(file, text, separator, func(line int, cells []string) error {
		if slices.ContainsFunc(cells, viaShapeColumn.MatchString) {
			header := viaColumns(cells)
			if columns = header[:]; slices.Min(columns) < 0 {
				return Flaw(file, line, "VIA's table needs the columns filename, region_shape_attributes and region_attributes")
			}
			return nil
		} else if columns == nil {
			return nil
		}
		var region viaRegion
		if len(cells) <= slices.Max(columns) || json.Unmarshal([]byte(cells[columns[1]]), &region.Shape) != nil || json.Unmarshal([]byte(cells[columns[2]]), &region.Attributes) != nil {
			return Flaw(file, line, "the row has no shape and attributes in JSON")
		}
		name := cells[columns[0]]
		at, known := byName[name]
		if !known {
			at, byName[name] = len(pictures), len(pictures)
			pictures = append(pictures, viaPicture{Filename: scalar(name), line: line})
		}
		if region.Shape.Name != "" {
			pictures[at].Regions = append(pictures[at].Regions, region)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return viaSheet(file, pictures)
}

// viaSheet takes a picture without regions for unlabelled: the annotator lists every file that was loaded.
func viaSheet(file string, pictures []viaPicture) (*Sheet, error) {
	s := &Sheet{Format: "via"}
	attribute := s.viaClassAttribute(file, pictures)
	for _, p := range pictures {
		r := Record{File: file, Line: p.line, Ref: string(p.Filename), Unlabelled: len(p.Regions) == 0}
		if r.Ref == "" {
			return nil, Flaw(file, p.line, `an entry needs a "filename"`)
		}
		for _, region := range p.Regions {
			box, err := region.Shape.box()
			if errors.Is(err, errNoShape) {
				s.note(file, p.line, shapeDropped, "a %s in %s encloses no object", region.Shape.Name, r.Ref)
				continue
			} else if err != nil {
				return nil, Flaw(file, p.line, "a %s in %s: %w", region.Shape.Name, r.Ref, err)
			}
			names := viaValues(region.Attributes[attribute])
			if attribute == "" {
				names = []string{unnamedClass}
			} else if len(names) == 0 {
				names = []string{""}
			}
			for _, name := range names {
				s.add(&r, Label{Class: name, Line: p.line, Object: Object{Box: box}})
			}
		}
		s.Records = append(s.Records, r)
	}
	return s, nil
}

// viaClassAttribute chooses, among attributes that the user named, the one that holds the class.
func (s *Sheet) viaClassAttribute(file string, pictures []viaPicture) string {
	uses := map[string]int{}
	for _, p := range pictures {
		for _, region := range p.Regions {
			for name, value := range region.Attributes {
				if len(viaValues(value)) > 0 {
					uses[name]++
				}
			}
		}
	}
	likely := func(name string) int {
		return slices.Index([]string{"name", "object", "type", "category", "label", "class"}, strings.ToLower(name))
	}
	names := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(likely(b)-likely(a), uses[b]-uses[a], cmp.Compare(a, b)) })
	if len(names) == 0 {
		return ""
	} else if len(names) > 1 {
		s.note(file, 0, `name the right one "class" to change that`, "regions have the attributes %q, of which %q is taken for the class", names, names[0])
	}
	return names[0]
}

// viaValues returns an attribute's text, or the boxes that are ticked in it.
func viaValues(value json.RawMessage) (names []string) {
	var text scalar
	var ticked map[string]scalar
	if json.Unmarshal(value, &text) == nil {
		ticked = map[string]scalar{string(text): "true"}
	} else if json.Unmarshal(value, &ticked) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(ticked)) {
		if name := textfile.Name(key); name != "" && isSet(string(ticked[key])) {
			names = append(names, name)
		}
	}
	return names
}

func (g *viaShape) box() (imaging.Box, error) {
	g.Name = strings.TrimSpace(g.Name)
	var texts []scalar
	switch g.Name {
	case "rect":
		texts = []scalar{g.X, g.Y, g.Width, g.Height}
	case "circle", "ellipse":
		texts = []scalar{g.CX, g.CY, cmp.Or(g.RX, g.R), cmp.Or(g.RY, g.R), cmp.Or(g.Theta, "0")}
	case "polygon", "polyline": // users often outline an object with an open line
		for i := range min(len(g.XS), len(g.YS)) {
			texts = append(texts, g.XS[i], g.YS[i])
		}
	}
	v, err := numbers(texts...)
	switch {
	case err != nil:
		return imaging.Box{}, err
	case g.Name == "rect":
		return imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}, nil
	case len(v) == 5:
		return ellipseHull(v[0], v[1], v[2], v[3], v[4]*180/math.Pi), nil
	case len(v) < 6:
		return imaging.Box{}, errNoShape
	}
	return hull(v), nil
}
