package formats

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// ReadAnnotation reads one picture's <annotation>. PASCAL VOC and MIT LabelMe share
// that root, and SUN2012's PASCAL form mixes them, so each object is read by what
// it holds.
func ReadAnnotation(file string, text []byte) (*Sheet, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return &Sheet{
			Records:  []Record{{File: file}},
			Problems: []Problem{{File: file, Message: "the file is empty", Action: "picture taken for background"}},
		}, nil
	}
	root, err := textfile.ParseXML(file, text)
	if err != nil {
		return nil, err
	}
	if root.Name != "annotation" {
		return nil, Flaw(file, root.Line, "found <%s> where a VOC or LabelMe file has <annotation>", root.Name)
	}
	s := &Sheet{}
	r := Record{File: file, Ref: root.Field("filename"), Folder: root.Field("folder")}
	if size := root.Child("size"); size != nil {
		s.Format, r.Line = "voc", size.Line
		r.Width, r.Height = declaredSize(size.Field("width")), declaredSize(size.Field("height"))
	} else if size := root.Child("imagesize"); size != nil {
		s.Format, r.Line = "labelme-xml", size.Line
		r.Width, r.Height = declaredSize(size.Field("ncols")), declaredSize(size.Field("nrows"))
	}
	for _, object := range root.All("object") {
		if isSet(object.Field("deleted")) {
			continue
		}
		read, format := readLabelMeObject, "labelme-xml"
		if object.Child("bndbox") != nil {
			read, format = readVOCObject, "voc"
		} else if object.Child("robndbox") != nil {
			read, format = readTurnedObject, "voc"
		}
		s.Format = cmp.Or(s.Format, format)
		l, shaped, err := read(file, object)
		switch {
		case err != nil:
			return nil, err
		case !shaped:
			s.Problems = append(s.Problems, Problem{File: file, Line: object.Line, Message: "an object has no box and no points", Action: "object dropped"})
			continue
		}
		l.Line = object.Line
		l.Ignore = l.Ignore || isSet(object.Field("difficult")) || isSet(object.Field("ignore"))
		l.Truncated = l.Truncated || isSet(object.Field("truncated")) || isSet(object.Field("occluded")) || isSet(object.Field("crop"))
		s.add(&r, l)
	}
	s.Records = []Record{r}
	return s, nil
}

func readVOCObject(file string, object *textfile.Element) (l Label, shaped bool, err error) {
	v, err := coordinates(file, object.Child("bndbox"), "xmin", "ymin", "xmax", "ymax")
	if err != nil {
		return l, false, err
	}
	l.Class = textfile.Name(object.Field("name"))
	l.Box = hull(v)
	// A click without a drag leaves equal corners. That is no box, not one of a pixel.
	if l.Box.W > 0 && l.Box.H > 0 {
		l.Box.X, l.Box.Y, l.Box.W, l.Box.H = l.Box.X-1, l.Box.Y-1, l.Box.W+1, l.Box.H+1
	}
	// CVAT keeps a turned box unturned, with its angle among the attributes.
	for _, attribute := range object.Child("attributes").All("attribute") {
		if attribute.Field("name") == "rotation" {
			l.Box = cvatAttributes{Rotation: scalar(attribute.Field("value"))}.turn(l.Box)
		}
	}
	return l, true, nil
}

// readTurnedObject reads roLabelImg's centre, size and angle in radians.
func readTurnedObject(file string, object *textfile.Element) (l Label, shaped bool, err error) {
	v, err := coordinates(file, object.Child("robndbox"), "cx", "cy", "w", "h", "angle")
	if err != nil {
		return l, false, err
	}
	l.Class, l.Box = textfile.Name(object.Field("name")), turned(imaging.Centred(v[0], v[1], v[2], v[3]), v[0], v[1], v[4]*180/math.Pi)
	return l, true, nil
}

func readLabelMeObject(file string, object *textfile.Element) (l Label, shaped bool, err error) {
	var xy []float64
	for _, polygon := range object.All("polygon") {
		for _, pt := range polygon.All("pt") {
			v, err := coordinates(file, pt, "x", "y")
			if err != nil {
				return l, false, err
			}
			xy = append(xy, v...)
		}
	}
	if box := object.Child("segm").Child("box"); len(xy) == 0 && box != nil {
		if xy, err = coordinates(file, box, "xmin", "ymin", "xmax", "ymax"); err != nil {
			return l, false, err
		}
	}
	if len(xy) == 0 {
		return l, false, nil
	}
	l.Box = hull(xy)
	l.Class, l.Truncated = labelMeName(object.Field("name"))
	return l, true, nil
}

// labelMeName drops the words by which LabelMe's users mark an incomplete object,
// unless the name has no others.
func labelMeName(text string) (name string, incomplete bool) {
	name = textfile.Name(text)
	words := strings.Fields(name)
	kept := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.Contains([]string{"crop", "occluded", "part"}, strings.ToLower(word))
	})
	if len(kept) == 0 {
		return name, false
	}
	return strings.Join(kept, " "), len(kept) < len(words)
}
