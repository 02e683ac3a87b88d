package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// scalar is the text of a JSON string, number or truth value. Tools write one for another.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '[', '{':
		return fmt.Errorf("found %.20s where a number or a string belongs", data)
	case 'n':
		*s = ""
	default:
		*s = scalar(data)
	}
	return nil
}

type cocoImage struct {
	ID       ID     `json:"id"`
	FileName scalar `json:"file_name"`
	URL      scalar `json:"coco_url"`
	Width    scalar `json:"width"`
	Height   scalar `json:"height"`
}

type cocoCategory struct {
	ID   ID     `json:"id"`
	Name scalar `json:"name"`
}

type cocoAnnotation struct {
	Image        ID              `json:"image_id"`
	Category     ID              `json:"category_id"`
	BBox         []scalar        `json:"bbox"`
	Segmentation json.RawMessage `json:"segmentation"`
	IsCrowd      scalar          `json:"iscrowd"`
	Ignore       scalar          `json:"ignore"`
	Difficult    scalar          `json:"difficult"`
}

// cocoLabel is an annotation that waits for its image and category, which may come later in the file.
type cocoLabel struct {
	image, category ID
	label
}

type cocoReader struct {
	file    string
	json    *textfile.JSON
	sheet   sheet
	images  map[string]int    // position in sheet.records, by id
	classes map[string]string // name, by id
	labels  []cocoLabel
}

// readCOCO reads a COCO annotation file.
func readCOCO(file string, text []byte) (*sheet, error) {
	j, err := textfile.NewJSON(file, text)
	if err != nil {
		return nil, err
	}
	r := cocoReader{file: file, json: j, sheet: sheet{format: "coco"}, images: map[string]int{}, classes: map[string]string{}}
	seen := map[string]bool{}
	err = j.Object(func(key string) error {
		seen[key] = true
		switch key {
		case "images":
			return j.List(r.image)
		case "categories":
			return j.List(r.category)
		case "annotations":
			return j.List(r.annotation)
		}
		return j.Skip()
	})
	if err = cmp.Or(err, j.End()); err != nil {
		return nil, err
	}
	if !seen["images"] {
		return nil, flaw(file, 0, `a COCO file needs a list of "images"`)
	}
	for i := range r.sheet.records {
		r.sheet.records[i].unlabelled = !seen["annotations"]
	}
	return &r.sheet, r.join()
}

func (r *cocoReader) image() error {
	line := r.json.Line()
	var image cocoImage
	if err := r.json.Decode(&image); err != nil {
		return err
	}
	ref := string(image.FileName)
	if ref == "" && image.URL != "" {
		ref = path.Base(string(image.URL))
	}
	if image.ID == "" || ref == "" {
		return flaw(r.file, line, `an image needs an "id" and a "file_name"`)
	}
	if other, taken := r.images[image.ID.key()]; taken {
		if r.sheet.records[other].ref == ref {
			r.sheet.problems = append(r.sheet.problems, Problem{File: r.file, Line: line, Message: ref + " is listed twice", Action: "repeated image read once"})
			return nil
		}
		return flaw(r.file, line, "images %q and %q both have the id %s; give each its own", r.sheet.records[other].ref, ref, image.ID)
	}
	r.images[image.ID.key()] = len(r.sheet.records)
	r.sheet.records = append(r.sheet.records, record{
		file: r.file, line: line, ref: ref, id: image.ID,
		width: declaredSize(string(image.Width)), height: declaredSize(string(image.Height)),
	})
	return nil
}

func (r *cocoReader) category() error {
	line := r.json.Line()
	var c cocoCategory
	if err := r.json.Decode(&c); err != nil {
		return err
	}
	name := textfile.Name(string(c.Name))
	if c.ID == "" || name == "" {
		return flaw(r.file, line, `a category needs an "id" and a "name"`)
	}
	if other, taken := r.classes[c.ID.key()]; taken && other != name {
		return flaw(r.file, line, "categories %q and %q both have the id %s; give each its own", other, name, c.ID)
	}
	if len(r.classes) == maxClasses {
		return flaw(r.file, line, "%w", errTooManyClasses)
	}
	r.classes[c.ID.key()] = name
	r.sheet.categories = append(r.sheet.categories, category{name, c.ID})
	return nil
}

func (r *cocoReader) annotation() error {
	line := r.json.Line()
	var a cocoAnnotation
	if err := r.json.Decode(&a); err != nil {
		return err
	}
	if a.Image == "" || a.Category == "" {
		return flaw(r.file, line, `an annotation needs an "image_id" and a "category_id"`)
	}
	box, err := a.box()
	if err != nil {
		return flaw(r.file, line, "an annotation of image %s: %w", a.Image, err)
	}
	crowd := isSet(string(a.IsCrowd))
	object := Object{Box: box, Crowd: crowd, Ignore: crowd || isSet(string(a.Ignore)) || isSet(string(a.Difficult))}
	r.labels = append(r.labels, cocoLabel{a.Image, a.Category, label{line: line, Object: object}})
	return nil
}

// box returns the annotation's bbox or, if it has none, the hull of its polygons.
func (a *cocoAnnotation) box() (imaging.Box, error) {
	texts := a.BBox
	if len(texts) == 0 {
		var polygons [][]scalar
		if json.Unmarshal(a.Segmentation, &polygons) == nil {
			for _, polygon := range polygons {
				texts = append(texts, polygon[:len(polygon)&^1]...)
			}
		}
		if len(texts) == 0 {
			return imaging.Box{}, errors.New(`it has neither a "bbox" nor a polygon`)
		}
	} else if len(texts) != 4 {
		return imaging.Box{}, fmt.Errorf(`"bbox" has %d numbers, not the four of [x, y, width, height]`, len(texts))
	}
	v := make([]float64, len(texts))
	for i, text := range texts {
		if text == "" {
			return imaging.Box{}, errors.New("a coordinate is null or empty")
		}
		var err error
		if v[i], err = coordinate(string(text)); err != nil {
			return imaging.Box{}, err
		}
	}
	if len(a.BBox) == 0 {
		return hull(v), nil
	}
	return imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}, nil
}

// join gives each annotation to its image.
func (r *cocoReader) join() error {
	used := map[string]ID{}
	for _, l := range r.labels {
		var known bool
		if l.class, known = r.classes[l.category.key()]; !known {
			return flaw(r.file, l.line, `an annotation has the category_id %s, which "categories" does not list`, l.category)
		}
		used[l.class] = l.category
		image, known := r.images[l.image.key()]
		if !known {
			r.sheet.problems = append(r.sheet.problems, Problem{
				File: r.file, Line: l.line, Action: "annotation without an image dropped",
				Message: fmt.Sprintf(`an annotation has the image_id %s, which "images" does not list`, l.image),
			})
			continue
		}
		r.sheet.records[image].labels = append(r.sheet.records[image].labels, l.label)
	}
	// Roboflow's empty parent category can have the name of a real one, whose id must win.
	for i, c := range r.sheet.categories {
		if id, ok := used[c.name]; ok && id.key() != c.id.key() {
			r.sheet.categories[i].id = id
		}
	}
	return nil
}
