package formats

import (
	"cmp"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

type createMLObject struct {
	Label       scalar
	Coordinates namedBox
}

// ReadCreateML reads Create ML's list of pictures, whose boxes are a centre and a size in pixels.
func ReadCreateML(file string, j *textfile.JSON) (*Sheet, error) {
	s := &Sheet{Format: "createml", Partial: true}
	return s, j.List(func() error {
		var entry struct {
			Image, ImageFilename    scalar
			Annotations, Annotation []createMLObject
		}
		r := Record{File: file, Line: j.Line()}
		if err := j.Decode(&entry); err != nil {
			return err
		}
		if r.Ref = string(cmp.Or(entry.Image, entry.ImageFilename)); r.Ref == "" {
			return Flaw(file, r.Line, `an entry needs an "image"`)
		}
		for _, o := range slices.Concat(entry.Annotations, entry.Annotation) {
			v, err := o.Coordinates.numbers()
			if err != nil {
				return Flaw(file, r.Line, `the "coordinates" of a box in %s: %w`, r.Ref, err)
			}
			s.add(&r, Label{Class: textfile.Name(string(o.Label)), Line: r.Line, Object: Object{Box: imaging.Centred(v[0], v[1], v[2], v[3])}})
		}
		s.Records = append(s.Records, r)
		return nil
	})
}
