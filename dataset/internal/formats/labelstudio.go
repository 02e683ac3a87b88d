package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

type studioAnnotation struct {
	ID          scalar         `json:"id"`
	Result      []studioResult `json:"result"`
	Cancelled   bool           `json:"was_cancelled"`
	Skipped     bool           `json:"skipped"` // before version 1
	GroundTruth bool           `json:"ground_truth"`
}

type studioResult struct {
	ID     scalar `json:"id"`
	Type   string `json:"type"`
	ToName scalar `json:"to_name"`
	Item   int    `json:"item_index"`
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
	Choices   []scalar   `json:"choices"`
	Taxonomy  [][]scalar `json:"taxonomy"`
	studioSize

	target string // the name of the tag that shows its picture
	item   int    // which of that tag's pictures
}

// absorb takes in the names that another result gives to the same shape.
func (g *studioRegion) absorb(other *studioRegion) {
	for _, names := range [][]scalar{other.Rectangle, other.Polygon, other.Ellipse, other.Labels} {
		if names != nil && g.Labels == nil {
			g.Labels = []scalar{}
		}
		g.Labels = append(g.Labels, names...)
	}
	g.Choices, g.Taxonomy = append(g.Choices, other.Choices...), append(g.Taxonomy, other.Taxonomy...)
}

// names returns the region's labels, or else what was chosen for it.
func (g *studioRegion) names() (names []scalar, chosen bool) {
	if names = slices.Concat(g.Rectangle, g.Polygon, g.Ellipse, g.Labels); len(names) > 0 {
		return names, false
	}
	names = g.Choices
	for _, branch := range g.Taxonomy {
		names = append(names, branch[max(len(branch)-1, 0):]...)
	}
	switch {
	case len(names) > 0:
		return names, true
	case g.Rectangle != nil || g.Polygon != nil || g.Ellipse != nil || g.Labels != nil:
		return []scalar{""}, false // it has lost its label
	}
	return []scalar{unnamedClass}, false
}

// studioTask holds a task by its keys, because the short export names them after the project's own fields.
type studioTask map[string]json.RawMessage

// A studioPicture is one of those that a task shows.
type studioPicture struct {
	Record
	key     string // in the task's data
	item    int    // in the list under that key
	alone   bool   // in its task
	version float64
}

// ReadLabelStudio reads Label Studio's JSON export, full or short (JSON-MIN). Predictions are not labels.
func ReadLabelStudio(file string, j *textfile.JSON) (*Sheet, error) {
	s := &Sheet{Format: "label-studio", Uploads: true}
	var pictures []studioPicture
	drawnOn := map[string]bool{}
	err := j.List(func() error {
		line := j.Line()
		var task studioTask
		if err := j.Decode(&task); err != nil {
			return err
		}
		shown, err := s.readStudioTask(Record{File: file, Line: line, Fractions: true}, task)
		if err != nil {
			return Flaw(file, line, "a task: %w", err)
		}
		for _, p := range shown {
			if len(p.Labels) > 0 {
				drawnOn[p.key] = true
			}
			p.alone = len(shown) == 1
			pictures = append(pictures, p)
		}
		return nil
	})
	seen, versions := map[string]int{}, map[string]float64{}
	for _, p := range pictures {
		at, repeated := seen[p.Ref]
		switch {
		case !p.alone && len(drawnOn) > 0 && !drawnOn[p.key]: // a picture that is only shown beside the one to label
		case !repeated:
			seen[p.Ref], versions[p.Ref], s.Records = len(s.Records), p.version, append(s.Records, p.Record)
		default:
			s.note(file, p.Line, severalAnnotations, "%s is labelled more than once", p.Ref)
			if !p.Unlabelled && (p.version >= versions[p.Ref] || s.Records[at].Unlabelled) {
				s.Records[at], versions[p.Ref] = p.Record, p.version
			}
		}
	}
	return s, err
}

const severalAnnotations = "the ground truth or else the newest annotation used"

// serial returns an annotation's id, which grows with time, or 0.
func serial(id scalar) float64 {
	n, _ := textfile.Number(string(id)) // without ids, the last is the newest
	return n
}

func (s *Sheet) readStudioTask(blank Record, task studioTask) (pictures []studioPicture, err error) {
	data, annotations := task, task["annotations"]
	if annotations == nil {
		annotations = task["completions"]
	}
	if task["data"] != nil && annotations != nil {
		data = nil
		if json.Unmarshal(task["data"], &data) != nil {
			return nil, errors.New(`"data" is not an object`)
		}
	}
	if pictures, err = data.pictures(); err != nil {
		return nil, err
	}
	blank.Ref = pictures[0].Ref
	var regions []studioRegion
	if annotations == nil {
		regions = task.shortRegions()
		blank.Unlabelled = len(regions) == 0 && task["annotation_id"] == nil || isSet(string(task["was_cancelled"]))
	} else if regions, err = s.studioRegions(&blank, annotations); err != nil {
		return nil, err
	}
	for i := range pictures {
		p := &pictures[i]
		blank.Ref = p.Ref
		p.Record, p.version = blank, serial(scalar(task["annotation_id"]))
	}
	unsure := false
	for _, region := range regions {
		at := slices.IndexFunc(pictures, func(p studioPicture) bool { return p.key == region.target && p.item == region.item })
		if at < 0 {
			at = max(slices.IndexFunc(pictures, func(p studioPicture) bool { return p.item == region.item }), 0)
			unsure = unsure || pictures[0].key != pictures[len(pictures)-1].key
		}
		if err := s.addStudioRegion(&pictures[at].Record, &region); err != nil {
			return nil, err
		}
	}
	if unsure {
		s.note(blank.File, blank.Line, "its boxes put on the first", "the task of %s has several pictures, and no to_name that is the name of one", pictures[0].Ref)
	}
	return pictures, nil
}

func (s *Sheet) addStudioRegion(r *Record, region *studioRegion) error {
	r.Width, r.Height = cmp.Or(r.Width, declaredSize(string(region.Width))), cmp.Or(r.Height, declaredSize(string(region.Height)))
	// The width of a key point is that of its mark.
	if region.H == "" && region.RadiusX == "" && len(region.Points) == 0 {
		s.note(r.File, r.Line, shapeDropped, "a region in %s encloses no object", r.Ref)
		return nil
	}
	box, err := region.box(float64(r.Width), float64(r.Height))
	if err != nil {
		return err
	}
	names, chosen := region.names()
	if chosen && len(names) > 1 {
		s.note(r.File, r.Line, "the first taken for its class", "a region in %s has no label and the choices %q", r.Ref, names)
		names = names[:1]
	}
	for _, name := range names {
		s.add(r, Label{Class: textfile.Name(string(name)), Line: r.Line, Object: Object{Box: box}})
	}
	return nil
}

// shortRegions returns the shapes of a row of the short export, which writes one under each tag that says something of it.
func (t studioTask) shortRegions() (regions []studioRegion) {
	earlier := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		var some []studioRegion
		if json.Unmarshal(t[key], &some) != nil {
			continue
		}
		own := map[string]int{}
		for _, g := range some {
			shape := fmt.Sprintf("%q %q", []scalar{g.X, g.Y, g.W, g.H, g.RadiusX, g.RadiusY, g.Rotation}, g.Points)
			if at, known := earlier[shape]; known {
				regions[at].absorb(&g)
			} else if g.X != "" || g.Points != nil {
				own[shape], regions = len(regions), append(regions, g)
			}
		}
		maps.Copy(earlier, own)
	}
	return regions
}

// pictures returns those that the task's data names, the likeliest first.
func (t studioTask) pictures() (pictures []studioPicture, err error) {
	err = errors.New("it names no picture")
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(key string) bool { return key == "image" })
	for _, key := range append([]string{"image"}, keys...) {
		refs := make([]string, 1)
		if json.Unmarshal(t[key], &refs[0]) != nil && json.Unmarshal(t[key], &refs) != nil {
			continue
		}
		for item, ref := range refs {
			if u, err := url.Parse(ref); err == nil && (len(u.Scheme) > 1 || strings.HasPrefix(ref, "/data/")) {
				ref = cmp.Or(u.Query().Get("d"), u.Path)
			}
			if strings.HasPrefix(key, "video") || HasExt(ref, ".mp4", ".webm", ".mov", ".avi", ".mkv") {
				err = fmt.Errorf("it labels the video %s, and Label Studio's tracks are not read; label its frames as pictures", path.Base(ref))
			} else if key == "image" && ref != "" || filetree.IsPicture(ref) && key != "file_upload" {
				pictures = append(pictures, studioPicture{Record: Record{Ref: ref}, key: key, item: item})
			}
		}
	}
	if len(pictures) == 0 {
		return nil, err
	}
	return pictures, nil
}

// studioRegions returns the shapes of the annotation that counts.
func (s *Sheet) studioRegions(r *Record, text []byte) (regions []studioRegion, err error) {
	var all []studioAnnotation
	if json.Unmarshal(text, &all) != nil {
		return nil, errors.New(`"annotations" is not a list of annotations`)
	}
	all = slices.DeleteFunc(all, func(a studioAnnotation) bool { return a.Cancelled || a.Skipped })
	if r.Unlabelled = len(all) == 0; r.Unlabelled {
		return nil, nil
	}
	slices.SortStableFunc(all, func(a, b studioAnnotation) int { return cmp.Compare(serial(a.ID), serial(b.ID)) })
	chosen := slices.IndexFunc(all, func(a studioAnnotation) bool { return a.GroundTruth })
	if chosen < 0 {
		chosen = len(all) - 1
	}
	if len(all) > 1 {
		s.note(r.File, r.Line, severalAnnotations, "%s has %d annotations", r.Ref, len(all))
	}
	byID := map[scalar]int{}
	for _, result := range all[chosen].Result {
		region := studioRegion{studioSize: result.studioSize, target: string(result.ToName), item: result.Item}
		err := json.Unmarshal(result.Value, &region)
		at, known := byID[result.ID]
		known = known && result.ID != ""
		isShape := slices.Contains([]string{"", "rectangle", "polygon", "ellipse", "keypoint", "brush"}, strings.TrimSuffix(result.Type, "labels"))
		switch {
		case known && err == nil: // a shape and its labels or choices are results with one id
			regions[at].absorb(&region)
		case !isShape && region.X == "" && region.Points == nil: // a choice for the picture, a text or a relation
		case err != nil:
			return nil, errors.New(`the "value" of a result is not a region`)
		default:
			byID[result.ID], regions = len(regions), append(regions, region)
		}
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
