package formats

import (
	"cmp"
	"math"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// ReadCVAT reads CVAT's own XML, version 1.1, for images or for video.
func ReadCVAT(file string, text []byte) (*Sheet, error) {
	root, err := textfile.ParseXML(file, text)
	if err != nil {
		return nil, err
	}
	s := &Sheet{Format: "cvat"}
	meta := root.Child("meta")
	owner := cmp.Or(meta.Child("task"), meta.Child("job"), meta.Child("project"))
	for i, l := range owner.Child("labels").All("label") {
		if name := textfile.Name(l.Field("name")); name != "" {
			s.Categories = append(s.Categories, Category{Name: name, ID: Numbered(i + 1)})
		}
	}
	for _, image := range root.All("image") {
		r := Record{
			File: file, Line: image.Line, Ref: image.Field("name"), Folder: image.Field("subset"), Split: SplitNamed(image.Field("subset")),
			Width: declaredSize(image.Field("width")), Height: declaredSize(image.Field("height")),
		}
		if r.Ref == "" {
			return nil, Flaw(file, image.Line, "<image> has no name")
		}
		for _, shape := range image.Children {
			if err := s.addCVATShape(&r, shape, shape.Field("label")); err != nil {
				return nil, err
			}
		}
		s.Records = append(s.Records, r)
	}
	if len(s.Records) > 0 && root.Child("track") == nil {
		return s, nil
	}
	return s, s.addCVATVideo(file, root, owner)
}

func (s *Sheet) addCVATShape(r *Record, shape *textfile.Element, class string) error {
	l := Label{Class: textfile.Name(class), Line: shape.Line}
	l.Truncated = isSet(shape.Field("occluded"))
	degrees, err := coordinate(cmp.Or(shape.Field("rotation"), "0"))
	if err != nil {
		return Flaw(r.File, shape.Line, "rotation: %w", err)
	}
	var v []float64
	switch shape.Name {
	case "tag":
		return nil
	case "box":
		if v, err = coordinates(r.File, shape, "xtl", "ytl", "xbr", "ybr"); err == nil {
			l.Box = turned(hull(v), (v[0]+v[2])/2, (v[1]+v[3])/2, degrees)
		}
	case "ellipse":
		if v, err = coordinates(r.File, shape, "cx", "cy", "rx", "ry"); err == nil {
			l.Box = ellipseHull(v[0], v[1], v[2], v[3], degrees)
		}
	case "mask":
		if v, err = coordinates(r.File, shape, "left", "top", "width", "height"); err == nil {
			l.Box = imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}
		}
	case "polygon":
		for point := range strings.SplitSeq(strings.Trim(shape.Field("points"), ";"), ";") {
			x, y, _ := strings.Cut(point, ",")
			xy, err := numbers(scalar(x), scalar(y))
			if err != nil || strings.Contains(y, ",") {
				return Flaw(r.File, shape.Line, "%.40q is not a point x,y of finite numbers", point)
			}
			v = append(v, xy...)
		}
		l.Box = hull(v)
	default:
		s.note(r.File, shape.Line, shapeDropped, "<%s> of %q encloses no object", shape.Name, l.Class)
		return nil
	}
	for _, attribute := range shape.All("attribute") {
		switch set := isSet(attribute.Text()); strings.ToLower(attribute.Field("name")) {
		case "difficult", "ignore":
			l.Ignore = l.Ignore || set
		case "iscrowd", "is_crowd":
			l.Ignore, l.Crowd = l.Ignore || set, set
		case "truncated":
			l.Truncated = l.Truncated || set
		}
	}
	s.add(r, l)
	return err
}

// turned returns the hull of a box after it is turned clockwise about (x, y).
func turned(b imaging.Box, x, y, degrees float64) imaging.Box {
	if degrees == 0 {
		return b
	}
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	var xy []float64
	for _, dx := range []float64{b.X - x, b.X + b.W - x} {
		for _, dy := range []float64{b.Y - y, b.Y + b.H - y} {
			xy = append(xy, x+dx*cos-dy*sin, y+dx*sin+dy*cos)
		}
	}
	return hull(xy)
}

// ellipseHull returns the box around an ellipse that is turned about its centre.
func ellipseHull(x, y, rx, ry, degrees float64) imaging.Box {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return imaging.Centred(x, y, 2*math.Hypot(rx*cos, ry*sin), 2*math.Hypot(rx*sin, ry*cos))
}
