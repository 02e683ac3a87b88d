package formats

import (
	"cmp"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// unnamedClass is the class of imglab boxes that have no label.
const unnamedClass = "object"

// ReadImglab reads the XML of dlib's imglab tool.
func ReadImglab(file string, text []byte) (*Sheet, error) {
	root, err := textfile.ParseXML(file, text)
	if err != nil {
		return nil, err
	}
	if root.Child("images") == nil {
		return nil, Flaw(file, root.Line, "<%s> has no <images>, so this is not an imglab file", root.Name)
	}
	s := &Sheet{Format: "imglab"}
	for _, images := range root.All("images") {
		for _, image := range images.All("image") {
			r := Record{
				File: file, Line: image.Line, Ref: image.Field("file"),
				Width: declaredSize(image.Field("width")), Height: declaredSize(image.Field("height")),
			}
			if r.Ref == "" {
				return nil, Flaw(file, image.Line, "<image> has no file")
			}
			for _, box := range image.All("box") {
				v, err := coordinates(file, box, "left", "top", "width", "height")
				if err != nil {
					return nil, err
				}
				r.Labels = append(r.Labels, Label{
					Class: cmp.Or(textfile.Name(box.Field("label")), unnamedClass),
					Line:  box.Line,
					Object: Object{
						Box:       imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]},
						Ignore:    isSet(box.Field("ignore")) || isSet(box.Field("difficult")),
						Truncated: isSet(box.Field("truncated")) || isSet(box.Field("occluded")),
					},
				})
			}
			s.Records = append(s.Records, r)
		}
	}
	return s, nil
}
