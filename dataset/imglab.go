package dataset

import (
	"cmp"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// unnamedClass is the class of imglab boxes that have no label.
const unnamedClass = "object"

// readImglab reads the XML of dlib's imglab tool.
func readImglab(file string, text []byte) (*sheet, error) {
	root, err := textfile.ParseXML(file, text)
	if err != nil {
		return nil, err
	}
	if root.Child("images") == nil {
		return nil, flaw(file, root.Line, "<%s> has no <images>, so this is not an imglab file", root.Name)
	}
	s := &sheet{format: "imglab"}
	for _, images := range root.All("images") {
		for _, image := range images.All("image") {
			r := record{
				file: file, line: image.Line, ref: image.Field("file"),
				width: declaredSize(image.Field("width")), height: declaredSize(image.Field("height")),
			}
			if r.ref == "" {
				return nil, flaw(file, image.Line, "<image> has no file")
			}
			for _, box := range image.All("box") {
				v, err := coordinates(file, box, "left", "top", "width", "height")
				if err != nil {
					return nil, err
				}
				r.labels = append(r.labels, label{
					class: cmp.Or(textfile.Name(box.Field("label")), unnamedClass),
					line:  box.Line,
					Object: Object{
						Box:       imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]},
						Ignore:    isSet(box.Field("ignore")) || isSet(box.Field("difficult")),
						Truncated: isSet(box.Field("truncated")) || isSet(box.Field("occluded")),
					},
				})
			}
			s.records = append(s.records, r)
		}
	}
	return s, nil
}
