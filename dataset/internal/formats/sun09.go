package formats

import (
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/internal/matfile"
)

// IsSUN09Split reports whether a file is named as SUN09's sun09_groundTruth.mat is.
func IsSUN09Split(file string) bool {
	return strings.EqualFold(filepath.Base(file), "sun09_groundTruth.mat")
}

// SUN09 is the format of SUN09's MATLAB files.
func SUN09() Format { return Format{Name: "SUN09", Read: readSUN09} }

func readSUN09(file string) (*Sheet, error) {
	variables, err := matfile.Read(file)
	if err != nil {
		return nil, err
	}
	return SUN09Sheet(file, variables)
}

// SUN09Sheet reads the LabelMe structures that define SUN09's splits. The extra pictures
// of single objects are the split "objects".
func SUN09Sheet(file string, variables *matfile.Value) (*Sheet, error) {
	s := &Sheet{Format: "sun09"}
	text := func(v *matfile.Value) string {
		if cell := v.At(0); v.Kind() == matfile.Cell {
			v = cell
		}
		t, _ := v.Text() // anything else counts as empty
		return t
	}
	for _, split := range [][2]string{{"Dtraining", "train"}, {"Dtest", "test"}, {"DtrainingObjects", "objects"}} {
		entries := variables.Field(split[0])
		for i := range entries.Len() {
			a := entries.At(i).Field("annotation")
			r := Record{File: file, Ref: strings.TrimSpace(text(a.Field("filename"))), Folder: text(a.Field("folder")), Split: split[1]}
			if r.Ref == "" {
				return nil, Flaw(file, 0, "%s(%d) has no annotation.filename", split[0], i+1)
			}
			objects := a.Field("object")
			for k := range objects.Len() {
				object := objects.At(k)
				if deleted, _ := object.Field("deleted").Float(); deleted != 0 || isSet(text(object.Field("deleted"))) {
					continue
				}
				xs, ys := object.Field("polygon").Field("x").Floats(), object.Field("polygon").Field("y").Floats()
				if len(xs) == 0 || len(xs) != len(ys) {
					s.note(file, 0, "object dropped", "object %d of %s has no polygon", k+1, r.Ref)
					continue
				}
				var xy []float64
				for p := range xs {
					xy = append(xy, xs[p], ys[p])
				}
				l := Label{Object: Object{Box: hull(xy)}}
				if !(max(l.Box.W, l.Box.H, l.Box.X, l.Box.Y, -l.Box.X, -l.Box.Y) <= maxCoordinate) {
					return nil, Flaw(file, 0, "object %d of %s has a point that is not finite, or too large", k+1, r.Ref)
				}
				l.Class, l.Truncated = labelMeName(text(object.Field("name")))
				s.add(&r, l)
			}
			s.Records = append(s.Records, r)
		}
	}
	if len(s.Records) == 0 {
		return nil, Flaw(file, 0, "a MATLAB file of labels needs SUN09's Dtraining or Dtest")
	}
	return s, nil
}
