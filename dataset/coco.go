package dataset

import (
	"bytes"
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

// numbers reads coordinates from JSON.
func numbers(texts ...scalar) ([]float64, error) {
	values := make([]float64, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = coordinateBytes([]byte(text)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// cocoEntry is an annotation or a result. Its image and category, which may come later in
// the file, are numbers from an idTable. It is small and has no pointers: there may be millions.
type cocoEntry struct {
	box                 imaging.Box
	area, score         float64
	image, category     int32
	line                uint32
	crowd, ignore       bool
	truncated, hasScore bool
}

// cocoReader reads COCO's annotation files and its lists of results.
type cocoReader struct {
	file  string
	json  *textfile.JSON
	sheet sheet

	imageIDs, categoryIDs idTable
	images                map[int32]int    // position in sheet.records
	classes               map[int32]string // name
	entries               [][]cocoEntry    // in blocks, so that none is copied as they grow
	keys                  map[string]bool  // at the top of the file

	// The names that the entries of a list of results may carry beside their ids.
	fileNames, classNames map[int32]string
	polygons              []byte
}

func newCOCOReader(file string, j *textfile.JSON) *cocoReader {
	return &cocoReader{
		file: file, json: j, sheet: sheet{format: "coco"}, images: map[int32]int{}, classes: map[int32]string{},
		keys: map[string]bool{}, fileNames: map[int32]string{}, classNames: map[int32]string{},
	}
}

// readCOCO reads a COCO annotation file.
func readCOCO(file string, j *textfile.JSON) (*sheet, error) {
	r := newCOCOReader(file, j)
	if err := r.document(); err != nil {
		return nil, err
	}
	if !r.keys["images"] {
		return nil, flaw(file, 0, `a COCO file needs a list of "images"`)
	}
	for i := range r.sheet.records {
		r.sheet.records[i].unlabelled = !r.keys["annotations"]
	}
	err := r.join()
	return new(r.sheet), err
}

func (r *cocoReader) document() error {
	return r.json.Object(func(key string) error {
		r.keys[key] = true
		switch key {
		case "images":
			return r.json.List(r.image)
		case "categories":
			return r.json.List(r.category)
		case "annotations":
			return r.json.List(r.entry)
		}
		return r.json.Skip()
	})
}

// fields reads an object's id, and the texts of the keys that it is given.
func (r *cocoReader) fields(texts map[string]*string) (id ID, err error) {
	err = r.json.Object(func(key string) error {
		if key == "id" {
			line := r.json.Line()
			text, err := r.json.Raw()
			if err == nil {
				if err = id.UnmarshalJSON(text); err != nil {
					err = flaw(r.file, line, "%w", err)
				}
			}
			return err
		}
		if texts[key] == nil {
			return r.json.Skip()
		}
		text, err := r.json.Scalar()
		*texts[key] = string(text)
		return err
	})
	return id, err
}

func (r *cocoReader) image() error {
	line := r.json.Line()
	var ref, url, width, height string
	id, err := r.fields(map[string]*string{"file_name": &ref, "coco_url": &url, "width": &width, "height": &height})
	if err != nil {
		return err
	}
	if ref == "" && url != "" {
		ref = path.Base(url)
	}
	if id == "" || ref == "" {
		return flaw(r.file, line, `an image needs an "id" and a "file_name"`)
	}
	n := r.imageIDs.number([]byte(id))
	if other, taken := r.images[n]; taken {
		if r.sheet.records[other].ref == ref {
			r.sheet.note(r.file, line, "repeated image read once", "%s is listed twice", ref)
			return nil
		}
		return flaw(r.file, line, "images %q and %q both have the id %s; give each its own", r.sheet.records[other].ref, ref, id)
	}
	r.images[n] = len(r.sheet.records)
	r.sheet.records = append(r.sheet.records, record{file: r.file, line: line, ref: ref, id: id, width: declaredSize(width), height: declaredSize(height)})
	return nil
}

func (r *cocoReader) category() error {
	line := r.json.Line()
	var name string
	id, err := r.fields(map[string]*string{"name": &name})
	if err != nil {
		return err
	}
	if name = textfile.Name(name); id == "" || name == "" {
		return flaw(r.file, line, `a category needs an "id" and a "name"`)
	}
	n := r.categoryIDs.number([]byte(id))
	if other, taken := r.classes[n]; taken && other != name {
		return flaw(r.file, line, "categories %q and %q both have the id %s; give each its own", other, name, id)
	}
	if len(r.classes) == maxClasses {
		return flaw(r.file, line, "%w", errTooManyClasses)
	}
	r.classes[n] = name
	r.sheet.categories = append(r.sheet.categories, category{name, id})
	return nil
}

func (r *cocoReader) entry() error {
	var (
		j                   = r.json
		line                = j.Line()
		e                   = cocoEntry{line: uint32(line), image: -1, category: -1}
		bbox                [4]float64
		count               int
		fault               error
		fileName, className string
	)
	r.polygons = r.polygons[:0]
	err := j.Object(func(key string) (err error) {
		var text []byte
		switch key {
		case "image_id":
			e.image, err = r.id(&r.imageIDs, line)
		case "category_id":
			e.category, err = r.id(&r.categoryIDs, line)
		case "bbox":
			count = 0
			err = j.List(func() error {
				text, err := j.Scalar()
				v, bad := coordinateBytes(text)
				bbox[count%4], count, fault = v, count+1, cmp.Or(fault, bad)
				return err
			})
		case "segmentation":
			text, err = j.Raw()
			r.polygons = append(r.polygons[:0], text...)
		case "area":
			if text, err = j.Raw(); len(text) > 0 {
				e.area, _ = textfile.NumberBytes(bytes.Trim(text, `"`)) // without one, the box's own serves
			}
		case "score":
			if text, err = j.Scalar(); len(text) > 0 {
				var bad error
				e.score, bad = textfile.NumberBytes(text)
				e.hasScore, fault = true, cmp.Or(fault, bad)
			}
		case "iscrowd", "ignore", "difficult", "truncated":
			if text, err = j.Scalar(); string(text) != "0" && isSet(string(text)) {
				e.crowd, e.truncated, e.ignore = e.crowd || key == "iscrowd", e.truncated || key == "truncated", e.ignore || key != "truncated"
			}
		case "file_name":
			text, err = j.Scalar()
			fileName = string(text)
		case "category_name":
			text, err = j.Scalar()
			className = string(text)
		default:
			err = j.Skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	if e.image < 0 || e.category < 0 {
		return flaw(r.file, line, `an annotation needs an "image_id" and a "category_id"`)
	}
	e.box = imaging.Box{X: bbox[0], Y: bbox[1], W: bbox[2], H: bbox[3]}
	if count == 0 && fault == nil {
		e.box, fault = polygonsHull(r.polygons)
	} else if count != 4 {
		fault = fmt.Errorf(`"bbox" has %d numbers, not the four of [x, y, width, height]`, count)
	}
	if fault != nil {
		return flaw(r.file, line, "an annotation of image %s: %w", r.imageIDs.ids[e.image], fault)
	}
	if fileName != "" {
		r.fileNames[e.image] = fileName
	}
	if className != "" {
		r.classNames[e.category] = className
	}
	if n := len(r.entries); n == 0 || len(r.entries[n-1]) == cap(r.entries[n-1]) {
		r.entries = append(r.entries, make([]cocoEntry, 0, 16<<min(n, 10)))
	}
	last := &r.entries[len(r.entries)-1]
	*last = append(*last, e)
	return nil
}

// id reads a reference to an image or a category, and returns its number, or -1 for null.
func (r *cocoReader) id(table *idTable, line int) (int32, error) {
	text, err := r.json.Raw()
	if err != nil || text[0] == 'n' {
		return -1, err
	}
	if err := checkID(text); err != nil {
		return -1, flaw(r.file, line, "%w", err)
	}
	return table.number(text), nil
}

func polygonsHull(segmentation []byte) (imaging.Box, error) {
	var polygons [][]scalar
	var texts []scalar
	if json.Unmarshal(segmentation, &polygons) == nil {
		for _, polygon := range polygons {
			texts = append(texts, polygon[:len(polygon)&^1]...)
		}
	}
	if len(texts) == 0 {
		return imaging.Box{}, errors.New(`it has neither a "bbox" nor a polygon`)
	}
	xy, err := numbers(texts...)
	if err != nil {
		return imaging.Box{}, err
	}
	return hull(xy), nil
}

// join gives each annotation to its image.
func (r *cocoReader) join() error {
	counts := make([]int, len(r.imageIDs.ids))
	for _, block := range r.entries {
		for i := range block {
			counts[block[i].image]++
		}
	}
	records := make([]*record, len(counts))
	for n, at := range r.images {
		records[n] = &r.sheet.records[at]
		records[n].labels = make([]label, 0, counts[n])
	}
	used := map[string]int32{}
	for b, block := range r.entries {
		for _, e := range block {
			class, known := r.classes[e.category]
			if !known {
				return flaw(r.file, int(e.line), `an annotation has the category_id %s, which "categories" does not list`, r.categoryIDs.ids[e.category])
			}
			used[class] = e.category
			if records[e.image] == nil {
				r.sheet.note(r.file, int(e.line), "annotation without an image dropped", `an annotation has the image_id %s, which "images" does not list`, r.imageIDs.ids[e.image])
				continue
			}
			records[e.image].labels = append(records[e.image].labels, label{class: class, line: int(e.line), Object: Object{
				Box: e.box, Area: max(e.area, 0), Crowd: e.crowd, Ignore: e.ignore, Truncated: e.truncated,
			}})
		}
		r.entries[b] = nil
	}
	// Roboflow's empty parent category can have the name of a real one, whose id must win.
	for i, c := range r.sheet.categories {
		if n, ok := used[c.name]; ok && r.categoryIDs.ids[n].key() != c.id.key() {
			r.sheet.categories[i].id = r.categoryIDs.ids[n]
		}
	}
	return nil
}
