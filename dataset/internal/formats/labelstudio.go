package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

type studioAnnotation struct {
	Result      []studioResult `json:"result"`
	Cancelled   bool           `json:"was_cancelled"`
	GroundTruth bool           `json:"ground_truth"`
}

type studioResult struct {
	ID   scalar `json:"id"`
	Type string `json:"type"`
	studioSize
	Value json.RawMessage `json:"value"`
}

type studioSize struct {
	Width  scalar `json:"original_width"`
	Height scalar `json:"original_height"`
}

// studioRegion is a shape, in percent of the picture's width and height.
type studioRegion struct {
	X         scalar     `json:"x"`
	Y         scalar     `json:"y"`
	W         scalar     `json:"width"`
	H         scalar     `json:"height"`
	RadiusX   scalar     `json:"radiusX"`
	RadiusY   scalar     `json:"radiusY"`
	Rotation  scalar     `json:"rotation"`
	Points    [][]scalar `json:"points"`
	Rectangle []scalar   `json:"rectanglelabels"`
	Polygon   []scalar   `json:"polygonlabels"`
	Ellipse   []scalar   `json:"ellipselabels"`
	Labels    []scalar   `json:"labels"`
	studioSize
}

// studioTask holds a task by its keys, because the short export names them after the project's own fields.
type studioTask map[string]json.RawMessage

// ReadLabelStudio reads Label Studio's JSON export, full or short (JSON-MIN). Predictions are not labels.
func ReadLabelStudio(file string, j *textfile.JSON) (*Sheet, error) {
	s := &Sheet{Format: "label-studio"}
	seen := map[string]int{}
	err := j.List(func() error {
		r := Record{File: file, Line: j.Line()}
		var task studioTask
		if err := j.Decode(&task); err != nil {
			return err
		}
		if err := s.readStudioTask(&r, task); err != nil {
			return Flaw(file, r.Line, "a task: %w", err)
		}
		if at, repeated := seen[r.Ref]; repeated {
			s.note(file, r.Line, severalAnnotations, "%s is labelled more than once", r.Ref)
			if !r.Unlabelled {
				s.Records[at] = r
			}
			return nil
		}
		seen[r.Ref], s.Records = len(s.Records), append(s.Records, r)
		return nil
	})
	return s, err
}

const severalAnnotations = "the ground truth or else the last annotation used"

// uploadPrefix is what Label Studio puts before the name of a file that is uploaded to it.
var uploadPrefix = regexp.MustCompile(`^[0-9a-f]{8}-`)

func (s *Sheet) readStudioTask(r *Record, task studioTask) error {
	data, annotations := task, task["annotations"]
	if annotations == nil {
		annotations = task["completions"]
	}
	if task["data"] != nil && annotations != nil {
		data = nil
		if json.Unmarshal(task["data"], &data) != nil {
			return errors.New(`"data" is not an object`)
		}
	}
	if r.Ref = data.picture(); r.Ref == "" {
		return errors.New("it names no picture")
	}
	if base := path.Base(r.Ref); uploadPrefix.MatchString(base) {
		r.OtherRef = uploadPrefix.ReplaceAllString(base, "")
	}
	var regions []studioRegion
	var err error
	if annotations != nil {
		if regions, err = s.studioRegions(r, annotations); err != nil {
			return err
		}
	} else {
		for _, key := range slices.Sorted(maps.Keys(task)) {
			var some []studioRegion
			if json.Unmarshal(task[key], &some) == nil {
				regions = append(regions, slices.DeleteFunc(some, func(region studioRegion) bool { return region.X == "" && region.Points == nil })...)
			}
		}
		r.Unlabelled = len(regions) == 0 && task["annotation_id"] == nil
	}
	for _, region := range regions {
		r.Width, r.Height = cmp.Or(r.Width, declaredSize(string(region.Width))), cmp.Or(r.Height, declaredSize(string(region.Height)))
		if region.W == "" && region.RadiusX == "" && len(region.Points) == 0 {
			s.note(r.File, r.Line, shapeDropped, "a region in %s encloses no object", r.Ref)
			continue
		}
		box, err := region.box(float64(r.Width), float64(r.Height))
		if err != nil {
			return err
		}
		names := slices.Concat(region.Rectangle, region.Polygon, region.Ellipse, region.Labels)
		if len(names) == 0 {
			names = []scalar{unnamedClass}
		}
		for _, name := range names {
			s.add(r, Label{Class: textfile.Name(string(name)), Line: r.Line, Object: Object{Box: box}})
		}
	}
	r.Fractions = true
	return nil
}

// picture returns the path of the task's picture.
func (t studioTask) picture() string {
	for i, key := range append([]string{"image"}, slices.Sorted(maps.Keys(t))...) {
		var ref string
		if json.Unmarshal(t[key], &ref) != nil {
			continue
		}
		if u, err := url.Parse(ref); err == nil && (len(u.Scheme) > 1 || strings.HasPrefix(ref, "/data/")) {
			ref = cmp.Or(u.Query().Get("d"), u.Path)
		}
		if i == 0 && ref != "" || filetree.IsPicture(ref) {
			return ref
		}
	}
	return ""
}

// studioRegions returns the shapes of the annotation that counts.
func (s *Sheet) studioRegions(r *Record, text []byte) (regions []studioRegion, err error) {
	var all []studioAnnotation
	if json.Unmarshal(text, &all) != nil {
		return nil, errors.New(`"annotations" is not a list of annotations`)
	}
	all = slices.DeleteFunc(all, func(a studioAnnotation) bool { return a.Cancelled })
	if r.Unlabelled = len(all) == 0; r.Unlabelled {
		return nil, nil
	}
	chosen := slices.IndexFunc(all, func(a studioAnnotation) bool { return a.GroundTruth })
	if chosen < 0 {
		chosen = len(all) - 1
	}
	if len(all) > 1 {
		s.note(r.File, r.Line, severalAnnotations, "%s has %d annotations", r.Ref, len(all))
	}
	byID := map[scalar]int{}
	for _, result := range all[chosen].Result {
		region := studioRegion{studioSize: result.studioSize}
		err := json.Unmarshal(result.Value, &region)
		isShape := slices.Contains([]string{"", "rectangle", "polygon", "ellipse", "keypoint", "brush"}, strings.TrimSuffix(result.Type, "labels"))
		if !isShape && region.X == "" && region.Points == nil {
			continue // a choice, a text or a relation
		}
		if err != nil {
			return nil, errors.New(`the "value" of a result is not a region`)
		}
		// A shape and its labels may be two results with one id.
		if at, known := byID[result.ID]; known && result.ID != "" {
			regions[at].Labels = append(regions[at].Labels, region.Labels...)
			continue
		}
		byID[result.ID], regions = len(regions), append(regions, region)
	}
	return regions, nil
}

// box returns the region's hull in fractions of the picture. Turning is done in pixels:
// a rectangle's about its first corner, an ellipse's about its centre.
func (g *studioRegion) box(width, height float64) (imaging.Box, error) {
	texts := slices.Concat(g.Points...)
	if len(texts) < 2 {
		texts = []scalar{g.X, g.Y, cmp.Or(g.W, g.RadiusX), cmp.Or(g.H, g.RadiusY), cmp.Or(g.Rotation, "0")}
	}
	v, err := numbers(texts...)
	switch {
	case err != nil:
		return imaging.Box{}, err
	case len(slices.Concat(g.Points...)) >= 2:
		return hull(v).Scale(0.01, 0.01), nil
	case width*height == 0 && v[4] != 0:
		return imaging.Box{}, errors.New(`a rotated region needs "original_width" and "original_height"`)
	case v[4] == 0:
		width, height = 100, 100
	}
	b := imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}.Scale(width/100, height/100)
	if g.W == "" {
		return ellipseHull(b.X, b.Y, b.W, b.H, v[4]).Scale(1/width, 1/height), nil
	}
	return turned(b, b.X, b.Y, v[4]).Scale(1/width, 1/height), nil
}
