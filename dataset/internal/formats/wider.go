package formats

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// looksLikeWIDER expects a picture and a count, or else "# picture" and a box in pixels.
func looksLikeWIDER(lines []string) bool {
	if len(lines) < 2 || !filetree.IsPicture(lines[0]) {
		return false
	}
	v, err := allCoordinates(strings.Fields(lines[1]))
	return err == nil && (len(v) == 1 || strings.HasPrefix(lines[0], "# ") && len(v) >= 4 && min(v[2], v[3]) > maxFraction)
}

var widerSubset = regexp.MustCompile(`^wider_face_(.+)_bbx_gt`)

// widerLine returns a face's numbers and its class. CVAT ends a line with the class, and writes "-" for an attribute that is not set.
func widerLine(line string) (v []float64, class string, err error) {
	fields, class := strings.Fields(line), "face"
	for i := 4; i < len(fields); i++ {
		if fields[i] == "-" {
			fields[i] = "0"
		} else if !numberText.MatchString(fields[i]) {
			fields, class = fields[:i], textfile.Name(strings.Join(fields[i:], " "))
		}
	}
	v, err = allCoordinates(fields)
	return v, class, err
}

// ReadWIDER reads WIDER FACE's list of pictures, each with a count and a line for each
// face. It also reads RetinaFace's form, which has "# " before a picture and no count.
func ReadWIDER(file string, text []byte) (*Sheet, error) {
	s, folder := &Sheet{Format: "wider-face"}, "images"
	if subset := widerSubset.FindStringSubmatch(filepath.Base(file)); subset != nil {
		folder = "WIDER_" + subset[1] + "/images"
	}
	const uncounted = -1
	var r *Record
	due := uncounted
	complete := func() error {
		if due > 0 {
			return fmt.Errorf("%s lacks %d of the faces that its count promises", r.Ref, due)
		}
		return nil
	}
	err := eachLine(file, text, func(number int, line string) error {
		if filetree.IsPicture(line) {
			err := complete()
			s.Records = append(s.Records, Record{File: file, Line: number, Ref: strings.TrimPrefix(line, "# "), Folder: folder})
			r, due = &s.Records[len(s.Records)-1], uncounted
			return err
		} else if r == nil {
			return errors.New("the list must start with a picture")
		}
		if count, err := strconv.Atoi(line); err == nil && count >= 0 && due == uncounted {
			due = count
			return nil
		}
		v, class, err := widerLine(line)
		switch {
		case err != nil:
			return err
		case len(v) < 4:
			return fmt.Errorf("the line has %d numbers, and a face needs four", len(v))
		case due == 0 && !slices.ContainsFunc(v, func(x float64) bool { return x != 0 }):
			return nil // it stands for no face
		case due == 0:
			return fmt.Errorf("%s has more faces than its count says", r.Ref)
		}
		l := Label{Class: class, Line: number, Object: Object{Box: imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}}}
		if len(v) == 10 { // blur, expression, illumination, invalid, occlusion, pose
			l.Ignore, l.Truncated = v[7] != 0, v[8] != 0
		}
		s.add(r, l)
		due = max(due-1, uncounted)
		return nil
	})
	if cut := complete(); err == nil && cut != nil {
		err = Flaw(file, r.Line, "%w", cut)
	}
	return s, err
}
